package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/changes"
	"reconciler/cmd/reconciler/internal/footprint"
	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
)

// purge is one run of `uninstall --purge`.
type purge struct {
	in      *invocation
	cfg     *config.Config
	program install.Program
	// envs has one environment for each state folder: the one that hooks use, then this shell's if it differs.
	envs []config.Env
}

func runPurge(ctx context.Context, in *invocation, preview previewFlags, yes bool) error {
	if err := cmp.Or(preview.check(), in.env.Check()); err != nil {
		return usagef("%w", err)
	}
	if !yes && !preview.dryRun && !in.hasTerminal() {
		return usagef("nothing was removed: there is no terminal to ask on, so --purge needs --yes; --dry-run shows what it would remove")
	}
	p, err := newPurge(in)
	if err != nil {
		return err
	}
	// A daemon that outlived its config would take the defaults, and put every hook back.
	for _, env := range p.envs {
		if err := checkNoOtherDaemon(ctx, env, localService(env)); err != nil && !preview.dryRun {
			return fmt.Errorf("nothing was removed: %w", err)
		}
	}
	if err := p.showPlan(ctx, preview); err != nil || preview.dryRun {
		return err
	}
	if !yes {
		if agreed, err := in.confirm("\nRemove these? This cannot be undone.", false); !agreed {
			return cmp.Or(err, in.print("Nothing was removed.\n"))
		}
	}
	return p.run(ctx)
}

func newPurge(in *invocation) (*purge, error) {
	cfg, err := in.configOrDefault()
	if _, named := config.Locate(in.env, in.configFlag); err != nil && named && errors.Is(err, os.ErrNotExist) {
		return nil, usagef("%w", err)
	} else if err != nil {
		in.warn(err.Error() + "; going on without the config")
	}
	p := &purge{in: in, cfg: cfg, envs: []config.Env{install.HookEnv(in.env)}}
	if fileio.RealPath(p.envs[0].StateDir()) != fileio.RealPath(in.env.StateDir()) {
		p.envs = append(p.envs, in.env)
	}
	p.program, err = install.Self(in.env, version)
	return p, err
}

// plan removes the hooks and plugins that a state folder's ledger knows of, and any others in sight.
func (p *purge) plan(ctx context.Context, env config.Env, preview bool) *install.Plan {
	cfg := *p.cfg
	cfg.Env = env
	return planOrApply(ctx, install.New(&cfg, p.program), install.Request{Verb: install.Purge}, preview)
}

// data lists what goes after the service and the hooks. While a file still holds our hooks, the ledger
// and the config stay, since they say where it is and how to restore it.
func (p *purge) data(hooksRemain bool) []footprint.Item {
	items := slices.Concat(footprint.Tmux(p.in.env), footprint.Metrics(p.cfg))
	if !hooksRemain {
		items = append(items, p.in.configItems(p.cfg)...)
	}
	for _, env := range p.envs {
		items = append(items, footprint.State(env, hooksRemain)...)
	}
	return items
}

func isKept(item footprint.Item) bool { return item.Kept != "" }

func keptOnly(items []footprint.Item) []footprint.Item {
	return slices.DeleteFunc(items, func(item footprint.Item) bool { return !isKept(item) })
}

func (p *purge) showPlan(ctx context.Context, preview previewFlags) error {
	screen, plan := p.in.screen(), p.plan(ctx, p.envs[0], true)
	var parts []string
	if len(plan.Changes) > 0 {
		hooks := changes.Pending(screen, plan)
		if preview.dryRun {
			hooks = changes.Preview(screen, plan, preview.full)
		}
		parts = append(parts, "Hooks and plugins to remove:\n"+hooks)
	}
	items := append(serviceItems(p.in.env), p.data(false)...)
	if removed := itemTable(screen, slices.DeleteFunc(slices.Clone(items), isKept)); removed != "" {
		parts = append(parts, "To remove:\n"+removed)
	}
	if len(parts) == 0 {
		parts = append(parts, "No hook, service or data of reconciler's was found.\n")
	}
	if !preview.dryRun {
		return p.in.print(strings.Join(parts, "\n"))
	}
	parts = append(parts, "To keep:\n"+itemTable(screen, append(keptOnly(items), programItems(p.in.env)...)))
	err := p.in.print(strings.Join(parts, "\n"))
	fmt.Fprint(p.in.stderr, changes.Failures(plan))
	if err == nil && plan.Failed() {
		return errReported
	}
	return err
}

