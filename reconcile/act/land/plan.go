package land

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"reconciler/reconcile/system/worktree"
)

// Landing is one commit of a branch on its way into the base.
type Landing struct {
	// Git needs no Dir.
	Git      Git
	Resolver *worktree.Resolver
	Repo     worktree.Repository
	// Worktree is the branch's own, which may have been removed.
	Worktree     string
	Branch, Base string
	// Commit is the branch's tip. Plan sets it, and Run lands no other.
	Commit       string
	Squash       bool
	Setup, Check []string

	// shownBase is the base's tip that Plan listed the commits against.
	shownBase string
}

// Plan is what a landing would do with the base as it is now.
type Plan struct {
	// Commits are those that the base lacks, the newest first, each as a short id and a subject.
	Commits []string
	// Landed means that the base has the commit, or a squash of it.
	Landed bool
	// Checkout is where the base is checked out, or "".
	Checkout string

	baseTip string
}

func (l *Landing) git() Git { return l.Git.in(cmp.Or(l.Repo.Main, l.Repo.CommonDir)) }

// Plan changes nothing. With an error that is a refusal, it still returns what it has found.
func (l *Landing) Plan(ctx context.Context) (plan Plan, err error) {
	l.Commit, err = l.git().tip(ctx, l.Branch)
	if err != nil {
		return plan, err
	}
	plan, err = l.compare(ctx)
	l.shownBase = plan.baseTip
	// The files of a run that is under way, or was killed, would pass for the owner's edits.
	if err != nil || plan.Landed || l.isMoving() {
		return plan, err
	}
	plan.Checkout, err = l.baseCheckout(ctx)
	if err != nil {
		return plan, err
	}
	return plan, l.tryMerge(ctx, plan)
}

func (l *Landing) compare(ctx context.Context) (plan Plan, err error) {
	git := l.git()
	plan.baseTip, err = git.tip(ctx, l.Base)
	if err != nil {
		return plan, err
	}
	commits, err := git.read(ctx, "rev-list", "--no-commit-header", "--format=%h %s", plan.baseTip+".."+l.Commit, "--")
	if err != nil || commits == "" {
		plan.Landed = err == nil
		return plan, err
	}
	plan.Commits = strings.Split(commits, "\n")
	squash, err := git.read(ctx, "rev-list", "--max-count=1", "--fixed-strings", "--grep="+squashTrailer+l.Commit, l.Commit+".."+plan.baseTip, "--")
	plan.Landed = squash != ""
	return plan, err
}

// tryMerge finds conflicts, and what is in the way, without a checkout. Its objects go to a temporary folder.
func (l *Landing) tryMerge(ctx context.Context, plan Plan) error {
	if l.mergeOptions(ctx) != "" { // only git merge knows what they do
		return nil
	}
	objects, err := os.MkdirTemp("", "reconciler-land-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(objects)
	git := l.git().with("GIT_OBJECT_DIRECTORY="+objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+quotePath(l.Repo.CommonDir+"/objects"))
	// The attributes that name merge drivers are read from the files of a checkout.
	trial := git.in(cmp.Or(plan.Checkout, git.Dir))
	fields, err := trial.list(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", plan.baseTip, l.Commit)
	switch {
	case saidNo(err) && plan.Checkout == "": // these were not the base's attributes
		return nil
	case saidNo(err) && len(fields) > 1:
		return conflictError{l.Branch, l.Base, slices.Compact(fields[1:])}
	case err != nil || plan.Checkout == "":
		return err
	}
	return l.checkNothingInTheWay(ctx, trial, plan.baseTip, fields[0])
}

// quotePath keeps a colon in a path from splitting git's list of folders.
func quotePath(path string) string {
	if strings.Contains(path, ":") {
		return strconv.Quote(path)
	}
	return path
}

func (l *Landing) mergeOptions(ctx context.Context) string {
	options, _ := l.git().read(ctx, "config", "--get", fmt.Sprintf("branch.%s.mergeoptions", l.Base)) // it fails if there are none
	return options
}
