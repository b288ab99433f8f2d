package land

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"reconciler/reconcile/act/launch"
	"reconciler/reconcile/system/subprocess"
)

// squashTrailer names the squashed commit, so that a later run knows that it has landed.
const squashTrailer = "Squashed-from: "

// scratchVariable marks the processes that work in a scratch worktree, and holds its path.
const scratchVariable = "RECONCILER_LANDING"

// scratch is the worktree in which the merge is made and checked. Its HEAD is detached.
type scratch struct {
	*Landing
	path, baseTip string
	git           Git
	step          func(string)
	isSetUp       bool
}

// scratchName is the same for each landing in a repository, since build caches go by the path.
func (l *Landing) scratchName() string {
	return fmt.Sprintf("reconciler-land-%.4x", sha256.Sum256([]byte(l.Repo.CommonDir)))
}

// newScratch puts it beside the branch's worktree, where relative paths lead to the same places.
func (l *Landing) newScratch(ctx context.Context, plan Plan, step func(string)) (*scratch, error) {
	beside := l.Worktree
	if !exists(filepath.Dir(beside)) {
		beside = l.git().Dir
	}
	s := &scratch{Landing: l, path: filepath.Join(filepath.Dir(beside), l.scratchName()), baseTip: plan.baseTip, step: step}
	if exists(s.path) {
		return nil, fmt.Errorf("%s is in the way of the scratch worktree", s.path)
	}
	if err := l.write(record{Scratch: s.path}); err != nil {
		return nil, err
	}
	marked := l.git().with(scratchVariable + "=" + s.path)
	add := marked.configured("core.hooksPath", os.DevNull)
	_, err := add.read(ctx, "worktree", "add", "--quiet", "--detach", "--lock", "--reason=reconciler land", "--", s.path, s.baseTip)
	if err != nil {
		return nil, err
	}
	s.git = marked.in(s.path)
	return s, s.useHooksOf(ctx, cmp.Or(plan.Checkout, l.git().Dir))
}

// useHooksOf gives the merge the hooks of the base's checkout, which core.hooksPath may keep among its
// ignored files. Those that announce a result, such as post-merge, must wait until the base has moved.
func (s *scratch) useHooksOf(ctx context.Context, checkout string) error {
	theirs, err := s.Git.in(checkout).path(ctx, "hooks")
	if err != nil {
		return err
	}
	ours, err := s.git.path(ctx, "landing-hooks")
	if err != nil {
		return err
	}
	if err := os.Mkdir(ours, 0o700); err != nil {
		return err
	}
	for _, name := range []string{"pre-merge-commit", "pre-commit", "prepare-commit-msg", "commit-msg"} {
		hook, err := exec.LookPath(filepath.Join(theirs, name))
		if err != nil {
			continue
		}
		// Not a link, because hooks find their own files through $0.
		if err := os.WriteFile(filepath.Join(ours, name), []byte("#!/bin/sh\nexec "+quote(hook)+` "$@"`+"\n"), 0o700); err != nil {
			return err
		}
	}
	s.git = s.git.configured("core.hooksPath", ours).configured("branch.HEAD.mergeoptions", s.mergeOptions(ctx))
	return nil
}

// merge returns the resulting commit.
func (s *scratch) merge(ctx context.Context) (string, error) {
	err := s.mergeAndCommit(ctx)
	_, conflict := errors.AsType[conflictError](err)
	if saidNo(err) && !conflict && len(s.Setup) > 0 {
		// A hook may need what the setup installs, and the setup needs the merged files.
		if err := s.setUp(ctx); err != nil {
			return "", err
		}
		if _, err := s.git.read(ctx, "reset", "--quiet", "--hard", s.baseTip); err != nil {
			return "", err
		}
		err = s.mergeAndCommit(ctx)
	}
	if err != nil {
		return "", err
	}
	return s.git.read(ctx, "rev-parse", "HEAD")
}

func (s *scratch) mergeAndCommit(ctx context.Context) error {
	message, err := s.message(ctx)
	if err != nil {
		return err
	}
	if s.Squash {
		_, err = s.git.read(ctx, "merge", "--quiet", "--squash", "--ff", s.Commit)
	} else {
		err = s.git.commit(ctx, "merge", "--quiet", "--no-squash", "--commit", "--no-edit", "--no-log", "-m", message, s.Commit)
	}
	if err != nil {
		files, _ := s.git.list(ctx, "diff", "-z", "--name-only", "--diff-filter=U") // the first error says more
		if len(files) > 0 {
			return conflictError{s.Branch, s.Base, files}
		}
		return fmt.Errorf("git or one of its hooks refused the merge: %w", err)
	}
	if !s.Squash {
		return nil
	}
	if _, err := s.git.read(ctx, "diff-index", "--cached", "--quiet", "HEAD", "--"); !saidNo(err) {
		return err // nil if the base has all of its changes
	}
	if err := s.git.commit(ctx, "commit", "--quiet", "-m", message); err != nil {
		return fmt.Errorf("git or one of its hooks refused the commit: %w", err)
	}
	return nil
}

// message is git's own for a merge. For a squash it joins the commits' messages, the oldest first.
func (s *scratch) message(ctx context.Context) (string, error) {
	if !s.Squash {
		return s.git.feed(ctx, fmt.Sprintf("%s\t\tbranch '%s' of .\n", s.Commit, s.Branch), "fmt-merge-msg", "--into-name", s.Base)
	}
	const most = 30_000 // characters, since an argument's length is limited
	messages, err := s.git.read(ctx, "rev-list", "--reverse", "--no-merges", "--no-commit-header", "--format=%B", s.baseTip+".."+s.Commit, "--")
	return strings.TrimSpace(fmt.Sprintf("%.*s", most, cmp.Or(messages, s.Branch))) + "\n\n" + squashTrailer + s.Commit, err
}

// setUp prepares it as `new` prepares a worktree.
func (s *scratch) setUp(ctx context.Context) error {
	if s.isSetUp {
		return nil
	}
	s.isSetUp = true
	tree := launch.Worktree{Resolver: s.Resolver, Repo: s.Repo, Path: s.path}
	if err := tree.CopyIncluded(ctx); err != nil {
		return err
	}
	return s.run(ctx, "setup", s.Setup)
}

func (s *scratch) check(ctx context.Context) error {
	if len(s.Check) == 0 {
		return nil
	}
	if err := s.setUp(ctx); err != nil {
		return err
	}
	return s.run(ctx, "check", s.Check)
}

func (s *scratch) run(ctx context.Context, what string, argv []string) error {
	if len(argv) == 0 {
		return nil
	}
	s.step(fmt.Sprintf("Running the %s: %s", what, CommandLine(argv)))
	program := argv[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(s.path, program)
	}
	program, err := launch.LookPath(s.git.Env, program)
	if err != nil {
		return fmt.Errorf("the %s cannot be run: %w", what, err)
	}
	err = subprocess.Command{
		Argv: append([]string{program}, argv[1:]...), Name: argv[0], Dir: s.path, Env: s.git.with("PWD=" + s.path).Env,
		Terminal: subprocess.Detached, Combined: s.git.Output,
	}.Run(ctx)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return checkError{what, argv, s.Branch, s.Base, exit.String()}
	}
	return err
}
