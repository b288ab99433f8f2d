package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/usagereport"
	"reconciler/config"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/statedir"
)

// Usage checks that usage can be read and kept, and that none has been lost. It updates a copy of the index.
func Usage(ctx context.Context, cfg *config.Config) []Check {
	const name = "usage"
	index, now := cfg.Env.Abbreviate(usage.IndexPath(cfg.Env)), time.Now()
	report, err := usagereport.Load(ctx, cfg, usage.OpenCopy, usagereport.Query{Since: usagereport.DefaultSince(now), Zone: now.Location(), AnyLoss: true})
	if err != nil {
		return []Check{{name, Error, err.Error(), "run `reconciler usage` for more"}}
	}
	var checks []Check
	var logs []string
	for _, problem := range report.Errors {
		switch problem.Source {
		case usagereport.IndexSource:
			checks = append(checks, Check{name, Error, problem.Error, "make " + index + " writable, restore it from a backup, or move it away to start a new one"})
		case usagereport.HistorySource:
			count := cfg.Env.Abbreviate(statedir.UsageCount.In(cfg.Env.StateDir()))
			checks = append(checks, Check{name, Warning, problem.Error, "restore " + index + " from a backup, or delete " + count + " to accept the loss"})
		case usagereport.PricesSource:
			checks = append(checks, Check{name, Warning, problem.Error, "reconciler usage --update-prices"})
		default:
			logs = append(logs, problem.Source+": "+problem.Error)
		}
	}
	const mostLogs = 5
	if len(logs) > mostLogs {
		logs = append(logs[:mostLogs], fmt.Sprintf("and %d more", len(logs)-mostLogs))
	}
	if len(logs) > 0 {
		checks = append(checks, Check{name, Warning, strings.Join(logs, "\n"), "make sure that you can read these; if an agent has changed its format, upgrade reconciler"})
	}
	if len(checks) == 0 {
		checks = append(checks, Check{name, OK, fmt.Sprintf("%d requests of the last 30 days are on record", report.Total.Requests), ""})
	}
	return checks
}