// run first removes whatever could write again: the daemon, tmux's hooks, and the launcher, without
// which the hooks and plugins of running agents do nothing.
func (p *purge) run(ctx context.Context) error {
	if _, err := localService(p.in.env).Uninstall(ctx); err != nil && !errors.Is(err, install.ErrNotOurs) {
		return fmt.Errorf("the service could not be removed, so nothing else was: %w", err)
	}
	for _, env := range p.envs {
		if found := heartbeat.Find(env); found.Running {
			return fmt.Errorf("no hook or data was removed: %w", otherDaemonError(found))
		}
	}
	server, _ := p.in.tmuxServer() // removing needs no path of ours
	failures := server.Remove(ctx)
	hooksRemain := false
	for _, env := range p.envs {
		plan := p.plan(ctx, env, false)
		fmt.Fprint(p.in.stderr, changes.Failures(plan))
		if plan.Err != nil {
			return errors.New("no data was removed")
		}
		hooksRemain = hooksRemain || plan.Failed()
	}
	p.awaitHooks()
	for _, item := range slices.DeleteFunc(p.data(hooksRemain), isKept) {
		failures = errors.Join(failures, item.Remove())
	}
	footprint.RemoveEmptyShare(p.in.env)
	if hooksRemain {
		failures = errors.Join(failures, p.hooksRemainError())
	}
	if failures != nil {
		return failures
	}
	return p.in.print(p.report())
}

func (p *purge) hooksRemainError() error {
	again := "reconciler uninstall --purge"
	if len(p.envs) > 1 { // the launcher, which named that folder, is gone
		again = "XDG_STATE_HOME=" + install.Quote(p.envs[0].Get("XDG_STATE_HOME")) + " " + again
	}
	return fmt.Errorf("not every file could be restored, so the config and %s were kept; after the fix above, run `%s` again",
		p.in.env.Abbreviate(install.LedgerPath(p.envs[0])), again)
}

// awaitHooks waits for the hooks that started before the launcher was removed, and may still write a record.
func (p *purge) awaitHooks() {
	isHook := func(other otherProcess) bool { return other.command == "hook" }
	for deadline := time.Now().Add(hookTimeout); time.Now().Before(deadline) && slices.ContainsFunc(otherProcesses(), isHook); {
		time.Sleep(50 * time.Millisecond)
	}
}

// otherProcess is another reconciler of this user's.
type otherProcess struct {
	pid     int
	command string
}

func otherProcesses() []otherProcess {
	var found []otherProcess
	processes := process.NewTable()
	all, _ := processes.All() // with none, there is nothing to wait for or to name
	for _, info := range all {
		if info.Name != "reconciler" || info.PID == os.Getpid() || !processes.Mine(info.PID) {
			continue
		}
		if args := processes.Args(info.PID); len(args) > 0 {
			command, _ := splitCommand(args[1:])
			found = append(found, otherProcess{info.PID, command})
		}
	}
	return found
}

func (p *purge) report() string {
	text := "\nRemoved.\n"
	kept := keptOnly(slices.Concat(serviceItems(p.in.env), p.data(false), footprint.Share(p.in.env), programItems(p.in.env)))
	if len(kept) > 0 {
		text += "\nThese remain:\n" + itemTable(p.in.screen(), kept)
	}
	for _, other := range otherProcesses() {
		if slices.Contains([]string{"watch", "web", "mcp"}, other.command) {
			text += fmt.Sprintf("`reconciler %s` is still running (pid %d), and may write to the state folder again.\n", other.command, other.pid)
		}
	}
	if p.cfg.Fleet.URL != "" {
		text += "The fleet's server keeps the entry of " + agent.Printable(p.cfg.Fleet.Name()) + " until it expires.\n"
	}
	return text + "\nIf a status bar, an MCP config or a shell's start-up file names reconciler, edit it too.\n"
}
