package install

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"reconciler/config"
	"reconciler/install/edit"
	"reconciler/reconcile"
	"reconciler/reconcile/system/fileio"
)

// What a change does to its file.
const (
	Create = "create"
	Update = "update"
	Remove = "remove"
)

var errGitBusy = errors.New("git is in the middle of something")

// Change is one file that differs from its desired state.
type Change struct {
	Tool, Path string
	// Before and After are the file's contents. Nil is no file.
	Before, After []byte
	// Err says why the file was, or would be, left unchanged, and Fix what to do about that.
	Err error
	Fix string

	target  target
	stamp   fileio.Stamp
	memo    edit.Memo
	shifted []string
	done    bool
}

// Action returns Create, Update or Remove.
func (c *Change) Action() string {
	switch {
	case c.Before == nil && c.stamp == fileio.Stamp{}:
		return Create
	case c.After == nil && !c.target.wanted && (c.Err == nil || c.target.owned):
		return Remove
	}
	return Update
}

// Installs reports whether the change puts something of ours in place, rather than takes it away.
func (c *Change) Installs() bool { return c.target.wanted }

// Owned reports whether the whole file is ours.
func (c *Change) Owned() bool { return c.target.owned }

func (c *Change) failed() bool { return c.Err != nil }

func (c *Change) action() reconcile.Action {
	action := reconcile.Action{Tool: c.Tool, Path: c.Path, Action: c.Action()}
	if c.Err != nil {
		action.Error = c.Err.Error()
	}
	return action
}

// changeError wraps a cause with a message for the user.
type changeError struct {
	message string
	cause   error
}

func (r changeError) Error() string { return r.message }
func (r changeError) Unwrap() error { return r.cause }

// fail records why the change cannot be made, unless cause is nil.
func (c *Change) fail(env config.Env, cause error) {
	if cause == nil {
		return
	}
	place, reason := env.Abbreviate(c.Path), cause.Error()
	if syntax, ok := errors.AsType[*edit.Error](cause); ok {
		reason = syntax.Cause
		for _, n := range []int{syntax.Line, syntax.Column} {
			if n > 0 {
				place += fmt.Sprint(":", n)
			}
		}
	} else if failed, ok := errors.AsType[*fs.PathError](cause); ok {
		reason = failed.Err.Error() // its path may be a temporary file's
	} else {
		reason = strings.TrimPrefix(strings.TrimPrefix(reason, "writing "), c.Path+": ")
	}
	c.Err, c.Fix = changeError{place + ": " + reason + "; left unchanged", cause}, c.fix(cause)
}

func (c *Change) fix(cause error) string {
	switch {
	case errors.Is(cause, ErrNotOurs):
		return "move that file away, then run `reconciler once`"
	case errors.Is(cause, errGitBusy):
		return "finish or abort it, then run `reconciler once`"
	case errors.Is(cause, fileio.ErrChanged):
		return "run `reconciler once` when the other program has finished"
	case errors.Is(cause, edit.ErrNotStrict):
		return "take that out of the file: the tool too ignores the whole file until then"
	case errors.Is(cause, edit.ErrSyntax):
		return "correct the file, which the tool cannot read either"
	case errors.Is(cause, fileio.ErrReadOnly), errors.Is(cause, fileio.ErrHardLinked), errors.As(cause, new(*edit.Error)):
		return c.manualFix()
	}
	return "remove the cause, then run `reconciler once`"
}

func (c *Change) manualFix() string {
	switch {
	case c.target.owned:
		return "make it and its folder writable, then run `reconciler once`"
	case !c.target.wanted:
		return "remove the entries that name reconciler by hand"
	}
	snippet, err := c.target.snippet()
	if err != nil {
		return err.Error()
	}
	return "put this in it by hand, or in whatever generates it:\n" + strings.TrimSpace(string(snippet.Content))
}
