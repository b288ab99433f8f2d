package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reconciler/cmd/reconciler/internal/doctor"
	"reconciler/hack/fixture"
	"reconciler/install"
	"reconciler/reconcile/agent"
)

// realAider says whether it is wrapped, then shows its arguments and its input.
const realAider = `#!/bin/sh
if [ "${RECONCILER_AIDER_PID-}" = "$PPID" ]; then echo wrapped; else echo bare; fi
[ "${1-}" != nest ] || aider inner
for argument; do printf '[%s]' "$argument"; done
cat
exit 7
`

// wrapped is a home with an awkward name, in which aider has a wrapper that calls ~/link.
type wrapped struct {
	*fixture.Home
	script string
}

func newWrapped(t *testing.T, shell string) wrapped {
	home := fixture.NewHome(t)
	home.Dir = home.Path(`it's a "$HOME" __TOOL__`)
	home.Env = append(home.Env, "HOME="+home.Dir)
	w := wrapped{home, filepath.Join(install.WrapperDir(home.Env), "aider")}
	w.setPath(filepath.Dir(w.script), "real")
	w.Write("real/aider", realAider)
	w.Configure("wrappers = true")
	fixture.Must(t, os.Symlink(fixture.Binary(t), w.Path("link")))
	if result := fixture.Finish(t, w.Command(w.Path("link"), "once")); result.Code != 0 {
		t.Fatalf("%+v", result)
	}
	w.Write(w.script, strings.Replace(w.Read(w.script), "#!/bin/sh", "#!"+shell, 1))
	return w
}

func (w wrapped) setPath(dirs ...string) {
	for i := range dirs {
		dirs[i] = w.Path(dirs[i])
	}
	w.Env = append(w.Env, "PATH="+strings.Join(dirs, ":")+":/usr/bin:/bin")
}

func (w wrapped) aider(args ...string) fixture.Result {
	cmd := w.Command("/usr/bin/env", append([]string{"aider"}, args...)...)
	cmd.Stdin = strings.NewReader("input")
	return fixture.Finish(w.T, cmd)
}

func (w wrapped) replaceBinary(content string) {
	fixture.Must(w.T, os.Remove(w.Path("link")))
	fixture.Must(w.T, os.Chmod(w.Write("link", content), 0o755))
}

// shim is another tool's wrapper. Like ours, it starts the first aider on PATH that is not itself.
func (w wrapped) shim(start string) {
	w.Write("shim/aider", `#!/bin/sh
IFS=:; for dir in $PATH; do [ "$dir/aider" != "$0" ] && [ -x "$dir/aider" ] && break; done
`+start+"\n")
	w.setPath(filepath.Dir(w.script), "shim", "real")
}

func inEachShell(t *testing.T, test func(t *testing.T, shell string)) {
	for _, name := range []string{"dash", "bash"} {
		t.Run(name, func(t *testing.T) {
			test(t, fixture.Installed(t, name))
		})
	}
}

func TestAWrapperScriptStartsTheRealAgentOnce(t *testing.T) {
	otherName := func(place func(from, to string) error) func(wrapped) {
		return func(w wrapped) {
			fixture.Must(w.T, os.Mkdir(w.Path("other"), 0o755))
			fixture.Must(w.T, place(w.script, w.Path("other/aider")))
			w.setPath("other", filepath.Dir(w.script), "other", "real")
		}
	}
	inEachShell(t, func(t *testing.T, shell string) {
		for _, c := range []struct {
			name    string
			prepare func(wrapped)
			want    string
		}{
			{"as installed", func(wrapped) {}, "wrapped\n"},
			{"twice on PATH", func(w wrapped) { w.setPath(filepath.Dir(w.script), filepath.Dir(w.script)+"/.", "real") }, "wrapped\n"},
			{"a link to it", otherName(os.Symlink), "wrapped\n"},
			{"a hard link to it", otherName(os.Link), "wrapped\n"},
			{"a stale copy", func(w wrapped) {
				w.Write("other/aider", w.Read(w.script))
				w.setPath(filepath.Dir(w.script), "other", "real")
			}, "wrapped\n"},
			{"a shim that execs back", func(w wrapped) { w.shim(`echo shim; exec "$dir/aider" "$@"`) }, "shim\nwrapped\n"},
			{"a shim that forks back", func(w wrapped) { w.shim(`"$dir/aider" "$@"; exit`) }, "bare\n"},
			{"a folder of that name", func(w wrapped) {
				w.Write("other/aider/file", "")
				w.setPath(filepath.Dir(w.script), "other", "real")
			}, "wrapped\n"},

			{"disabled", func(w wrapped) { w.Env = append(w.Env, "RECONCILER_AIDER_HOOKS_DISABLED=1") }, "bare\n"},
			{"wrappers off", func(w wrapped) { w.Configure("wrappers = false") }, "bare\n"},
			{"the tool off", func(w wrapped) { w.Configure("wrappers = true\naider-hooks = false") }, "bare\n"},
			{"a broken config", func(w wrapped) { w.Configure("= =") }, "bare\n"},
			{"no state folder", func(w wrapped) {
				fixture.Must(w.T, os.RemoveAll(w.Env.StateDir()))
				w.Write(w.Env.StateDir(), "a file")
			}, "bare\n"},
			{"no binary", func(w wrapped) { fixture.Must(w.T, os.Remove(w.Path("link"))) }, "bare\n"},
			{"an empty binary", func(w wrapped) { w.replaceBinary("") }, "bare\n"},
			{"a foreign binary", func(w wrapped) { w.replaceBinary("\x7fELF\x00\x00\x00\x00\n") }, "bare\n"},
		} {
			t.Run(c.name, func(t *testing.T) {
				w := newWrapped(t, shell)
				c.prepare(w)
				got := w.aider("", "a  b", "*", "$x", "--", "--help")
				switch {
				case got.Code != 7:
					t.Errorf("got %+v, want the agent's exit code, 7", got)
				case got.Stdout != c.want+"[][a  b][*][$x][--][--help]input":
					t.Errorf("got %+v, want %q and then the arguments and the input unchanged", got, c.want)
				case got.Stderr != "" && c.name != "a foreign binary":
					t.Errorf("got %+v, want nothing on standard error", got)
				}
			})
		}
	})
}

