package process_test

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

func verify(claim agent.Process) error {
	_, err := process.NewTable().Verify(claim)
	return err
}

func TestVerify(t *testing.T) {
	live := fixture.NewHome(t).Start("odd) name (x", ".").Identity()
	for _, c := range []struct {
		name   string
		change func(*agent.Process)
		want   string
		linux  bool
	}{
		{"exact", func(*agent.Process) {}, "", false},
		{"another start", func(p *agent.Process) { p.Start++ }, "reused", false},
		{"another boot", func(p *agent.Process) { p.Boot = "x" }, "reboot", true},
		{"another host", func(p *agent.Process) { p.Machine, p.Namespace = "x", "x" }, "cannot be verified", false},
		{"another namespace", func(p *agent.Process) { p.Namespace = "pid:[1]" }, "cannot be verified", false},
		{"seen since it started", func(p *agent.Process) { *p = agent.Process{PID: p.PID, Seen: time.Now()} }, "", false},
		{"seen before it started", func(p *agent.Process) { *p = agent.Process{PID: p.PID, Seen: time.Now().Add(-10 * time.Minute)} }, "reused", false},
		{"a pid alone", func(p *agent.Process) { *p = agent.Process{PID: p.PID} }, "no start time", false},
		{"a negative pid", func(p *agent.Process) { p.PID = -1 }, "gone", false},
	} {
		claim := live
		c.change(&claim)
		if err := verify(claim); (!c.linux || runtime.GOOS == "linux") && ((err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestAZombieIsGone(t *testing.T) {
	s := fixture.NewHome(t).Start("agent", ".")
	claim := s.Identity()
	s.Signal(syscall.SIGKILL) // and not reaped until the test ends
	fixture.Eventually(t, "it is a zombie", func() bool { return verify(claim) != nil })
	if err := verify(claim); syscall.Kill(s.PID, 0) != nil || !strings.Contains(err.Error(), "zombie") {
		t.Errorf("got %v", err)
	}
}

func TestAThreadIsNoProcess(t *testing.T) {
	threads, err := os.ReadDir("/proc/self/task")
	if err != nil {
		t.Skip("only Linux gives threads ids that look like pids")
	}
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if _, ok := process.NewTable().Get(id); ok != (id == os.Getpid()) {
			t.Errorf("thread %d of process %d: alive is %v", id, os.Getpid(), ok)
		}
	}
}

// TestRealPIDReuse runs itself in a pid namespace of its own, where it may choose the next pid.
func TestRealPIDReuse(t *testing.T) {
	home := fixture.NewHome(t)
	if os.Getpid() != 1 {
		self, err := os.Executable()
		fixture.Must(t, err)
		unshare := []string{"--map-root-user", "--pid", "--fork", "--mount-proc"}
		if err := home.Command("unshare", append(unshare, "sh", "-c", "echo 99 >/proc/sys/kernel/ns_last_pid")...).Run(); err != nil {
			t.Skip("this system does not let a test choose a pid:", err)
		}
		if result := fixture.Finish(t, home.Command("unshare", append(unshare, self, "-test.run=^TestRealPIDReuse$")...)); result.Code != 0 {
			t.Errorf("%+v", result)
		}
		return
	}
	first := home.Start("agent", ".")
	claim := first.Identity()
	first.Kill()
	var second *fixture.StandIn
	// One of this program's threads can take the pid first, and a start time counts in 10 ms ticks.
	fixture.Eventually(t, "the pid is reused", func() bool {
		fixture.Must(t, os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(strconv.Itoa(claim.PID-1)), 0))
		if second = home.Start("agent", "."); second.PID == claim.PID && second.Identity().Start != claim.Start {
			return true
		}
		if second.Kill(); syscall.Kill(claim.PID, 0) == nil {
			first = home.Start("agent", ".")
			claim = first.Identity()
			first.Kill()
		}
		return false
	})
	if err := verify(claim); err == nil || errors.Is(err, process.ErrUnverifiable) || verify(second.Identity()) != nil {
		t.Errorf("the old claim gives %v, the new one %v", err, verify(second.Identity()))
	}
}

func TestDetails(t *testing.T) {
	home := fixture.NewHome(t)
	s := home.Start("agent", ".", "two words")
	s.Do("exec 7>held")
	table := process.NewTable()
	info, _ := table.Get(s.PID)
	all, err := table.All()
	fixture.Must(t, err)
	args := table.Args(s.PID)
	if info.Parent != os.Getpid() || !slices.Contains(all, info) || args[len(args)-1] != "two words" || !table.Mine(s.PID) {
		t.Errorf("info %+v, args %q", info, args)
	}
	if table.Dir(s.PID) != home.Dir || !slices.Contains(table.OpenFiles(s.PID), home.Path("held")) {
		t.Errorf("dir %q, files %v", table.Dir(s.PID), table.OpenFiles(s.PID))
	}
}
