package config

import (
	"cmp"
	"math"
	"strings"
	"time"
)

// Notify holds the settings for alerts.
type Notify struct {
	On             []string `toml:"on" doc:"any of needs_input, completed, failed, died, conflict, limited, limit_lifted, context, stuck, budget, checks_failed"`
	ContextPercent int      `toml:"context_percent" doc:"how full a context is when its alert is sent"`
	StuckAfter     Duration `toml:"stuck_after" doc:"how long a turn may show no progress before its alert is sent"`
	BudgetUSD      float64  `toml:"budget_usd" doc:"what one session may cost before its alert is sent; 0 is no limit"`
	Desktop        bool     `toml:"desktop" doc:"show desktop notifications"`
	Tmux           bool     `toml:"tmux" doc:"show a message and ring the bell in each attached tmux"`
	RemindAfter    Duration `toml:"remind_after" doc:"repeat the alert of an agent that still waits, this often; 0s is never"`
	MinTurn        Seconds  `toml:"min_turn_secs" doc:"a turn that completes sooner stays quiet"`
	Command        []string `toml:"command" doc:"run for each alert, with its event as JSON on stdin"`
	Timeout        Seconds  `toml:"timeout_secs" doc:"how long the command may take"`
	Ntfy           Ntfy     `toml:"ntfy"`
}

func defaultNotify() Notify {
	return Notify{
		On: []string{"needs_input", "completed", "failed", "died"}, ContextPercent: 80, StuckAfter: Duration(15 * time.Minute),
		Desktop: true, Tmux: true, MinTurn: 10, Timeout: 10,
	}
}

func (n *Notify) normalize(c *Config) error {
	for _, kind := range n.On {
		if err := checkChoice("notify.on", kind, append(defaultNotify().On, "conflict", "limited", "limit_lifted", "context", "stuck", "budget", "checks_failed")...); err != nil {
			return err
		}
	}
	var program error
	switch {
	case len(n.Command) == 0:
	case strings.Contains(n.Command[0], "/"):
		program = c.expandPath("notify.command", &n.Command[0])
	default:
		program = require("notify.command", n.Command[0] != "" && !strings.Contains(n.Command[0], " "),
			`no shell runs it, so give the program and each argument apart, such as ["curl", "-d", "@-", "URL"]`)
	}
	return cmp.Or(program, n.Ntfy.normalize(c),
		require("notify.context_percent", n.ContextPercent >= 1 && n.ContextPercent <= 100, "must be from 1 to 100"),
		require("notify.stuck_after", time.Duration(n.StuckAfter) >= time.Second, `must be at least "1s"`),
		require("notify.budget_usd", n.BudgetUSD >= 0 && !math.IsInf(n.BudgetUSD, 0), "must be a number of dollars, or 0 for no limit"),
		require("notify.remind_after", n.RemindAfter == 0 || time.Duration(n.RemindAfter) >= time.Second, `must be "0s" for never, or at least "1s"`),
		n.MinTurn.check("notify.min_turn_secs", 0), n.Timeout.check("notify.timeout_secs", 1))
}

// History holds the bounds of the journal.
type History struct {
	Enabled bool `toml:"enabled" doc:"the daemon keeps a journal of transitions"`
	MaxDays int  `toml:"max_days" doc:"older history is deleted"`
	MaxMiB  int  `toml:"max_mib" doc:"past this size the oldest history is deleted"`
}

func (h History) check() error {
	return cmp.Or(
		require("history.max_days", h.MaxDays >= 1 && h.MaxDays <= 10_000, "must be from 1 to 10000; enabled = false turns history off"),
		require("history.max_mib", h.MaxMiB >= 1 && h.MaxMiB <= 10_000, "must be from 1 to 10000; enabled = false turns history off"),
	)
}

// Metrics holds the settings for Prometheus.
type Metrics struct {
	Textfile string `toml:"textfile" doc:"a .prom file to keep for node_exporter"`
}

func (m *Metrics) normalize(c *Config) error {
	if m.Textfile == "" {
		return nil
	}
	return c.expandPath("metrics.textfile", &m.Textfile)
}