func TestAWrapperScriptByItsArguments(t *testing.T) {
	inEachShell(t, func(t *testing.T, shell string) {
		w := newWrapped(t, shell)
		for args, want := range map[string]string{
			"":                   "wrapped\ninput",
			"--version":          "bare\n[--version]input",
			"--model m --update": "bare\n[--model][m][--update]input",
		} {
			if got := w.aider(strings.Fields(args)...); got.Stdout != want {
				t.Errorf("%q: %+v", args, got)
			}
		}
		w.Write("second/aider", "#!/bin/sh\necho the wrong one\n")
		w.setPath(filepath.Dir(w.script), "real", "second")
		if got := w.aider("nest"); !strings.HasSuffix(got.Stdout, "[inner]input[nest]") {
			t.Errorf("nested: %+v", got)
		}
		w.Write("real/aider", "#!/bin/sh\n[ $# = 1 ] || exec aider again\necho restarted\n")
		w.setPath(filepath.Dir(w.script), "real")
		if got := w.aider(); got.Stdout != "restarted\n" {
			t.Errorf("restarting itself: %+v", got)
		}
	})
}

func TestAWrapperScriptWithNoRealAgentExits127(t *testing.T) {
	inEachShell(t, func(t *testing.T, shell string) {
		w := newWrapped(t, shell)
		fixture.Must(t, os.Remove(w.Path("real/aider")))
		for _, start := range []string{"", `exec "$dir/aider"`, `"$dir/aider"; exit`} {
			if start != "" {
				w.shim(start)
			}
			switch got := w.aider(); {
			case got.Code != 127:
				t.Errorf("shim %q: got %+v, want exit 127", start, got)
			case got.Stdout != "":
				t.Errorf("shim %q: got %+v, want nothing on standard output", start, got)
			case !strings.HasPrefix(got.Stderr, "aider: not found on PATH"):
				t.Errorf("shim %q: got %+v, want an error that aider is not on PATH", start, got)
			}
		}
	})
}

func TestAnAgentStartedByItsWrapperScriptIsOneRow(t *testing.T) {
	w := newWrapped(t, "/bin/sh")
	run := launchWrapped(w.Home, ".", w.script)
	switch got := whenWrapped(w.Home); {
	case got.Tool != "aider":
		t.Errorf("got %+v, want the tool aider", got)
	case got.State != agent.Unknown:
		t.Errorf("got %+v, want the state unknown", got)
	case got.Source != "wrapper":
		t.Errorf("got %+v, want the source wrapper", got)
	}
	if code := run.finish(); code != 7 {
		t.Errorf("exit %d", code)
	}
}

func TestWrappersConverge(t *testing.T) {
	home := fixture.NewHome(t)
	dir := install.WrapperDir(home.Env)
	scripts := func() (names []string) {
		for _, use := range install.WrapperUses(home.Env) {
			names = append(names, use.Command)
		}
		return names
	}
	home.Write(".config/mimocode/config.json", "{}")
	home.Write("bin/aider", realAider)
	home.Configure("wrappers = true\nhooks = false")
	home.OK("once")
	switch got := scripts(); {
	case !slices.Contains(got, "aider"):
		t.Errorf("installed %v, want aider among them", got)
	case !slices.Contains(got, "mimo"):
		t.Errorf("installed %v, want mimo among them", got)
	case slices.Contains(got, "kilo"):
		t.Errorf("installed %v, want no kilo among them", got)
	}
	home.Env = append(home.Env, "PATH=/usr/bin:/bin") // as a service has it
	home.OK("once", "--check")

	users := home.Write(filepath.Join(dir, "goose"), "#!/bin/sh\n")
	home.OK("uninstall")
	if left, _ := filepath.Glob(dir + "/*"); !slices.Equal(left, []string{users}) {
		t.Errorf("after uninstall: %v", left)
	}
}

func TestDoctorSaysWhyAWrapperDoesNotRun(t *testing.T) {
	w := newWrapped(t, "/bin/sh")
	dir := filepath.Dir(w.script)
	for _, c := range []struct {
		path   []string
		status doctor.Status
		detail string
	}{
		{[]string{"real"}, doctor.Warning, "is not on PATH"},
		{[]string{"real", dir}, doctor.Warning, "aider is shadowed by ~/real/aider"},
		{[]string{dir + "/", "real"}, doctor.OK, "aider starts ~/real/aider"},
	} {
		w.setPath(c.path...)
		checks := fixture.Decode[doctor.Report](t, w.Run("doctor", "--json").Stdout).Checks
		got := checks[slices.IndexFunc(checks, func(c doctor.Check) bool { return c.Name == "wrappers" })]
		const line = `export PATH="$HOME/.local/share/reconciler/bin:$PATH"`
		switch {
		case got.Status != c.status:
			t.Errorf("%v: got %+v, want the status %v", c.path, got, c.status)
		case !strings.Contains(got.Detail, c.detail):
			t.Errorf("%v: got %+v, want the detail %q", c.path, got, c.detail)
		case !strings.Contains(got.Detail+got.Fix, line):
			t.Errorf("%v: got %+v, want the line %q", c.path, got, line)
		}
	}
}
