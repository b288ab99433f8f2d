package hooks

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/worktree"
	"reconciler/resources/catalogue"
)

// places are the folders and the log that a record names.
type places struct {
	dirs       []string
	transcript records.Transcript
}

func placesOf(tool string, r *records.Record) places {
	p := places{[]string{r.Dir}, records.Transcript{Tool: tool, Session: r.SessionID, Path: r.Turn.Transcript}}
	for _, session := range r.Report.Sessions {
		p.dirs = append(p.dirs, session.Dir)
	}
	return p
}

// notePlaces stores what usage will need to know of the places that are new in a record. A record is
// removed soon after its session ends, and usage may be read much later.
func notePlaces(env config.Env, before, after places) error {
	tool := catalogue.Lookup(after.transcript.Tool)
	if env == nil || tool == nil || len(tool.Home.Sessions) == 0 {
		return nil
	}
	ctx := context.Background()
	var found records.Places
	for _, dir := range after.dirs {
		if !slices.Contains(before.dirs, dir) && filepath.IsAbs(dir) {
			found.Worktrees = append(found.Worktrees, linkedWorktree(ctx, env, dir)...)
		}
	}
	log := after.transcript.Path
	holdsLog := func(home string) bool { return strings.HasPrefix(home, "~") && fileio.Within(env.Expand(home), log) }
	if log != before.transcript.Path && filepath.IsAbs(log) && !slices.ContainsFunc(tool.Home.Dirs, holdsLog) {
		found.Transcripts = []records.Transcript{after.transcript}
	}
	return records.AddPlaces(ctx, env.StateDir(), found)
}

// linkedWorktree returns the one that holds dir, if any. An agent may know dir by a link, so that is an entry too.
func linkedWorktree(ctx context.Context, env config.Env, dir string) []records.Worktree {
	checkout, err := worktree.NewResolver(env).Find(ctx, dir)
	if err != nil || checkout.GitDir == filepath.Join(checkout.Path, ".git") {
		return nil
	}
	found := []records.Worktree{{Path: checkout.Path, Repo: checkout.RepoName()}}
	if !fileio.Within(checkout.Path, dir) {
		found = append(found, records.Worktree{Path: dir, Repo: checkout.RepoName()})
	}
	return found
}
