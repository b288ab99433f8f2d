package process

import (
	"os"
	"slices"
	"testing"
	"time"
)

func TestALoopTrustsANameOnlyForAWhile(t *testing.T) {
	self, _ := NewTable().Get(os.Getpid())
	isSelf := func(name string) bool { return name == self.Name }
	table, now := NewTable(), time.Now()
	finds := func(at time.Time) bool {
		table = table.Next()
		found, err := table.scanNames(isSelf, at)
		return err == nil && slices.Contains(found, self)
	}
	// As if this process had been a shell for an hour, and then ran exec.
	table.census.known = map[int]*resident{self.PID: renewed(&resident{name: "bash", first: now.Add(-time.Hour)}, "bash", now)}
	if finds(now.Add(time.Second)) || !finds(now.Add(mostTrust)) {
		t.Error("an old name must be trusted, and no longer than mostTrust")
	}

	// As if an agent had had this pid in the last pass.
	table.census.known[self.PID] = &resident{name: self.Name, start: 1, until: now.Add(time.Hour), args: func() []string { return nil }}
	if !finds(now) || len(table.Args(self.PID)) == 0 || !table.Mine(self.PID) {
		t.Error("the details of a reused pid must be read afresh")
	}
}
