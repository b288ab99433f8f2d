package land

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"reconciler/reconcile/system/statedir"
)

// maxRounds bounds how often the merge and the check are repeated for a base that keeps moving.
const maxRounds = 3

var errBaseMoved = errors.New("the base has moved")

// Run lands the commit, and returns the base's new tip, or "" if the base had it already. It tells step
// what it is doing. ready is asked before the merge and again before the base moves, and may refuse.
func (l *Landing) Run(ctx context.Context, step func(string), ready func(context.Context) error) (tip string, err error) {
	lock, err := statedir.Lock(ctx, l.lockPath(), 0)
	if errors.Is(err, statedir.ErrLocked) {
		step("Waiting for another land in this repository")
		lock, err = statedir.Lock(ctx, l.lockPath(), 24*time.Hour)
	}
	if err != nil {
		return "", err
	}
	defer unlock(lock)
	if err := l.cleanUp(ctx); err != nil {
		return "", fmt.Errorf("cleaning up after an earlier land: %w", err)
	}
	for range maxRounds {
		tip, err = l.round(ctx, step, ready)
		cleanErr := l.cleanUp(context.WithoutCancel(ctx))
		if cleanErr != nil || !errors.Is(err, errBaseMoved) {
			return tip, errors.Join(err, cleanErr)
		}
		step(l.Base + " has moved, so the merge is made again")
	}
	return "", fmt.Errorf("%s moved during each of %d checks; try again when it is quiet", l.Base, maxRounds)
}

// CleanUp removes what a killed run has left. It does nothing while another run is under way.
func (l *Landing) CleanUp(ctx context.Context) error {
	if !exists(l.recordPath()) && !exists(l.lockPath()) {
		return nil
	}
	lock, err := statedir.Lock(ctx, l.lockPath(), 0)
	if errors.Is(err, statedir.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock(lock)
	return l.cleanUp(ctx)
}

func (l *Landing) lockPath() string { return filepath.Join(l.Repo.CommonDir, "reconciler-land.lock") }

func unlock(lock *os.File) { _, _ = os.Remove(lock.Name()), lock.Close() }

func (l *Landing) round(ctx context.Context, step func(string), ready func(context.Context) error) (string, error) {
	plan, err := l.confirm(ctx, ready)
	if err != nil || plan.Landed {
		return "", err
	}
	step(fmt.Sprintf("Merging %s with %s in a scratch worktree", l.Branch, l.Base))
	s, err := l.newScratch(ctx, plan, step)
	if err != nil {
		return "", err
	}
	result, err := s.merge(ctx)
	if err != nil || result == plan.baseTip {
		return "", err
	}
	if err := s.check(ctx); err != nil {
		return "", err
	}
	now, err := l.confirm(ctx, ready)
	if err != nil {
		return "", err
	}
	if now.baseTip != plan.baseTip {
		return "", errBaseMoved
	}
	step(fmt.Sprintf("Moving %s to %.7s", l.Base, result))
	if err := l.moveBase(ctx, s.path, move{l.Base, now.Checkout, plan.baseTip, result}); err != nil {
		return "", err
	}
	return result, nil
}

// confirm checks that the branch is still what was shown, and reads the base afresh.
func (l *Landing) confirm(ctx context.Context, ready func(context.Context) error) (plan Plan, err error) {
	if err := ready(ctx); err != nil {
		return plan, err
	}
	if err := l.CheckUnmoved(ctx); err != nil {
		return plan, err
	}
	plan, err = l.compare(ctx)
	if err != nil || plan.Landed {
		return plan, err
	}
	if err := l.checkAllWereShown(ctx, plan); err != nil {
		return plan, err
	}
	plan.Checkout, err = l.baseCheckout(ctx)
	return plan, err
}

// checkAllWereShown fails if the base has dropped a commit since the plan, as by a reset or an amend,
// that the branch would bring back.
func (l *Landing) checkAllWereShown(ctx context.Context, now Plan) error {
	shown, err := l.git().read(ctx, "rev-list", "--count", l.Commit, "^"+now.baseTip, "^"+l.shownBase, "--")
	if err == nil && shown != strconv.Itoa(len(now.Commits)) {
		return fmt.Errorf("%s has dropped commits that %s would bring back, and the plan did not show them; run it again to see them", l.Base, l.Branch)
	}
	return err
}

// CheckUnmoved fails if the branch is no longer at Commit.
func (l *Landing) CheckUnmoved(ctx context.Context) error {
	tip, err := l.git().tip(ctx, l.Branch)
	if err == nil && tip != l.Commit {
		return fmt.Errorf("%s has moved from %.7s, which was shown, to %.7s", l.Branch, l.Commit, tip)
	}
	return err
}

// moveBase fast-forwards the base. One git does all of it, and goes on if we are killed or interrupted.
func (l *Landing) moveBase(ctx context.Context, scratch string, m move) error {
	action := "land " + l.Branch
	command := l.git().command([]string{"update-ref", "-m", action, heads + m.Base, m.To, m.From})
	isUntouched := func(context.Context) bool { return true }
	if m.Checkout != "" {
		git := l.Git.in(m.Checkout).with("GIT_REFLOG_ACTION="+action).configured("branch."+m.Base+".mergeoptions", "")
		if err := l.checkNothingInTheWay(ctx, git, m.From, m.To); err != nil {
			return err
		}
		isUntouched = watchFiles(ctx, git, m)
		command = git.command([]string{"merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", m.To})
	}
	// With a pipe, git or a hook would die of SIGPIPE once we are gone.
	output, err := os.CreateTemp("", "reconciler-land-")
	if err != nil {
		return err
	}
	defer output.Close()
	if err := errors.Join(os.Remove(output.Name()), ctx.Err()); err != nil {
		return err
	}
	if err := l.write(record{Scratch: scratch, Move: &m}); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	command.Combined = output
	failure := command.Run(ctx)
	_, _ = io.Copy(l.Git.Output, io.NewSectionReader(output, 0, 1<<20))
	// If git refused at the outset, there is nothing to put back, and whatever is there is the owner's.
	exit, failed := errors.AsType[*exec.ExitError](failure)
	if failed && exit.Exited() && isUntouched(ctx) {
		if err := l.write(record{Scratch: scratch}); err != nil {
			return err
		}
	}
	tip, err := l.git().tip(ctx, m.Base)
	if err != nil {
		return err
	}
	moved, err := l.git().contains(ctx, tip, m.To)
	switch {
	case err != nil:
		return err
	case moved && failure == nil:
		return l.write(record{Scratch: scratch})
	case moved:
		return nil
	case tip != m.From:
		return errBaseMoved
	case failure == nil:
		return fmt.Errorf("%s left %s at that very moment, so its new branch got the merge", m.Checkout, m.Base)
	}
	return fmt.Errorf("%s could not be moved: %w", m.Base, failure)
}
