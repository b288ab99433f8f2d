package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/godbus/dbus/v5"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// keepAlerts appends each event to ~/alerts.
const keepAlerts = `hooks = false
[notify]
desktop = false
min_turn_secs = 0
command = ["sh", "-c", "cat >>~/alerts"]
`

// awaitAlerts waits for as many alerts as are wanted. One too many shows, since they keep their order.
func awaitAlerts(t *testing.T, home *fixture.Home, want ...string) {
	t.Helper()
	var text []byte
	fixture.Eventually(t, fmt.Sprint("the alerts are ", want), func() bool {
		text, _ = os.ReadFile(home.Path("alerts"))
		return strings.Count(string(text), "\n") >= len(want)
	})
	var got []string
	for line := range strings.Lines(string(text)) {
		event := fixture.Decode[agent.Transition](t, line)
		got = append(got, fmt.Sprintf("%s %s %s%s", event.Tool, event.Worktree.Repo, event.WaitingFor, event.LastTurn))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestTheCommandGetsOneEventForEachAlertAndNoneOnARestart(t *testing.T) {
	home := daemonHome(t, keepAlerts)
	session := home.StartClaude("app")
	d := home.StartDaemon()
	become := func(status, waitingFor, state string) {
		session.SetStatus(status, waitingFor)
		d.Await("transition", "to="+state)
	}
	become("busy", "", "working")
	become("waiting", "permission prompt", "needs_input")
	awaitAlerts(t, home, "claude acme/app permission")

	awaitStoredAlerts(home, `"sent":true`)
	d.Stop(syscall.SIGKILL)
	d = home.StartDaemon()
	d.Await("transition", "to=needs_input")
	d.Signal(syscall.SIGHUP)
	d.Await("config reloaded")
	become("busy", "", "working")
	session.Event("Stop", nil)
	become("idle", "", "idle")
	become("waiting", "dialog open", "needs_input")
	become("idle", "", "idle")
	become("waiting", "input needed", "needs_input")
	awaitAlerts(t, home, "claude acme/app permission", "claude acme/app completed", "claude acme/app question")
}

func TestKindsOfAlertAreMutedSeparately(t *testing.T) {
	home := daemonHome(t, keepAlerts+`on = ["failed"]`)
	session := home.StartClaude("app")
	d := home.StartDaemon()
	session.SetStatus("waiting", "permission prompt")
	d.Await("transition", "to=needs_input")
	session.Event("StopFailure", nil)
	session.SetStatus("idle", "")
	awaitAlerts(t, home, "claude acme/app failed")
}

func TestACommandThatHangsDelaysNoPassAndNoStop(t *testing.T) {
	home := daemonHome(t, "[notify]\ndesktop = false\ntimeout_secs = 3600\ncommand = [\"sh\", \"-c\", \"cat >>~/alerts; sleep 3600\"]")
	d := home.StartDaemon()
	home.OK("declare", "--id", "a", "--worktree", "app", "--state", "needs_input")
	awaitAlerts(t, home, "declared acme/app ")
	home.OK("declare", "--id", "a", "--state", "working")
	d.Await("transition", "to=working")
	if code := d.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("got exit %d, want 0", code)
	}
}

func TestATestAlertGoesThroughEachTarget(t *testing.T) {
	fixture.Slow(t)
	home := daemonHome(t, keepAlerts)
	home.OK("doctor", "--test-alert")
	awaitAlerts(t, home, "reconciler test/alert permission")
	for settings, want := range map[string]string{
		"":                     "nowhere to send it",
		`command = ["absent"]`: "not found",
		`command = ["sleep", "3600"]` + "\ntimeout_secs = 1":      "no end within 1s",
		`command = ["sh", "-c", "echo $0 >&2; exit 1", "$HOME;"]`: "exit status 1: $HOME;",
	} {
		configureDaemon(home, "[notify]\ndesktop = false\n"+settings)
		switch result := home.Run("doctor", "--test-alert"); {
		case result.Code != 1:
			t.Errorf("%s: got %+v, want exit 1", settings, result)
		case !strings.Contains(result.Stdout, want):
			t.Errorf("%s: got %+v, want %q in the output", settings, result, want)
		}
	}
}

func TestTheManualsAlertCommandPostsAnAlert(t *testing.T) {
	home := daemonHome(t, "")
	home.Need(t, "curl")
	posted := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posted <- r.Method + " " + r.URL.Path + " " + string(body)
	}))
	defer server.Close()
	command := recipe(t, "alerts.md", "Your own command")[0]
	configureDaemon(home, strings.Replace(command, "https://example.com", server.URL, 1)+"desktop = false")
	home.OK("doctor", "--test-alert")
	fixture.WantIn(t, <-posted, `POST /agents {"version":1,`)
}

