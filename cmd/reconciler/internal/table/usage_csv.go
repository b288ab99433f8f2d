package table

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"reconciler/cmd/reconciler/internal/usagereport"
	"reconciler/reconcile/agent"
)

// UsageCSV writes a report's rows for a spreadsheet, without the total. A cost that is not known is empty.
func UsageCSV(w io.Writer, report *usagereport.Report) error {
	var header []string
	for _, key := range report.By {
		header = append(header, string(key))
	}
	records := [][]string{append(header, "requests", "input", "output", "cache_read", "cache_write", "cost_usd", "unpriced_requests")}
	bySession := slices.Contains(report.By, usagereport.Session)
	if bySession {
		records[0] = append(records[0], "id", "label")
	}
	ascii := true
	for _, row := range report.Rows {
		var record []string
		for _, key := range report.By {
			value := row.Value(key)
			if !key.IsPeriod() {
				value = spreadsheetText(value)
			}
			record = append(record, value)
		}
		for _, n := range []int64{row.Requests, row.Input, row.Output, row.CacheRead, row.CacheWrite} {
			record = append(record, strconv.FormatInt(n, 10))
		}
		cost := ""
		if row.CostKnown() {
			cost = strconv.FormatFloat(row.Dollars(), 'f', -1, 64)
		}
		record = append(record, cost, strconv.FormatInt(row.Unpriced+row.Underpriced, 10))
		if bySession {
			record = append(record, spreadsheetText(string(row.ID)), spreadsheetText(row.Label))
		}
		ascii = ascii && !strings.ContainsFunc(strings.Join(record, ""), func(r rune) bool { return r > '~' })
		records = append(records, record)
	}
	if !ascii { // Excel reads UTF-8 only after a byte order mark.
		records[0][0] = "\uFEFF" + records[0][0]
	}
	return csv.NewWriter(w).WriteAll(records)
}

// spreadsheetText puts an apostrophe before a name that a spreadsheet would take for a formula, a
// number, a date or a truth value.
func spreadsheetText(name string) string {
	name = agent.Printable(name)
	trimmed := strings.ToLower(strings.TrimSpace(name))
	if trimmed == "" {
		return name
	}
	isFormula := strings.ContainsRune("=+-@", rune(trimmed[0]))
	isNumber := strings.Trim(trimmed, "0123456789.,:/-+e%$() ") == "" && strings.ContainsAny(trimmed, "0123456789")
	if isFormula || isNumber || trimmed == "true" || trimmed == "false" {
		name = "'" + name
	}
	// Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
	return strings.NewReplacer(";=", ";'=", ";+", ";'+", ";-", ";'-", ";@", ";'@").Replace(name)
}
