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

	"golang.org/x/term"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// prune is one run of `worktrees prune`.
type prune struct {
	in                  *invocation
	backend             *app.Backend
	query               checkouts.Query
	asJSON, dryRun, yes bool
}

// pruneReport is `worktrees prune --json`.
type pruneReport struct {
	checkouts.Report
	Pruned []string `json:"pruned"`
}

func (p prune) run(ctx context.Context) error {
	if p.asJSON && !p.dryRun && !p.yes {
		return usagef("prune --json cannot ask: add --dry-run or --yes")
	}
	reader := p.backend.CheckoutReader()
	plan, err := withProgress(ctx, p.in, reader, func(ctx context.Context) checkouts.Report {
		var failures []reconcile.SourceError
		if !p.dryRun {
			failures = reader.Recover(ctx, p.query)
		}
		plan := reader.Plan(ctx, p.query)
		plan.Errors = append(plan.Errors, failures...)
		return plan
	})
	if err != nil {
		return err
	}
	report := pruneReport{plan, []string{}}
	planned := slices.DeleteFunc(slices.Clone(plan.Worktrees), func(w *checkouts.Assessment) bool { return w.Keep != "" })
	// A worktree's own error is its reason in the plan.
	others := slices.DeleteFunc(slices.Clone(plan.Errors), func(e reconcile.SourceError) bool {
		return slices.ContainsFunc(plan.Worktrees, func(w *checkouts.Assessment) bool { return strings.HasSuffix(w.Keep, e.Error) })
	})
	if err := p.say(p.in.screen().PrunePlan(plan, time.Now()) + summary(planned) + p.in.screen().Unread(others)); err != nil {
		return err
	}
	if len(planned) > 0 && !p.dryRun {
		agreed, askErr := p.confirm()
		if !agreed {
			return askErr
		}
		err = p.remove(ctx, planned, &report)
	}
	if p.asJSON {
		return cmp.Or(p.in.printJSON(report), err)
	}
	return err
}

// say prints text, unless the output is JSON.
func (p prune) say(text string) error {
	if p.asJSON {
		return nil
	}
	return p.in.print(text)
}

func summary(planned []*checkouts.Assessment) string {
	if len(planned) == 0 {
		return "Nothing to remove.\n"
	}
	var size int64
	for _, w := range planned {
		size += w.Bytes
	}
	return fmt.Sprintf("Removing %s would free %s. Every branch stays.\n", table.Count(len(planned), "worktree"), table.Bytes(size))
}

func (p prune) confirm() (bool, error) {
	if p.yes {
		return true, nil
	}
	// If the output is redirected, the person has not seen the plan.
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(p.in.stdout.Fd())) {
		return false, usagef("nothing was removed: there is no terminal to ask on, so prune needs --yes")
	}
	agreed, err := p.in.confirm("Remove?", false)
	if agreed {
		return true, nil
	}
	return false, cmp.Or(err, p.in.print("Nothing was removed.\n"))
}

// remove goes on after a worktree that fails, and notes each outcome in the report.
func (p prune) remove(ctx context.Context, planned []*checkouts.Assessment, report *pruneReport) error {
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	var freed int64
	var failures []error
	for _, w := range planned {
		kept, err := p.backend.RemoveWorktree(ctx, w, p.query)
		path := p.in.screen().Path(w.Path)
		line := "Removed " + path
		switch {
		case err == nil && kept == "":
			report.Pruned = append(report.Pruned, w.Path)
			freed += w.Bytes
		case ctx.Err() != nil:
			return errInterrupted
		case err != nil:
			w.Keep, line = err.Error(), "Could not remove "+path
			report.Errors = append(report.Errors, reconcile.SourceError{Source: w.Path, Error: err.Error()})
			failures = append(failures, err)
		default:
			w.Keep, line = kept, "Kept "+path+": "+kept
		}
		if err := p.say(agent.Printable(line) + "\n"); err != nil {
			return err
		}
	}
	err := p.say(fmt.Sprintf("Removed %s and freed %s.\n", table.Count(len(report.Pruned), "worktree"), table.Bytes(freed)))
	return errors.Join(append(failures, err)...)
}
