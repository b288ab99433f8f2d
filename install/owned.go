package install

import (
	"bytes"
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"reconciler/install/edit"
	"reconciler/reconcile/system/fileio"
)

const versionMark = "@reconciler-version "

// ErrNotOurs means that a file without our marker stands where one of ours belongs.
var ErrNotOurs = errors.New("is not reconciler's: it has no " + versionMark + "line")

// Owned is a file that is ours as a whole: a plugin, the launcher, a wrapper, a unit.
type Owned struct {
	// Tool is what the file is listed under in a plan.
	Tool string
	Path string
	// Content must carry `@reconciler-version N`.
	Content []byte
	Mode    fs.FileMode
}

// Converged returns what the file should hold, given what it holds; nil is no file. One that is
// missing, older or altered gets Content. A newer one stays as it is. One with no marker is the
// user's, and gives ErrNotOurs.
func (o Owned) Converged(held []byte) ([]byte, error) {
	have, marked := MarkedVersion(held)
	want, _ := MarkedVersion(o.Content)
	switch {
	case held != nil && !marked:
		return nil, ErrNotOurs
	case have > want:
		return held, nil
	}
	return o.Content, nil
}

// MarkedVersion returns the N of a file's `@reconciler-version N`, and whether it has that marker.
func MarkedVersion(content []byte) (int, bool) {
	_, rest, _ := bytes.Cut(content, []byte(versionMark))
	digits := string(rest[:min(len(rest), 9)])
	version, err := strconv.Atoi(strings.TrimSuffix(digits, strings.TrimLeft(digits, "0123456789")))
	return version, err == nil
}

func (o Owned) target() target {
	return target{
		tool: o.Tool, path: o.Path, owned: true, wanted: true, mode: o.Mode, limit: fileio.Large,
		converge: func(held []byte, _ edit.Memo) (edit.Result, error) {
			content, err := o.Converged(held)
			return edit.Result{Content: content}, err
		},
	}
}

// unwanted is the target for a place where a file of ours should no longer be.
func unwanted(tool, path string) target {
	return target{
		tool: tool, path: path, owned: true, limit: fileio.Large,
		converge: func(held []byte, _ edit.Memo) (edit.Result, error) {
			if _, marked := MarkedVersion(held); marked {
				return edit.Result{}, nil
			}
			return edit.Result{Content: held}, nil
		},
	}
}

// Quote makes text one word for sh.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
