package wrap_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"reconciler/hack/fixture"
)

const patience = 30 * time.Second

// sandbox is a home with the wrapper and the probe on its PATH. In its shells,
// $W is the wrapper, or nothing for a bare run.
type sandbox struct {
	*testing.T
	home, wrapper string
}

func newSandbox(t *testing.T, wrapper string) *sandbox {
	t.Helper()
	self, err := os.Executable()
	fixture.Must(t, err)
	home := t.TempDir()
	for _, role := range []string{"wrapper", "probe"} {
		fixture.Must(t, os.Symlink(self, filepath.Join(home, role)))
	}
	return &sandbox{t, home, wrapper}
}

// bothWays holds a bare run and a wrapped one to the same expectations.
func bothWays(t *testing.T, story func(*sandbox)) {
	t.Helper()
	for name, wrapper := range map[string]string{"bare": "", "wrapped": "wrapper"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(newSandbox(t, wrapper))
		})
	}
}

// command runs in a session of its own, away from the terminal of whoever runs the tests.
func (s *sandbox) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), program, args...)
	cmd.Dir = s.home
	cmd.Env = []string{
		"HOME=" + s.home, "PATH=" + s.home + ":/usr/bin:/bin", "W=" + s.wrapper,
		"TERM=dumb", "PS1=<prompt>", "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR"),
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// sh runs a script to its end.
func (s *sandbox) sh(script string, args ...string) (string, syscall.WaitStatus) {
	s.Helper()
	cmd := s.command("/bin/sh", append([]string{"-c", script, "sh"}, args...)...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		s.Fatal(err)
	}
	return string(out), cmd.ProcessState.Sys().(syscall.WaitStatus)
}

func (s *sandbox) callbacks() string {
	data, _ := os.ReadFile(s.home + "/callbacks")
	return string(data)
}

// dialogue is a running program that a test types at and listens to.
type dialogue struct {
	*sandbox
	cmd   *exec.Cmd
	input *os.File
	mu    sync.Mutex
	heard string
	seen  int // How much of heard earlier expectations have used up.
}

// terminal starts an interactive bash on a new pseudo-terminal.
func (s *sandbox) terminal() *dialogue {
	s.Helper()
	bash := fixture.Installed(s, "bash")
	d := s.onTerminal(s.command(bash, "--norc", "--noprofile", "--noediting", "-i"))
	d.expect("<prompt>")
	return d
}

func (s *sandbox) onTerminal(cmd *exec.Cmd) *dialogue {
	s.Helper()
	tty, err := pty.Start(cmd)
	fixture.Must(s.T, err)
	return s.listen(cmd, tty, tty)
}

// piped starts a script with no terminal.
func (s *sandbox) piped(script string) *dialogue {
	s.Helper()
	stdin, input, err := os.Pipe()
	fixture.Must(s.T, err)
	output, stdout, err := os.Pipe()
	fixture.Must(s.T, err)
	cmd := s.command("/bin/sh", "-c", script)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stdout
	fixture.Must(s.T, cmd.Start())
	fixture.Must(s.T, stdin.Close())
	fixture.Must(s.T, stdout.Close())
	return s.listen(cmd, input, output)
}

func (s *sandbox) listen(cmd *exec.Cmd, input, output *os.File) *dialogue {
	d := &dialogue{sandbox: s, cmd: cmd, input: input}
	go func() {
		_, _ = io.Copy(d, output)
		_, _ = fmt.Fprint(d, "<closed>")
	}()
	s.Cleanup(func() {
		_, _ = input.Close(), output.Close()
		_ = cmd.Wait() // The test's context has killed it.
	})
	return d
}

func (d *dialogue) Write(data []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.heard += string(data)
	return len(data), nil
}

func (d *dialogue) transcript() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.heard
}

func (d *dialogue) press(keys string) {
	d.Helper()
	_, err := d.input.WriteString(keys)
	fixture.Must(d.T, err)
}

func (d *dialogue) until(what string, condition func() bool) {
	d.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.Fatalf("gave up waiting for %s in:\n%s", what, d.transcript())
		}
	}
}

// expect waits for a pattern to follow the last one, and returns the number it captures, if any.
func (d *dialogue) expect(pattern string) (number int) {
	d.Helper()
	re := regexp.MustCompile(pattern)
	d.until(pattern, func() bool {
		rest := d.transcript()[d.seen:]
		match := re.FindStringSubmatchIndex(rest)
		if match == nil {
			return false
		}
		d.seen += match[1]
		if len(match) > 2 {
			number, _ = strconv.Atoi(rest[match[2]:match[3]])
		}
		return true
	})
	return number
}

// expectPID waits for a program to say its pid, and for the wrapper to have seen it start.
func (d *dialogue) expectPID() int {
	d.Helper()
	pid := d.expect(`<pid (\d+)>`)
	d.until("the started callback", func() bool {
		return d.wrapper == "" || strings.Contains(d.callbacks(), fmt.Sprintf("started %d\n", pid))
	})
	return pid
}

func (d *dialogue) expectSignal(sig syscall.Signal) {
	d.Helper()
	d.expect(fmt.Sprintf("<signal %d>", sig))
}

// expectStatus waits for the prompt and checks $?.
func (d *dialogue) expectStatus(want int) {
	d.Helper()
	d.expect("<prompt>")
	d.press("echo \"<status $?>\"\n")
	if got := d.expect(`<status (\d+)>`); got != want {
		d.Fatalf("$? = %d, want %d in:\n%s", got, want, d.transcript())
	}
	d.expect("<prompt>")
}

// job returns the pid that the shell knows a process by: the leader of its group.
func (d *dialogue) job(pid int) int {
	d.Helper()
	leader, err := syscall.Getpgid(pid)
	fixture.Must(d.T, err)
	return leader
}

// state returns the first letter of a process's state. A zombie has none, like a process that is gone.
func (s *sandbox) state(pid int) string {
	out, _ := exec.Command(fixture.Installed(s, "ps"), "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	letters := strings.TrimSpace(string(out))
	return strings.TrimPrefix(letters[:min(1, len(letters))], "Z")
}
