package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/subprocess"
	"reconciler/reconcile/system/worktree"
)

// gitTimeout allows for the checkout of a large repository, with its hooks.
const gitTimeout = 10 * time.Minute

// ErrSetup is wrapped together with what the setup said, which may hold a secret.
var ErrSetup = errors.New("the setup failed")

// Worktree is a worktree to make for an agent.
type Worktree struct {
	Resolver *worktree.Resolver
	Repo     worktree.Repository
	Path     string
	Branch   string
	// Base is the commit to start a new branch at. It is empty for a branch that exists.
	Base string
	// Setup runs in it with Env, and writes to Output.
	Setup, Env []string
	Output     io.Writer

	// made are the folders that were made for it, the innermost first.
	made       []string
	madeBranch bool
}

func (w *Worktree) git(ctx context.Context, dir string, args ...string) (string, error) {
	return w.Resolver.Git(ctx, worktree.Call{Dir: dir, Args: args, Timeout: gitTimeout, Concurrent: true})
}

func (w *Worktree) home() string { return cmp.Or(w.Repo.Main, w.Repo.CommonDir) }

// PathFor returns where [sessions] folder puts a worktree.
func PathFor(template string, repo worktree.Repository, name string) string {
	from := cmp.Or(repo.Main, repo.CommonDir)
	if filepath.Base(from) == ".bare" || filepath.Base(from) == ".git" {
		from = filepath.Dir(from)
	}
	path := fill([]string{template}, "{repo}", strings.TrimSuffix(filepath.Base(from), ".git"), "{name}", strings.ReplaceAll(name, "/", "-"))[0]
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(from, path)
}

// HasBranch reports whether the branch exists.
func (w *Worktree) HasBranch(ctx context.Context) bool {
	_, err := w.git(ctx, w.home(), "show-ref", "--verify", "--quiet", "refs/heads/"+w.Branch)
	return err == nil
}

// Resolve sets Base to the commit that a ref names, as seen from dir.
func (w *Worktree) Resolve(ctx context.Context, dir, ref string) error {
	commit, err := w.git(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return fmt.Errorf("%q is no branch or commit here", ref)
	}
	w.Base = strings.TrimSpace(commit)
	return nil
}

// Make makes the branch and the worktree, copies what .worktreeinclude lists and runs the setup. If any
// of that fails, it removes what it made.
func (w *Worktree) Make(ctx context.Context) error {
	err := w.add(ctx)
	if err == nil {
		err = w.CopyIncluded(ctx)
	}
	if err == nil && len(w.Setup) > 0 {
		err = w.runSetup(ctx)
	}
	if err != nil {
		return errors.Join(err, w.Undo(ctx))
	}
	return nil
}

// add claims the branch and the folder in steps that fail if another has them, so Undo removes only ours.
func (w *Worktree) add(ctx context.Context) error {
	if w.Base != "" {
		_, err := w.git(context.WithoutCancel(ctx), w.home(), "branch", "--no-track", "--", w.Branch, w.Base)
		if err != nil && w.HasBranch(ctx) {
			return fmt.Errorf("the branch %s exists already; choose another name, or resume its session", w.Branch)
		}
		if err != nil {
			return err
		}
		w.madeBranch = true
	}
	var missing []string
	for dir := filepath.Dir(w.Path); !exists(dir); dir = filepath.Dir(dir) {
		missing = append(missing, dir)
	}
	if err := os.MkdirAll(filepath.Dir(w.Path), 0o777); err != nil {
		return err
	}
	w.made = missing
	if err := os.Mkdir(w.Path, 0o777); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; choose another name", w.Path)
	} else if err != nil {
		return err
	}
	w.Path = fileio.RealPath(w.Path)
	w.made = append([]string{w.Path}, missing...)
	args := []string{"worktree", "add", "--quiet", "--", w.Path, w.Branch}
	// Git still lists a worktree whose folder was deleted by hand. The branch may be in use nowhere else.
	linked, _ := w.Repo.Linked()
	if slices.ContainsFunc(linked, func(l worktree.Linked) bool { return l.Path == w.Path && l.Branch == w.Branch }) {
		args = slices.Insert(args, 2, "--force")
	}
	_, err := w.git(ctx, w.home(), args...)
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (w *Worktree) runSetup(ctx context.Context) error {
	program := w.Setup[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(w.Path, program)
	}
	program, err := LookPath(w.Env, program)
	if err == nil {
		setup := subprocess.Command{Argv: append([]string{program}, w.Setup[1:]...), Name: w.Setup[0], Dir: w.Path, Env: w.Env}
		setup.Stderr, setup.Terminal = w.Output, subprocess.Detached
		err = setup.Run(ctx)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrSetup, err)
	}
	return nil
}

// State returns a text that changes when work is done in the worktree.
func (w *Worktree) State(ctx context.Context) string {
	status, err := w.git(context.WithoutCancel(ctx), w.Path, "status", "--porcelain=v2", "--branch", "--untracked-files=all")
	if err != nil {
		return time.Now().String()
	}
	return status
}

// Undo removes what Make made. Call it only while no agent has worked there.
func (w *Worktree) Undo(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	var errs []error
	if len(w.made) > 0 && w.made[0] == w.Path {
		_, _ = w.git(ctx, w.home(), "worktree", "remove", "--force", "--force", "--", w.Path) // git may not have got so far
		errs = append(errs, os.RemoveAll(w.Path))
	}
	for _, dir := range w.made {
		_ = os.Remove(dir) // only if it is empty
	}
	if w.madeBranch {
		_, err := w.git(ctx, w.home(), "branch", "-D", "--", w.Branch)
		errs = append(errs, err)
	}
	w.made, w.madeBranch = nil, false
	return errors.Join(errs...)
}
