package checkouts

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/worktree"
)

// DiffCommand returns the git command that shows all that a checkout has changed, new files
// included, in the user's git pager. Attach it to the terminal, run it, and then call done.
func (r *Reader) DiffCommand(ctx context.Context, path string, agents ...agent.Agent) (cmd *exec.Cmd, done func(), err error) {
	c := r.Checkout(ctx, path, agents...)
	if c.Changes == nil {
		return nil, nil, c.Err
	}
	if len(c.Files) == 0 {
		return nil, nil, ErrNoChanges
	}
	s, err := c.repo.newScratch()
	if err != nil {
		return nil, nil, err
	}
	from, to := c.since(), ""
	err = within(ctx, r.timeout(), &to, func(ctx context.Context, to *string) (err error) {
		*to, err = s.tree(ctx, c, nil)
		return err
	})
	if err == nil && from == "" {
		from, err = s.git(ctx, "mktree")
	}
	if err == nil {
		// With F, which is git's default, less would close a short diff before it is read.
		env := append(s.env(), "LESS="+cmp.Or(os.Getenv("LESS"), "R")+" -+F")
		cmd, err = r.Resolver.GitCommand(worktree.Call{Dir: c.Path, Env: env, Args: []string{"--paginate", "diff", "--stat", "--patch", from, to, "--"}})
	}
	if err != nil {
		s.remove()
		return nil, nil, err
	}
	return cmd, s.remove, nil
}

// ErrNoChanges means that there is no diff to show.
var ErrNoChanges = errors.New("nothing has changed against the base")

// Diff returns the first limit bytes of what DiffCommand shows, without colours, and whether there was more.
func (r *Reader) Diff(ctx context.Context, path string, limit int, agents ...agent.Agent) (text string, cut bool, err error) {
	cmd, done, err := r.DiffCommand(ctx, path, agents...)
	if err != nil {
		return "", false, err
	}
	defer done()
	cmd.Args = slices.Insert(cmd.Args, slices.Index(cmd.Args, "--patch"), "--no-color", "--no-ext-diff", "--no-textconv")
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", false, err
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout())
	defer cancel()
	context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })
	data, err := io.ReadAll(io.LimitReader(output, int64(limit)+1))
	if len(data) > limit {
		cancel()
		_ = cmd.Wait() // it was killed
		return string(data[:limit]), true, nil
	}
	return string(data), false, errors.Join(err, cmd.Wait())
}
