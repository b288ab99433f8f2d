package macos

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"reconciler/reconcile/system/fileio"
)

func TestARefusedReadNamesTheSetting(t *testing.T) {
	open := func(path string, cause error) error { return &fs.PathError{Op: "open", Path: path, Err: cause} }
	for _, c := range []struct {
		path string
		err  error
		want string
	}{
		{"/Users/u/Documents/app", open("/Users/u/Documents/app/.git", syscall.EPERM), "protects the Documents folder"},
		{"/Users/u/desktop", errors.New("fatal: Unable to read current working directory: Operation not permitted"), "protects the Desktop folder"},
		{"/Users/u/worktree", open("/Users/u/Downloads/app/.git/HEAD", syscall.EPERM), "protects the Downloads folder"},
		{"", open("/Users/u/Library/Mobile Documents/x", syscall.EPERM), "protects iCloud Drive"},
		{"/Volumes/disk/app", syscall.EPERM, "protects removable and network volumes"},
		{"", open("/Users/u/Documents2/x", syscall.EPERM), "may protect it"},
		{"/Users/u/Documents/app", fileio.ErrHung, "asking you about the Documents folder"},
		{"/Users/u/src/Documents", fileio.ErrHung, ""},
		{"/Users/u/Documents/app", open("/Users/u/Documents/app", syscall.EACCES), ""},
		{"", os.NewSyscallError("sysctl", syscall.EPERM), ""},
	} {
		got := explainRead(c.path, c.err)
		if !errors.Is(got, c.err) || NamesSetting(got.Error()) != (c.want != "") || !strings.Contains(got.Error(), c.want) {
			t.Errorf("%q, %v: got %v, want %q", c.path, c.err, got, c.want)
		}
	}
}

func TestNoRouteNamesTheLocalNetwork(t *testing.T) {
	for cause, want := range map[syscall.Errno]bool{syscall.EHOSTUNREACH: true, syscall.ECONNREFUSED: false} {
		got := explainDial(&net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", cause)})
		if !errors.Is(got, cause) || strings.Contains(fmt.Sprint(got), "Privacy & Security > Local Network") != want {
			t.Errorf("got %v", got)
		}
	}
}