// noticeServer is a notification server that lists what it is asked to do.
type noticeServer struct {
	mu    sync.Mutex
	calls []string
}

func (s *noticeServer) note(format string, args ...any) uint32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, fmt.Sprintf(format, args...))
	return uint32(len(s.calls))
}

func (*noticeServer) GetCapabilities() ([]string, *dbus.Error) {
	return []string{"body", "body-markup"}, nil
}

//nolint:unparam // godbus exports only methods that return an error
func (s *noticeServer) Notify(_ string, _ uint32, _, title, body string, _ []string, _ map[string]dbus.Variant, expiry int32) (uint32, *dbus.Error) {
	return s.note("%s / %s / %d", title, body, expiry), nil
}

//nolint:unparam // godbus exports only methods that return an error
func (s *noticeServer) CloseNotification(id uint32) *dbus.Error {
	s.note("close %d", id)
	return nil
}

func (s *noticeServer) await(t *testing.T, n int, want string) {
	t.Helper()
	var calls []string
	fixture.Eventually(t, "the server gets "+want, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		calls = slices.Clone(s.calls)
		return len(calls) >= n
	})
	if calls[n-1] != want {
		t.Fatalf("got %q, want call %d to be %q", calls, n, want)
	}
}

// privateBus starts a session bus that can start no program, and returns a connection to it.
func privateBus(t *testing.T, home *fixture.Home) *dbus.Conn {
	if runtime.GOOS != "linux" {
		t.Skip("D-Bus is used only on Linux")
	}
	bus := home.Command(home.Need(t, "dbus-daemon"), "--nofork", "--print-address", "--config-file", home.Write("bus.conf",
		`<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen><policy context="default">`+
			`<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`))
	output, err := bus.StdoutPipe()
	fixture.Must(t, err)
	fixture.Must(t, bus.Start())
	t.Cleanup(func() {
		_ = bus.Process.Signal(syscall.SIGTERM)
		_ = bus.Wait()
	})
	address, err := bufio.NewReader(output).ReadString('\n')
	fixture.Must(t, err)
	home.Env = append(home.Env, "DBUS_SESSION_BUS_ADDRESS="+strings.TrimSpace(address))
	conn, err := dbus.Connect(strings.TrimSpace(address), dbus.WithContext(t.Context()))
	fixture.Must(t, err)
	return conn
}

func TestADesktopNoticeIsTextAndIsWithdrawnOnceAnswered(t *testing.T) {
	home := daemonHome(t, "hooks = false\n[notify]\nmin_turn_secs = 0")
	conn := privateBus(t, home)
	switch result := home.Run("doctor", "--test-alert"); {
	case result.Code != 1:
		t.Errorf("with no server: got %+v, want exit 1", result)
	case !strings.Contains(result.Stdout, "no notification server"):
		t.Errorf("with no server: got %+v, want the output to say that there is no notification server", result)
	}
	server := new(noticeServer)
	fixture.Must(t, conn.Export(server, "/org/freedesktop/Notifications", "org.freedesktop.Notifications"))
	_, err := conn.RequestName("org.freedesktop.Notifications", 0)
	fixture.Must(t, err)
	home.OK("doctor", "--test-alert")
	server.await(t, 1, "reconciler / This is a test alert. / -1")

	const place = "acme/app (&lt;b&gt;é&amp;x)"
	session := home.StartClaude(home.Worktree("app", "tree", "<b>é&x"))
	d := home.StartDaemon()
	session.SetStatus("waiting", "permission prompt")
	server.await(t, 2, "<b>é&x (claude) needs permission / "+place+" / 0")
	session.SetStatus("busy", "")
	server.await(t, 3, "close 2")
	session.Event("Stop", nil)
	session.SetStatus("idle", "")
	server.await(t, 4, "<b>é&x (claude) finished / "+place+" / -1")
	session.SetStatus("waiting", "input needed")
	server.await(t, 5, "<b>é&x (claude) has a question / "+place+" / 0")
	d.Stop(syscall.SIGTERM)
	server.await(t, 6, "close 5")
	home.StartDaemon()
	server.await(t, 7, "<b>é&x (claude) has a question / "+place+" / 0")
	session.SetStatus("busy", "")
	server.await(t, 8, "close 7")
}
