package view

import (
	"fmt"
	"slices"
	"strconv"

	"reconciler/cmd/reconciler/internal/usagereport"
	"reconciler/reconcile/agent"
)

// HighPercent is where a context or a quota counts as nearly used up.
const HighPercent = 90

// contextText is how full a context is, such as "39%". Where the window is not known it is the size, such as "156k".
func contextText(u agent.Usage) string {
	switch {
	case u.ContextPercent != nil:
		return strconv.Itoa(*u.ContextPercent) + "%"
	case u.ContextTokens > 0:
		return Tokens(u.ContextTokens)
	}
	return ""
}

// cost is what a session has cost, or "" if that is not known. A + marks a sum that lacks a model.
func cost(u agent.Usage) string {
	switch {
	case u.CostUSD == 0:
		return ""
	case u.CostPartial:
		return Dollars(u.CostUSD) + "+"
	}
	return Dollars(u.CostUSD)
}

// UsageCost is the cost in a row of a report: ? if it has no price at all, and with a + if it lacks some.
func UsageCost(row usagereport.Row) string {
	switch {
	case !row.CostKnown():
		return "?"
	case row.CostPartial():
		return Dollars(row.Dollars()) + "+"
	}
	return Dollars(row.Dollars())
}

// Tokens is a count in three digits, such as 950, 41.0k or 2.10M.
func Tokens(n int64) string {
	value, unit := float64(n), 0
	for ; value >= 999.5 && unit < 4; unit++ {
		value /= 1000
	}
	decimals := 0
	if unit > 0 && value < 9.995 {
		decimals = 2
	} else if unit > 0 && value < 99.95 {
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64) + [...]string{"", "k", "M", "B", "T"}[unit]
}

// Dollars is a cost to the cent. One that is not zero never reads as zero.
func Dollars(cost float64) string {
	if cost > 0 && cost < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", cost)
}

// oneContextUnit gives every row's context as a size if any has no percentage, so that a list has one unit.
func oneContextUnit(rows []Row) {
	if !slices.ContainsFunc(rows, func(r Row) bool { return r.Usage.ContextPercent == nil && r.Usage.ContextTokens > 0 }) {
		return
	}
	for i := range rows {
		rows[i].Context = contextText(agent.Usage{ContextTokens: rows[i].Usage.ContextTokens})
	}
}
