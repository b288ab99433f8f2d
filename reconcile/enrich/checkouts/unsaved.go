package checkouts

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
	"reconciler/resources/catalogue"
)

// unsaved names something in a linked worktree that exists nowhere else, or returns "". Old commits
// and ignored files are looked at only if the worktree is merged or being discarded, as any other is kept anyway.
func (r *Reader) unsaved(ctx context.Context, w *Assessment) (string, error) {
	state, err := readGitDir(w.gitDir)
	switch {
	case err != nil || state.unsaved != "":
		return state.unsaved, err
	case w.status.entries > 0 && (w.discarding == nil || !w.discarding.Saved):
		return "it has uncommitted changes to " + someOf(w.status.dirty()), nil
	}
	if w.status.detached {
		commit, err := w.repo.firstUnreachable(ctx, []string{w.status.head})
		if commit != "" || err != nil {
			return fmt.Sprintf("commit %.12s on its detached HEAD is on no branch", commit), err
		}
	}
	if !w.Merged && w.discarding == nil || w.Path == w.repo.Primary {
		return "", nil
	}
	reason, err := r.unsavedCommits(ctx, w, state)
	if reason != "" || err != nil {
		return reason, err
	}
	reason, err = w.unsavedSetting(ctx)
	if reason != "" || err != nil {
		return reason, err
	}
	return r.newContents(ctx, w).unsavedAmongHidden(ctx)
}

// toolSetting matches what git puts into a worktree's own config.
var toolSetting = pattern(`^(core\.(sparsecheckout|worktree|bare|hookspath|fsmonitor|untrackedcache|longpaths)|index\.)`)

// unsavedSetting looks for a setting that a person made for this worktree alone.
func (w *Assessment) unsavedSetting(ctx context.Context) (string, error) {
	file := w.gitDir + "/config.worktree"
	if !exists(file) {
		return "", nil
	}
	own, ownErr := w.repo.git(ctx, "", "config", "-z", "--list", "--file", file)
	shared, sharedErr := w.repo.git(ctx, "", "config", "-z", "--list")
	if err := cmp.Or(ownErr, sharedErr); err != nil {
		return "", err
	}
	for _, setting := range records(own) {
		section, _, _ := strings.Cut(setting, ".")
		isAgents := slices.ContainsFunc(catalogue.All(), func(t *catalogue.Tool) bool { return slices.Contains(t.GitSections, section) })
		if !isAgents && !toolSetting().MatchString(setting) && !slices.Contains(records(shared), setting) {
			return "it has a git setting of its own, in " + file, nil // Its name can hold a token.
		}
	}
	return "", nil
}

func someOf(paths []string) string {
	if len(paths) > 1 {
		return fmt.Sprintf("%s and %d more", paths[0], len(paths)-1)
	}
	return strings.Join(paths, "")
}

// gitDirState is what a linked worktree's own git folder holds. Removal deletes that folder too.
type gitDirState struct {
	unsaved  string
	objects  []string // named by files such as ORIG_HEAD
	reftable bool
}

// readGitDir knows the files that may go. Any other file counts as unsaved.
func readGitDir(gitDir string) (state gitDirState, err error) {
	entries, err := os.ReadDir(gitDir)
	if err != nil {
		return state, err
	}
	operations := map[string]string{
		"rebase-merge": "a rebase", "rebase-apply": "a rebase or git am", "MERGE_HEAD": "a merge", "MERGE_AUTOSTASH": "a merge",
		"CHERRY_PICK_HEAD": "a cherry-pick", "REVERT_HEAD": "a revert", "sequencer": "a cherry-pick or revert",
		"BISECT_START": "a bisection", "NOTES_MERGE_PARTIAL": "a merge of notes",
	}
	for _, entry := range entries {
		if operation := operations[entry.Name()]; operation != "" {
			return gitDirState{unsaved: operation + " is in progress"}, nil
		}
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(gitDir, entry.Name())
		switch {
		case strings.HasSuffix(name, ".lock"):
			state.unsaved = "git is at work in it, or left " + path + " behind"
		case name == "modules":
			state.unsaved = "it holds the repository of a submodule"
		case name == "reftable":
			state.reftable = true
		case name == "refs":
			state.unsaved, err = privateRef(path)
		case strings.HasSuffix(name, "_HEAD") && name != "FETCH_HEAD":
			var data []byte
			data, err = fileio.Read(path, fileio.Small)
			state.objects = append(state.objects, strings.Fields(string(data))...)
		case name == "info":
			var names []string
			names, err = fileio.Names(path)
			if i := slices.IndexFunc(names, func(name string) bool { return name != "sparse-checkout" }); i >= 0 {
				state.unsaved = hasUnknownFile + filepath.Join(path, names[i])
			}
		case !isBookkeeping(name):
			state.unsaved = hasUnknownFile + path
		}
		if state.unsaved != "" || err != nil {
			break
		}
	}
	return state, err
}

