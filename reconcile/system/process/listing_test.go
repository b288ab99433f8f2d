package process

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestATableReadsAListingOnceAndFindsAProcessThatStartedLater(t *testing.T) {
	const listed = 1 << 30 // no real process has this pid
	reads, table := 0, NewTable()
	table.listing = newListing(func() []Info {
		reads++
		return []Info{{PID: listed, Name: "claude"}, {PID: listed + 1, Name: "zsh"}}
	})
	names, _ := table.Names()
	if diff := cmp.Diff([]Name{{listed, "claude"}, {listed + 1, "zsh"}}, names); diff != "" {
		t.Errorf("names (-want +got):\n%s", diff)
	}
	if all, err := table.All(); len(all) != 2 {
		t.Errorf("got %v and the error %v, want the two listed processes", all, err)
	}
	if _, alive := table.Get(os.Getpid()); !alive {
		t.Error("a process that is not in the listing is gone, want it alive")
	}
	if reads != 1 {
		t.Errorf("the listing was read %d times, want once", reads)
	}
}

func TestASandboxThatHidesProcessesIsAnError(t *testing.T) {
	all := []Info{{PID: 1}, {PID: 2}, {PID: 3}, {PID: 10, mine: true}, {PID: 11, mine: true}, {PID: 12, mine: true}}
	for name, test := range map[string]struct {
		all          []Info
		firstAllowed int
		want         error
	}{
		"only other users' are refused": {all, 10, nil},
		"one is protected":              {all, 11, nil},
		"only this one answers":         {all, 12, ErrHidden},
		"none answers":                  {all, 13, ErrHidden},
		"the list is filtered":          {all[5:], 0, ErrHidden},
	} {
		err := inspectEach(test.all, func(pid int) error {
			if pid < test.firstAllowed {
				return os.NewSyscallError("proc_info", syscall.EPERM)
			}
			return nil
		})
		if !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}
