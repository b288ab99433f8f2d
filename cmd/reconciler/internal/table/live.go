package table

import (
	"fmt"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

// PercentStyle marks a context or a quota that is nearly used up.
func PercentStyle(percent int) Style {
	if percent >= view.HighPercent {
		return Red
	}
	return Plain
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
		lines.WriteString(s.Paint(PercentStyle(int(q.UsedPercent)), "Quota: "+QuotaText(q, now.Local())) + "\n")
	}
	if len(quotas) == 0 {
		return ""
	}
	return "\n" + lines.String()
}

// ContextCell is how full an agent's context is.
func ContextCell(r *view.Row) Cell {
	if percent := r.Usage.ContextPercent; percent != nil {
		return Cell{r.Context, PercentStyle(*percent)}
	}
	return Cell{r.Context, Plain}
}
