package process

import (
	"os"
	"slices"
	"testing"
	"time"
)

// after returns the table that follows one with that entry for this process.
func after(wait time.Duration, e *entry) *Table {
	first := NewTable()
	first.entries.get(os.Getpid(), func(int) *entry { return e })
	next := first.Next()
	next.created = first.created.Add(wait)
	return next
}

func TestALoopCachesANameOnlyForAWhile(t *testing.T) {
	self, _ := NewTable().Get(os.Getpid())
	// As if this process had been a shell for an hour, and then ran exec.
	shell := &entry{name: "bash", firstSeen: time.Now().Add(-time.Hour), expires: time.Now().Add(time.Hour)}
	for wait, want := range map[time.Duration]string{time.Second: "bash", 2 * time.Hour: self.Name} {
		names, err := after(wait, shell).Names()
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Contains(names, Name{self.PID, want}) {
			t.Errorf("after %s the name is not %q", wait, want)
		}
	}
}

func TestAnEntryExpiresWithinTheMaximumAge(t *testing.T) {
	self, _ := NewTable().Get(os.Getpid())
	table := after(0, &entry{name: self.Name, firstSeen: time.Now().Add(-time.Hour)})
	if got := table.renewEntry(self.PID).expires.Sub(table.created); got != maxCacheAge {
		t.Errorf("it is valid for %s, want %s", got, maxCacheAge)
	}
}

func TestTheDetailsOfAReusedPIDAreReadAgain(t *testing.T) {
	self, _ := NewTable().Get(os.Getpid())
	other := &entry{name: self.Name, expires: time.Now().Add(time.Hour)}
	other.details.get(self.PID, func(int) *details { return &details{start: 1, failure: &failure{}} }).args()
	if got := after(0, other).Args(self.PID); !slices.Equal(got, os.Args) {
		t.Errorf("got %q, want %q", got, os.Args)
	}
}
