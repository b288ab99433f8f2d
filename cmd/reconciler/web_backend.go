package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/cmd/reconciler/internal/web"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/follow/history"
)

// webBackend gives the page what the commands use.
func (f *followFlags) webBackend(ctx context.Context, cfg *config.Config) (*web.Backend, error) {
	f.withUsage = true
	follower, err := f.followerFor(ctx, cfg, nil)
	if err != nil {
		return nil, err
	}
	reader, jumper := checkouts.NewReader(cfg, follower.worktrees), follower.jumper(false)
	jumper.Terminals.Background = true
	// The other filters are about an agent as it is now.
	historyFilter := reconcile.Filter{Tools: follower.filter.Tools, Repos: follower.filter.Repos, Worktrees: follower.filter.Worktrees}
	return &web.Backend{
		Config: cfg, Filter: follower.filter, Pass: follower.pass, Updates: follower.updates,
		Inbox: follower.inbox, Control: newController(cfg), Jumper: jumper, Checkouts: reader,
		History: func(period history.Period, wanted func(history.Timeline) bool) (history.Report, error) {
			recorded := heartbeat.Last(cfg.Env) // it may be some seconds old
			if heartbeat.Find(cfg.Env).Recording(period.End) {
				recorded.LastPass = period.End
			}
			return history.Open(cfg.Env.StateDir()).Report(period, recorded.Recorded(), func(line history.Timeline) bool {
				row := agent.Agent{ID: line.ID, Tool: line.Tool, Worktree: line.Worktree}
				return wanted(line) && len(historyFilter.Select([]agent.Agent{row})) > 0
			})
		},
		Usage: func(ctx context.Context, key, day string) (json.RawMessage, error) {
			return f.in.usageInChild(ctx, follower.filter, key, day)
		},
		Worktrees: func(ctx context.Context) checkouts.Report {
			now := time.Now()
			q := checkouts.Query{Occupancy: observeOccupancy(ctx, cfg), UsedBefore: now.Add(-24 * time.Hour)}
			q.Dirs = append(addHistory(cfg, &q, now), q.Occupancy.Folders...)
			return reader.List(ctx, q)
		},
	}, nil
}

// usageInChild runs `usage --json`. In our own process, the database would keep its memory for good.
func (in *invocation) usageInChild(ctx context.Context, filter reconcile.Filter, key, day string) (json.RawMessage, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args := []string{"usage", "--json", "--by", key, "--since", day}
	if in.configFlag != "" {
		args = append(args, "--config", in.configFlag)
	}
	for _, tool := range filter.Tools {
		args = append(args, "--tool", tool)
	}
	for _, repo := range filter.Repos {
		args = append(args, "--repo", repo)
	}
	output, err := exec.CommandContext(ctx, self, args...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return output, err
}
