package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/observers"
	"reconciler/observers/declared"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/worktree"
)

func declareCommand() command {
	return command{
		name:    "declare",
		summary: "Say what an agent of any tool is doing",
		about: `Declaring again refreshes the record, and keeps its start time and whatever is not given again.
A record that nobody refreshes or ends goes after [declared] ttl_secs, or with its --pid.`,
		examples: `reconciler declare --id "$ID" --tool codex --worktree "$PWD" --state working
reconciler declare --id nightly --pid $$ --state needs_input
reconciler declare --id nightly --state done --last-turn failed
reconciler declare --id "$ID" --end`,
		setup: setupDeclare,
	}
}

func setupDeclare(in *invocation, flags *pflag.FlagSet) runner {
	var d declared.Declaration
	flags.StringVar(&d.ID, "id", "", "your own `ID` for the agent: any text up to 256 bytes")
	flags.StringVar(&d.Tool, "tool", "", "its `TOOL` (default: whichever has that id, else \"declared\")")
	flags.StringVar(&d.Name, "name", "", "show it under this `NAME`")
	flags.StringVar((*string)(&d.State), "state", "", "its `STATE`: "+app.StateNames(declared.States())+" (at first: working)")
	flags.StringVar((*string)(&d.LastTurn), "last-turn", "", "the `RESULT` of its last turn: completed, failed or interrupted")
	flags.StringVar(&d.Dir, "worktree", "", "the `DIR` that it works in (at first: the current folder)")
	flags.StringVar(&d.Branch, "branch", "", "show this `BRANCH` instead of git's")
	flags.IntVar(&d.PR, "pr", 0, "the `NUMBER` of its pull request")
	flags.Func("tasks", "its progress as `DONE/TOTAL`, such as 2/5; 0/0 removes it", func(text string) (err error) {
		d.Tasks, err = agent.ParseTasks(text)
		d.NoTasks = d.Tasks.Total == 0
		return err
	})
	flags.StringVar(&d.Parent, "parent", "", "the `ID` of the agent that started it")
	flags.IntVar(&d.Process.PID, "pid", 0, "list it for as long as this `PID` runs, with no TTL")
	end := flags.Bool("end", false, "remove it; fine if it is not there")
	return func(ctx context.Context, _ []string) error {
		if err := checkDeclaration(d, flags, *end); err != nil {
			return usagef("%w", err)
		}
		cfg, err := in.config()
		if err != nil {
			return err
		}
		if *end {
			return observers.Declared(cfg).End(d, time.Now())
		}
		if err := locateDeclaration(&d); err != nil {
			return usagef("%w", err)
		}
		written, err := observers.Declared(cfg).Declare(d, time.Now())
		if err != nil {
			return fmt.Errorf("the agent was not recorded: %w", err)
		}
		warnOutsideGit(ctx, in, &written[0])
		return nil
	}
}

func checkDeclaration(d declared.Declaration, flags *pflag.FlagSet, end bool) error {
	const maxPath = 4096
	isText := func(text string, limit int) bool { return len(text) <= limit && utf8.ValidString(text) }
	switch {
	case d.ID == "":
		return errors.New("--id is required, and must not be empty")
	case !isText(d.ID, agent.MaxNativeID), !isText(d.Parent, agent.MaxNativeID):
		return fmt.Errorf("--id and --parent must be UTF-8 text of at most %d bytes", agent.MaxNativeID)
	case flags.Changed("tool") && agent.CheckTool(d.Tool) != nil:
		return fmt.Errorf("--tool: %w", agent.CheckTool(d.Tool))
	case flags.Changed("name") && agent.CheckName(d.Name) != nil:
		return fmt.Errorf("--name: %w", agent.CheckName(d.Name))
	case flags.Changed("state") && !slices.Contains(declared.States(), d.State):
		return fmt.Errorf("--state: %.40q is not one of %s", d.State, app.StateNames(declared.States()))
	case flags.Changed("last-turn") && !slices.Contains([]agent.LastTurn{agent.Completed, agent.Failed, agent.Interrupted}, d.LastTurn):
		return fmt.Errorf("--last-turn: %.40q is not one of completed, failed, interrupted", d.LastTurn)
	case flags.Changed("last-turn") && d.State != "" && !d.State.AtRest():
		return errors.New("--last-turn says how a turn ended, so it goes with --state idle, --state done or --end")
	case flags.Changed("state") && end:
		return errors.New("--end removes the agent, so it takes no --state; to show it as finished, use --state done alone")
	case flags.Changed("worktree") && (d.Dir == "" || !isText(d.Dir, maxPath)):
		return fmt.Errorf("--worktree must be a path of 1 to %d bytes of UTF-8", maxPath)
	case d.Branch != "" && (!isText(d.Branch, agent.MaxNativeID) || !worktree.ValidBranch(d.Branch)):
		return fmt.Errorf("--branch: %.40q is not a branch name of at most %d bytes", d.Branch, agent.MaxNativeID)
	case flags.Changed("pr") && d.PR <= 0:
		return fmt.Errorf("--pr: %d is not the number of a pull request", d.PR)
	case flags.Changed("pid") && d.Process.PID <= 0:
		return fmt.Errorf("--pid: %d is not a process id", d.Process.PID)
	}
	return nil
}

// locateDeclaration turns a path and a pid, which mean something only here and now, into what lasts.
func locateDeclaration(d *declared.Declaration) (err error) {
	if d.Process.PID != 0 {
		info, alive := process.NewTable().Get(d.Process.PID)
		if !alive {
			return fmt.Errorf("--pid: no process %d is running", d.Process.PID)
		}
		d.Process, d.TTY = process.Identity(info), info.TTY
	}
	// A refresh needs no current folder, and a script's may well have been removed.
	here, _ := os.Getwd()
	d.Here = cmp.Or(here, os.Getenv("PWD"))
	if d.Dir != "" {
		if d.Dir, err = filepath.Abs(d.Dir); err != nil {
			return fmt.Errorf("--worktree: %w", err)
		}
	}
	return nil
}

func warnOutsideGit(ctx context.Context, in *invocation, r *records.Record) {
	_, err := worktree.NewResolver(in.env).Find(ctx, r.Dir)
	if !errors.Is(err, worktree.ErrNoRepository) && !errors.Is(err, worktree.ErrGone) {
		return
	}
	outcome := "the agent is not listed; give --worktree a checkout, or add --pid"
	if r.Process.PID != 0 {
		outcome = "the agent is listed with no worktree"
	}
	fmt.Fprintf(in.stderr, "reconciler: %q is in no git repository, so %s\n", r.Dir, outcome)
}
