package table

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"reconciler/reconcile/agent"
)

// Limited is "limited until 17:00" for an agent that a rate limit has stopped, or else "".
func Limited(a agent.Agent) string {
	if a.LimitedUntil.IsZero() || a.NeedsPerson() || a.State == agent.Gone {
		return ""
	}
	return "limited until " + agent.Clock(a.LimitedUntil, time.Now())
}

// Context is how full a context is, such as "39%". Where the window is not known it is the size, such as "156k".
func Context(u agent.Usage) string {
	switch {
	case u.ContextPercent != nil:
		return strconv.Itoa(*u.ContextPercent) + "%"
	case u.ContextTokens > 0:
		return Tokens(u.ContextTokens)
	}
	return ""
}

// PercentStyle marks a context or a quota that is nearly used up.
func PercentStyle(percent int) Style {
	if percent >= 90 {
		return Red
	}
	return Plain
}

// Cost is what a session has cost, or "" if that is not known. A + marks a sum that lacks a model.
func Cost(u agent.Usage) string {
	switch {
	case u.CostUSD == 0:
		return ""
	case u.CostPartial:
		return Dollars(u.CostUSD) + "+"
	}
	return Dollars(u.CostUSD)
}

// Quota is a quota in few words, such as "claude 5h 42% until 17:00".
func Quota(q agent.Quota, now time.Time) string {
	text := fmt.Sprintf("%s %s %.0f%%", strings.TrimSpace(q.Tool+" "+q.Limit), q.Window(), q.UsedPercent)
	if !q.ResetsAt.IsZero() {
		text += " until " + agent.Clock(q.ResetsAt, now)
	}
	return agent.Printable(text)
}

// Quotas has a line for each quota.
func (s Screen) Quotas(quotas []agent.Quota, now time.Time) string {
	var lines strings.Builder
	for _, q := range quotas {
		lines.WriteString(s.Paint(PercentStyle(int(q.UsedPercent)), "Quota: "+quotaText(q, now.Local())) + "\n")
	}
	if len(quotas) == 0 {
		return ""
	}
	return "\n" + lines.String()
}

// usageColumns are those of `who`. Only the long list reads the files that hold the totals.
func usageColumns(long bool) []Column {
	columns := []Column{
		{"CONTEXT", func(a agent.Agent) Cell {
			if percent := a.Usage.ContextPercent; percent != nil {
				return Cell{Context(a.Usage), PercentStyle(*percent)}
			}
			return Cell{Context(a.Usage), Plain}
		}},
		{"TASKS", func(a agent.Agent) Cell { return Cell{a.Tasks.String(), Plain} }},
	}
	if !long {
		return columns
	}
	return append(columns,
		Column{"MODEL", func(a agent.Agent) Cell { return Cell{a.Usage.Model, Plain} }},
		Column{"TOKENS", func(a agent.Agent) Cell {
			if a.Usage.Tokens() == 0 {
				return Cell{}
			}
			return Cell{Tokens(a.Usage.Tokens()), Plain}
		}},
		Column{"COST", func(a agent.Agent) Cell { return Cell{Cost(a.Usage), Plain} }})
}
