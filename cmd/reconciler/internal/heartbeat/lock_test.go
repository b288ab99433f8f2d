package heartbeat

import (
	"errors"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"reconciler/hack/fixture"
)

func wantDaemon(t *testing.T, home *fixture.Home, want Daemon) {
	t.Helper()
	if diff := cmp.Diff(want, Find(home.Env)); diff != "" {
		t.Errorf("the daemon that is found (-want +got):\n%s", diff)
	}
}

func TestTheLockOutlivesALookFromItsOwnProcess(t *testing.T) {
	home := fixture.NewHome(t)
	first, second := &Lock{Env: home.Env}, &Lock{Env: home.Env}
	fixture.Must(t, first.Acquire())
	wantDaemon(t, home, Daemon{Running: true, PID: os.Getpid()})
	if err := second.Acquire(); !errors.Is(err, ErrRunning) {
		t.Errorf("a second lock gave %v, want %v", err, ErrRunning)
	}
	first.SetFault(&os.PathError{Err: unix.ENOSPC})
	wantDaemon(t, home, Daemon{Running: true, PID: os.Getpid(), Fault: "no space left on device"})
	first.SetFault(nil)
	wantDaemon(t, home, Daemon{Running: true, PID: os.Getpid()})
	first.Release()
	wantDaemon(t, home, Daemon{})
}

func TestTheLockAndThatOfEarlierReleasesExcludeEachOther(t *testing.T) {
	home := fixture.NewHome(t)
	lock := &Lock{Env: home.Env}
	fixture.Must(t, lock.Acquire())
	file, err := os.OpenFile(LockPath(home.Env), os.O_RDWR, 0)
	fixture.Must(t, err)
	defer file.Close()
	posixLock := func() error { return unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}) }
	if posixLock() == nil {
		t.Error("a POSIX lock was granted beside ours, want it refused")
	}
	lock.Release()
	fixture.Must(t, posixLock())
	if err := lock.Acquire(); !errors.Is(err, ErrRunning) {
		t.Errorf("beside a POSIX lock, ours gave %v, want %v", err, ErrRunning)
	}
}

func TestVersion1OfTheLocksNoteIsRead(t *testing.T) {
	home := fixture.NewHome(t)
	lock := &Lock{Env: home.Env}
	fixture.Must(t, lock.Acquire())
	defer lock.Release()
	fixture.Must(t, os.WriteFile(LockPath(home.Env), []byte(`{"version":1,"pid":4242,"fault":"read-only file system"}   `), 0o600))
	wantDaemon(t, home, Daemon{Running: true, PID: 4242, Fault: "read-only file system"})
}
