package land

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/reconcile/act/launch"
	"reconciler/reconcile/system/subprocess"
)

// Git runs git as its owner would: with their variables and hooks, and for as long as those take.
type Git struct {
	Dir string
	Env config.Env
	// Output gets what hooks and checks print. It must not be nil.
	Output io.Writer
	// OnTerminal lets a commit ask for a passphrase.
	OnTerminal bool

	settings []string
}

func (g Git) in(dir string) Git {
	g.Dir = dir
	return g
}

func (g Git) with(variables ...string) Git {
	g.Env = slices.Concat(g.Env, variables)
	return g
}

func (g Git) configured(name, value string) Git {
	g.settings = slices.Concat(g.settings, []string{"-c", name + "=" + value})
	return g
}

func (g Git) command(args []string) subprocess.Command {
	program, err := launch.LookPath(g.Env, "git")
	if err != nil {
		program = "git" // starting it gives the error
	}
	return subprocess.Command{
		Argv: slices.Concat([]string{program, "-C", g.Dir, "-c", "core.fsmonitor=false", "-c", "maintenance.auto=false"}, g.settings, args),
		Name: "git " + args[0], Env: g.with("GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=:").Env, Terminal: subprocess.Detached,
	}
}

// read returns git's output without its last newline.
func (g Git) read(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, "", args...)
}

func (g Git) feed(ctx context.Context, stdin string, args ...string) (string, error) {
	command := g.command(args)
	command.Stdin = stdin
	out, err := command.Output(ctx)
	return strings.TrimSuffix(out, "\n"), err
}

// list returns the records of a command that was given -z.
func (g Git) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.read(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// onPaths runs a command that takes paths, which are not patterns. With none it does nothing.
func (g Git) onPaths(ctx context.Context, paths []string, args ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args = slices.Concat(args, []string{"--pathspec-from-file=-", "--pathspec-file-nul"})
	_, err := g.with("GIT_LITERAL_PATHSPECS=1").feed(ctx, strings.Join(paths, "\x00"), args...)
	return err
}

// commit runs a command that makes a commit, and so may run hooks and sign.
func (g Git) commit(ctx context.Context, args ...string) error {
	command := g.command(args)
	command.Combined = g.Output
	if g.OnTerminal {
		command.Terminal = subprocess.Foreground
	}
	return command.Run(ctx)
}

// tip returns the commit of a local branch.
func (g Git) tip(ctx context.Context, branch string) (string, error) {
	id, err := g.read(ctx, "rev-parse", "--verify", "--quiet", heads+branch)
	if saidNo(err) {
		return "", fmt.Errorf("there is no local branch %s", branch)
	}
	return id, err
}

func (g Git) contains(ctx context.Context, tip, commit string) (bool, error) {
	_, err := g.read(ctx, "merge-base", "--is-ancestor", commit, tip)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// path returns where git keeps something, such as "hooks".
func (g Git) path(ctx context.Context, name string) (string, error) {
	return g.read(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
}

// changes returns git's letter, such as A or D, for each path that differs between two trees.
func (g Git) changes(ctx context.Context, from, to string) (map[string]string, error) {
	fields, err := g.list(ctx, "diff-tree", "-r", "-z", "--no-renames", "--name-status", from, to)
	letters := map[string]string{}
	for i := 0; i+1 < len(fields); i += 2 {
		letters[fields[i+1]] = fields[i]
	}
	return letters, err
}

const heads = "refs/heads/"

// saidNo reports whether git exited with 1, which several commands use for an answer.
func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}
