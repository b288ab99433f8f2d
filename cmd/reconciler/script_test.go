package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"reconciler/hack/fixture"
)

// TestScripts runs the stories in testdata/script. Each starts in a home of its own, $WORK, with
// the real binary in ~/bin. Beside testscript's commands there are:
//
//	exits CODE PROGRAM...  like exec, and requires that exit code
//	remember               notes how the home is now
//	untouched              requires that nothing has been written since
//	restored               requires that all is as it was, our own config and state apart
//
// The stories of the manual also use example, paste, scene, agent, claude, started and until: see
// script_examples_test.go.
func TestScripts(t *testing.T) {
	binary := fixture.Binary(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := fixture.HomeAt(scriptT{t, env.T().Fatal, env.Defer}, env.WorkDir)
			env.Vars = append(append(env.Vars, home.Env...), "TMPDIR="+t.TempDir(), "TMUX_TMPDIR="+t.TempDir())
			env.Values[storyKey{}] = &story{home: home}
			return errors.Join(os.MkdirAll(home.Path("bin"), 0o755), os.Symlink(binary, home.Path("bin/reconciler")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":     exits,
			"example":   example,
			"paste":     paste,
			"scene":     scene,
			"agent":     standIn,
			"until":     until,
			"claude":    installClaude,
			"started":   noteStarted,
			"remember":  storyCommand(func(s *story) string { s.tree, s.stamps = s.home.Tree(), s.home.Stamps(); return "" }),
			"untouched": storyCommand(func(s *story) string { return cmp.Diff(s.stamps, s.home.Stamps()) }),
			"restored":  storyCommand(func(s *story) string { return cmp.Diff(s.tree, s.home.Tree()) }),
		},
	})
}

type storyKey struct{}

type story struct {
	home         *fixture.Home
	tree, stamps map[string]string
	agents       map[string]*fixture.Claude
}

// scriptT has a fixture's failure end one script.
type scriptT struct {
	*testing.T
	fatal func(...any)
	later func(func())
}

// Cleanup runs f at the end of the script, while its home still exists.
func (s scriptT) Cleanup(f func()) { s.later(f) }

func (s scriptT) Fatalf(format string, args ...any) { s.fatal(fmt.Sprintf(format, args...)) }

func storyCommand(difference func(*story) string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, _ []string) {
		if diff := difference(storyOf(ts)); (diff != "") != negated {
			ts.Fatalf("the home, as remembered (-) and now (+):\n%s", diff)
		}
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ran := errors.AsType[*exec.ExitError](err)
		if !ran {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
