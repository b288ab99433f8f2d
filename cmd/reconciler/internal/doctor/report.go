// Package doctor holds the checks of `reconciler doctor`, each a small function, and its report.
package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Status is the result of a check.
type Status string

// The results.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Error   Status = "error"
	Skipped Status = "skipped"
)

// Check is one finding. A warning or an error always comes with its fix.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Observation is one source's report on one agent, and the verdict on it.
type Observation struct {
	ID       agent.ID         `json:"id"`
	NativeID string           `json:"native_id"`
	Tool     string           `json:"tool"`
	Source   string           `json:"source"`
	Priority int              `json:"priority"`
	State    agent.State      `json:"state"`
	Verdict  reconcile.Ruling `json:"verdict"`
	Reason   string           `json:"reason"`

	label, word string // as in the list
}

// Report is `doctor --json`, a public contract.
type Report struct {
	Version      int           `json:"version"`
	Checks       []Check       `json:"checks"`
	Observations []Observation `json:"observations"`
}

// ErrNoSuchAgent says that the ids given match nothing that any source reported.
var ErrNoSuchAgent = errors.New("no agent has that id or name; `reconciler doctor` lists all that were found")

// NewReport explains the observations of the agents that the filter selects, dropped ones included.
func NewReport(checks []Check, snapshot reconcile.Snapshot, filter reconcile.Filter) Report {
	agents := snapshot.Rows()
	for _, v := range snapshot.Verdicts {
		if v.Ruling == reconcile.Dropped {
			agents = append(agents, agent.Agent{ID: v.Agent, Tool: v.Tool, PID: v.Process.PID, Details: v.Details, NativeIDs: []string{v.NativeID}, SessionIDs: []string{v.SessionID}})
		}
	}
	order := map[agent.ID]int{}
	labels := map[agent.ID]string{}
	for i, a := range slices.Backward(filter.Select(agents)) {
		order[a.ID], labels[a.ID] = i+1, a.Label
	}
	report := Report{Version: 1, Checks: checks, Observations: []Observation{}}
	for _, v := range snapshot.Verdicts {
		if order[v.Agent] == 0 {
			continue
		}
		reason := v.Reason
		if v.Note != "" {
			reason += "; " + v.Note
		}
		if slices.ContainsFunc(snapshot.Ended, func(a agent.Agent) bool { return a.ID == v.Agent }) {
			reason += "; it is shown as gone until you have seen it"
		}
		report.Observations = append(report.Observations, Observation{
			v.Agent, cmp.Or(sessionOfProcess(v), v.NativeID), v.Tool, v.Source.Name, v.Source.Priority, v.State, v.Ruling, reason,
			labels[v.Agent], view.BadgeOf(&agent.Agent{Status: v.Status}).Word,
		})
	}
	slices.SortStableFunc(report.Observations, func(a, b Observation) int { return order[a.ID] - order[b.ID] })
	return report
}

// sessionOfProcess prefers the id that the tool itself shows to the one we made from its process.
func sessionOfProcess(v reconcile.Verdict) string {
	if strings.HasPrefix(v.NativeID, agent.ProcessPrefix) {
		return v.SessionID
	}
	return ""
}

// Has reports whether any check has that result.
func (r Report) Has(status Status) bool {
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Status == status })
}

// ChecksText renders the checks as text.
func (r Report) ChecksText(screen table.Screen) string {
	var out strings.Builder
	nameWidth := 0
	for _, check := range r.Checks {
		nameWidth = max(nameWidth, len(check.Name))
	}
	styles := map[Status]table.Style{OK: table.Green, Warning: table.Alert, Error: table.Red, Skipped: table.Faint}
	for _, check := range r.Checks {
		status := screen.Paint(styles[check.Status], fmt.Sprintf("%-7s", check.Status))
		fmt.Fprintf(&out, "%s  %-*s  %s\n", status, nameWidth, agent.Printable(check.Name), indented(check.Detail, nameWidth+11))
		if check.Fix != "" {
			fmt.Fprintf(&out, "%*sfix: %s\n", nameWidth+11, "", indented(check.Fix, nameWidth+16))
		}
	}
	return out.String()
}

// Text renders the report as text. No cell is truncated.
func (r Report) Text(screen table.Screen) string {
	if len(r.Observations) == 0 {
		return r.ChecksText(screen) + "\nNo agent was found.\n"
	}
	rows := [][]table.Cell{table.Header("ID", "NAME", "NATIVE ID", "TOOL", "SOURCE", "PRIORITY", "STATE", "VERDICT", "REASON")}
	shown, summary := collapseDropped(r.Observations)
	for _, o := range shown {
		style := table.Faint
		if o.Verdict == reconcile.Listed {
			style = table.Plain
		}
		rows = append(rows, table.Row(style,
			o.ID.Short(), o.label, screen.Path(o.briefNativeID()), o.Tool, o.Source, fmt.Sprint(o.Priority), o.word, string(o.Verdict), screen.Path(o.Reason)))
	}
	return r.ChecksText(screen) + "\n" + screen.Grid(rows, nil) + summary
}

// briefNativeID shortens an id that we generated. It drops a process's start time and boot id, and
// the folder of a file that the reason already names.
func (o Observation) briefNativeID() string {
	parts := strings.Split(o.NativeID, ":")
	switch {
	case len(parts) == 4 && parts[0] == "process":
		return agent.ProcessPrefix + parts[1]
	case filepath.IsAbs(o.NativeID) && strings.Contains(o.Reason, o.NativeID):
		return filepath.Base(o.NativeID)
	}
	return o.NativeID
}

func indented(text string, indent int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = agent.Printable(line)
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", indent))
}
