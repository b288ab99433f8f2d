package service

import (
	"errors"
	"os"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/install"
)

func TestAUnitKeepsTextAsText(t *testing.T) {
	for text, want := range map[string][2]string{
		"/a b/100%h":   {`ExecStart="/a b/100%%h" "run"`, `Environment="X=/a b/100%%h"`},
		`/$HOME/"a\b`:  {`ExecStart="/bin/sh" "-c" "exec \"$$0\" \"$$@\"" "/$$HOME/\"a\\b" "run"`, `Environment="X=/$HOME/\"a\\b"`},
		"/a\nUser=x":   {`ExecStart="/bin/sh" "-c" "exec \"$$0\" \"$$@\"" "/a\nUser=x" "run"`, `Environment="X=/a\nUser=x"`},
		"/__COMMAND__": {`ExecStart="/__COMMAND__" "run"`, `Environment="X=/__COMMAND__"`},
	} {
		unit := systemd{}.Text(Spec{Argv: []string{text, "run"}, Env: []string{"X=" + text}})
		for _, line := range want {
			if !strings.Contains(unit, "\n"+line+"\n") {
				t.Errorf("no %s in:\n%s", line, unit)
			}
		}
	}
}

// The stand-ins keep what a manager would in ~/running, and list the calls that change anything.
const (
	systemctlStandIn = `#!/bin/sh
case $2 in
show) exit 0 ;;
is-active) test -e ~/running; exit ;;
start | restart) : >~/running ;;
stop) /bin/rm ~/running ;;
esac
printf '%s ' "$2" >>~/calls
`
	launchctlStandIn = `#!/bin/sh
case $1:$2 in
print:*/local.reconciler) test -e ~/running && echo 'state = running'; exit ;;
print:*) exit 0 ;;
bootstrap:*) test ! -e ~/running && test -f "$3" && : >~/running || exit 5 ;;
bootout:*) /bin/rm ~/running ;;
esac
printf '%s ' "$1" >>~/calls
`
)

func managed(t *testing.T, system string) (*fixture.Home, Service) {
	home := fixture.NewHome(t)
	home.Write("bin/systemctl", systemctlStandIn)
	home.Write("bin/launchctl", launchctlStandIn)
	t.Setenv("PATH", home.Path("bin"))
	svc, err := For(system, home.Env)
	fixture.Must(t, err)
	return home, svc
}

func TestInstallRestartsOnlyWhatHasChanged(t *testing.T) {
	for system, want := range map[string][4]string{
		"linux":  {"enable daemon-reload restart", "enable daemon-reload start", "enable daemon-reload restart", "disable stop reset-failed daemon-reload"},
		"darwin": {"enable bootstrap", "", "bootout enable bootstrap", "bootout"},
	} {
		home, svc := managed(t, system)
		for step, program := range []string{"/old", "/old", "/new", ""} {
			home.Write("calls", "")
			var err error
			if program == "" {
				_, err = svc.Uninstall(t.Context())
			} else {
				err = svc.Install(t.Context(), Spec{Argv: []string{program}}, false)
			}
			calls, there := strings.TrimSpace(home.Read("calls")), program != ""
			switch {
			case err != nil:
				t.Errorf("%s, step %d: calls %q, error %v; want no error", system, step, calls, err)
			case calls != want[step]:
				t.Errorf("%s, step %d: calls %q, error %v; want the calls %q", system, step, calls, err, want[step])
			case svc.Installed() != there:
				t.Errorf("%s, step %d: calls %q, error %v; want installed to be %v", system, step, calls, err, there)
			case svc.Active(t.Context()) != there:
				t.Errorf("%s, step %d: calls %q, error %v; want active to be %v", system, step, calls, err, there)
			}
		}
	}
}

func TestAUnitThatTheUserWroteIsLeftAlone(t *testing.T) {
	home, svc := managed(t, "linux")
	home.Write(svc.Path(), "[Service]\n")
	installErr := svc.Install(t.Context(), Spec{Argv: []string{"/new"}}, true)
	_, uninstallErr := svc.Uninstall(t.Context())
	switch _, err := os.Stat(home.Path("calls")); {
	case err == nil:
		t.Errorf("the service manager was called, want no call; install: %v; uninstall: %v", installErr, uninstallErr)
	case home.Read(svc.Path()) != "[Service]\n":
		t.Errorf("got the unit %q, want the user's own unchanged", home.Read(svc.Path()))
	case !errors.Is(installErr, install.ErrNotOurs):
		t.Errorf("install: got %v, want %v", installErr, install.ErrNotOurs)
	case !errors.Is(uninstallErr, install.ErrNotOurs):
		t.Errorf("uninstall: got %v, want %v", uninstallErr, install.ErrNotOurs)
	}
}

func TestATemporaryBuildIsNoService(t *testing.T) {
	if _, err := NewSpec(fixture.NewHome(t).Config(), "", install.Program{Path: "/tmp/x", Transient: true}); err == nil {
		t.Error("no error")
	}
}