const (
	hasPrivateRef  = "it has a reference of its own, "
	hasUnknownFile = "its git folder holds an unknown file, "
)

// privateRef looks for a reference, such as refs/worktree/x, that only this worktree has.
func privateRef(refs string) (reason string, err error) {
	err = filepath.WalkDir(refs, func(path string, entry fs.DirEntry, err error) error {
		// In a reftable repository, refs/heads is a file that only keeps older gits out.
		name := strings.TrimPrefix(path, filepath.Dir(refs)+"/")
		if err == nil && !entry.IsDir() && name != "refs/heads" {
			reason = hasPrivateRef + name
		}
		return err
	})
	return reason, err
}

// unsavedCommits looks for a commit that only this worktree remembers: one that was made on a
// detached HEAD and then left, for example.
func (r *Reader) unsavedCommits(ctx context.Context, w *Assessment, state gitDirState) (string, error) {
	ids := setOf(state.objects)
	if state.reftable {
		reason, err := r.readReftable(ctx, w, ids)
		if reason != "" || err != nil {
			return reason, err
		}
	}
	log, err := fileio.Read(w.gitDir+"/logs/HEAD", fileio.Large)
	if err != nil && !fileio.Missing(err) {
		return "", err
	}
	for line := range strings.Lines(string(log)) {
		if fields := strings.Fields(line); len(fields) >= 2 { // the old id, the new id, and more
			ids[fields[0]], ids[fields[1]] = true, true
		}
	}
	// The ancestors of HEAD and of the base are on a branch. That usually leaves nothing to ask.
	compared := cmp.Or(w.tip, &tip{}) // There may be no base.
	maps.DeleteFunc(ids, func(id string, _ bool) bool { return compared.inBase[id] })
	delete(ids, w.status.head)
	delete(ids, strings.Repeat("0", len(w.status.head)))
	for _, c := range compared.ahead {
		for _, parent := range c.parents {
			delete(ids, parent)
		}
	}
	if len(ids) == 0 {
		return "", nil
	}
	commit, err := w.repo.firstUnreachable(ctx, slices.Sorted(maps.Keys(ids)), "--reflog")
	if commit == "" {
		return "", err
	}
	return fmt.Sprintf("commit %.12s is on no branch, and only this worktree's reflog has it", commit), nil
}

// readReftable asks git for what other repositories keep in files, and adds the commits to ids.
func (r *Reader) readReftable(ctx context.Context, w *Assessment, ids map[string]bool) (reason string, err error) {
	out, err := r.git(ctx, w.Path, worktree.Call{Args: []string{"for-each-ref", "--include-root-refs", "--format=%(refname) %(objectname)",
		"*_HEAD", "MERGE_AUTOSTASH", "refs/worktree", "refs/bisect", "refs/rewritten"}})
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(out) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name != "ORIG_HEAD" && name != "REBASE_HEAD" {
			return hasPrivateRef + name, nil
		}
		ids[id] = true
	}
	out, err = r.git(ctx, w.Path, worktree.Call{Args: []string{"rev-list", "--walk-reflogs", "HEAD", "--"}})
	maps.Copy(ids, setOf(strings.Fields(out)))
	return "", err
}

// firstUnreachable returns one of the commits that no reference leads to, or "". With the flag
// --reflog, the references' logs count too. What other linked worktrees hold does not count,
// because they may be removed next.
func (repo *repository) firstUnreachable(ctx context.Context, ids []string, flags ...string) (string, error) {
	args := slices.Concat([]string{"rev-list", "--max-count=1", "--single-worktree", "--ignore-missing", "--stdin", "--not", "--glob=refs/*"}, flags)
	out, err := repo.git(ctx, terminated(ids, "\n"), args...)
	return strings.TrimSpace(out), err
}
