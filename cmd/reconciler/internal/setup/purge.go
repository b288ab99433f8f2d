package setup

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
	in      *Installation
	cfg     *config.Config
	program install.Program
	// envs has one environment for each state folder: the one that hooks use, then this shell's if it differs.
	envs []config.Env
}

// Purge removes the service, the hooks and all data, after it has shown them and asked.
func (in *Installation) Purge(ctx context.Context, cfg *config.Config, options Options) error {
	p, err := newPurge(in, cfg)
	if err != nil {
		return err
	}
	// A daemon that outlived its config would take the defaults, and put every hook back.
	for _, env := range p.envs {
		if err := checkNoOtherDaemon(ctx, env, LocalService(env)); err != nil && !options.DryRun {
			return fmt.Errorf("nothing was removed: %w", err)
		}
	}
	if err := p.showPlan(ctx, options); err != nil || options.DryRun {
		return err
	}
	if !options.Yes {
		if agreed, err := in.Confirm("\nRemove these? This cannot be undone.", false); !agreed {
			return cmp.Or(err, in.Print("Nothing was removed.\n"))
		}
	}
	return p.run(ctx)
}

func newPurge(in *Installation, cfg *config.Config) (*purge, error) {
	p := &purge{in: in, cfg: cfg, envs: []config.Env{install.HookEnv(in.Env)}}
	if fileio.RealPath(p.envs[0].StateDir()) != fileio.RealPath(in.Env.StateDir()) {
		p.envs = append(p.envs, in.Env)
	}
	program, err := install.Self(in.Env, in.Release)
	p.program = program
	return p, err
}

// plan removes the hooks and plugins that a state folder's ledger knows of, and any others in sight.
func (p *purge) plan(ctx context.Context, env config.Env, preview bool) *install.Plan {
	cfg := *p.cfg
	cfg.Env = env
	return PlanOrApply(ctx, install.New(&cfg, p.program), install.Request{Verb: install.Purge}, preview)
}

// data lists what goes after the service and the hooks. While a file still holds our hooks, the ledger
// and the config stay, since they say where it is and how to restore it.
func (p *purge) data(hooksRemain bool) []footprint.Item {
	items := slices.Concat(footprint.Tmux(p.in.Env), footprint.Metrics(p.cfg))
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

func (p *purge) showPlan(ctx context.Context, options Options) error {
	screen, plan := p.in.Screen, p.plan(ctx, p.envs[0], true)
	var parts []string
	if len(plan.Changes) > 0 {
		hooks := changes.Pending(screen, plan)
		if options.DryRun {
			hooks = changes.Preview(screen, plan, options.Full)
		}
		parts = append(parts, "Hooks and plugins to remove:\n"+hooks)
	}
	items := append(serviceItems(p.in.Env), p.data(false)...)
	if removed := itemTable(screen, slices.DeleteFunc(slices.Clone(items), isKept)); removed != "" {
		parts = append(parts, "To remove:\n"+removed)
	}
	if len(parts) == 0 {
		parts = append(parts, "No hook, service or data of reconciler's was found.\n")
	}
	if !options.DryRun {
		return p.in.Print(strings.Join(parts, "\n"))
	}
	parts = append(parts, "To keep:\n"+itemTable(screen, append(keptOnly(items), p.in.programItems()...)))
	err := p.in.Print(strings.Join(parts, "\n"))
	fmt.Fprint(p.in.Stderr, changes.Failures(plan))
	if err == nil && plan.Failed() {
		return ErrIncomplete
	}
	return err
}

// run first removes whatever could write again: the daemon, tmux's hooks, and the launcher, without
// which the hooks and plugins of running agents do nothing.
func (p *purge) run(ctx context.Context) error {
	if _, err := LocalService(p.in.Env).Uninstall(ctx); err != nil && !errors.Is(err, install.ErrNotOurs) {
		return fmt.Errorf("the service could not be removed, so nothing else was: %w", err)
	}
	for _, env := range p.envs {
		if found := heartbeat.Find(env); found.Running {
			return fmt.Errorf("no hook or data was removed: %w", otherDaemonError(found))
		}
	}
	server, _ := p.in.TmuxServer() // removing needs no path of ours
	failures := server.Remove(ctx)
	hooksRemain := false
	for _, env := range p.envs {
		plan := p.plan(ctx, env, false)
		fmt.Fprint(p.in.Stderr, changes.Failures(plan))
		if plan.Err != nil {
			return errors.New("no data was removed")
		}
		hooksRemain = hooksRemain || plan.Failed()
	}
	p.awaitHooks()
	for _, item := range slices.DeleteFunc(p.data(hooksRemain), isKept) {
		failures = errors.Join(failures, item.Remove())
	}
	footprint.RemoveEmptyShare(p.in.Env)
	if hooksRemain {
		failures = errors.Join(failures, p.hooksRemainError())
	}
	if failures != nil {
		return failures
	}
	return p.in.Print(p.report())
}

func (p *purge) hooksRemainError() error {
	again := "reconciler uninstall --purge"
	if len(p.envs) > 1 { // the launcher, which named that folder, is gone
		again = "XDG_STATE_HOME=" + install.Quote(p.envs[0].Get("XDG_STATE_HOME")) + " " + again
	}
	return fmt.Errorf("not every file could be restored, so the config and %s were kept; after the fix above, run `%s` again",
		p.in.Env.Abbreviate(install.LedgerPath(p.envs[0])), again)
}

// awaitHooks waits for the hooks that started before the launcher was removed, and may still write a record.
func (p *purge) awaitHooks() {
	isHook := func(other otherProcess) bool { return other.command == "hook" }
	for deadline := time.Now().Add(p.in.HookTimeout); time.Now().Before(deadline) && slices.ContainsFunc(p.otherProcesses(), isHook); {
		time.Sleep(50 * time.Millisecond)
	}
}

// otherProcess is another reconciler of this user's.
type otherProcess struct {
	pid     int
	command string
}

func (p *purge) otherProcesses() []otherProcess {
	var found []otherProcess
	processes := process.NewTable()
	all, _ := processes.All() // with none, there is nothing to wait for or to name
	for _, info := range all {
		if info.Name != "reconciler" || info.PID == os.Getpid() || !processes.Mine(info.PID) {
			continue
		}
		if args := processes.Args(info.PID); len(args) > 0 {
			command, _ := p.in.SplitCommand(args[1:])
			found = append(found, otherProcess{info.PID, command})
		}
	}
	return found
}

func (p *purge) report() string {
	text := "\nRemoved.\n"
	kept := keptOnly(slices.Concat(serviceItems(p.in.Env), p.data(false), footprint.Share(p.in.Env), p.in.programItems()))
	if len(kept) > 0 {
		text += "\nThese remain:\n" + itemTable(p.in.Screen, kept)
	}
	for _, other := range p.otherProcesses() {
		if slices.Contains([]string{"watch", "web", "mcp"}, other.command) {
			text += fmt.Sprintf("`reconciler %s` is still running (pid %d), and may write to the state folder again.\n", other.command, other.pid)
		}
	}
	if p.cfg.Fleet.URL != "" {
		text += "The fleet's server keeps the entry of " + agent.Printable(p.cfg.Fleet.Name()) + " until it expires.\n"
	}
	return text + "\nIf a status bar, an MCP config or a shell's start-up file names reconciler, edit it too.\n"
}
