package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"reconciler/reconcile/act/land"
	"reconciler/reconcile/act/launch"
)

// Proposal is the plan of a [Land] or a [Remove], in the words that every view shows.
type Proposal struct {
	Lines []string
	// Question names Commit. It is "" if nothing is left to do.
	Question, Commit string

	run func(context.Context, Progress) error
}

// Progress is told how a proposal is being carried out.
type Progress struct {
	// Say gets a line for each step and for each result.
	Say func(string)
	// Output gets what hooks and checks print. It may hold secrets, so it is for the owner's eyes only.
	Output io.Writer
}

// Run does what was proposed, or refuses if that is no longer possible.
func (p Proposal) Run(ctx context.Context, progress Progress) error { return p.run(ctx, progress) }

func (p *Proposal) addf(format string, args ...any) {
	p.Lines = append(p.Lines, fmt.Sprintf(format, args...))
}

// addList adds the first few of some items, indented.
func (p *Proposal) addList(items []string) {
	const most = 8
	for _, item := range items[:min(len(items), most)] {
		p.addf("  %s", item)
	}
	if len(items) > most {
		p.addf("  and %d more", len(items)-most)
	}
}

// PromptFor returns what to tell an agent whose landing failed, or "" if it can do nothing about it.
func PromptFor(err error) string {
	if fixable, ok := errors.AsType[land.Fixable](err); ok {
		return fixable.Prompt()
	}
	return ""
}

// checkMayLand lets only a typed command change a repository while control is off.
func (b *Backend) checkMayLand(from Caller) error {
	if from.Interface == "cli" {
		return nil
	}
	return b.Control.CheckOn()
}

func (b *Backend) ownersGit(from Caller, dir string) land.Git {
	// With these, which a git hook inherits, git would work on another repository.
	elsewhere := []string{"GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_PREFIX", "GIT_NAMESPACE"}
	env := slices.DeleteFunc(launch.Inheritable(b.Config.Env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(elsewhere, name)
	})
	return land.Git{Dir: dir, Env: env, Output: io.Discard, OnTerminal: from.Interface == "cli" && from.HasTerminal}
}
