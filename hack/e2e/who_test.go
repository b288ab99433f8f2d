//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A row is an agent in `who --json`. It is declared again here so that renaming a field in the product fails a test.
type row struct {
	ID, Label, Tool, State, Source, Dir, Parent string
	WaitingFor                                  string `json:"waiting_for"`
	LastTurn                                    string `json:"last_turn"`
	PID, Subagents                              int
	Worktree                                    struct{ Path, Repo, Branch string }
	Terminal                                    struct{ TTY, Tmux string }
}

// String is the form that expect takes, such as "claude needs_input permission" or "pi idle failed".
func (r row) String() string {
	return strings.Join(strings.Fields(r.Tool+" "+r.State+" "+r.WaitingFor+" "+r.LastTurn), " ")
}

func (m *machine) who() ([]row, error) {
	out, err := exec.Command("reconciler", "who", "--json").Output()
	var listing struct {
		Agents []row
		Errors []struct{ Source, Error string }
	}
	if err = errors.Join(err, json.Unmarshal(out, &listing)); err != nil || len(listing.Errors) > 0 {
		return nil, errors.Join(err, fmt.Errorf("who --json: %s", out))
	}
	return listing.Agents, nil
}

// steady is how long an answer must hold to count: twice the time in which a state settles. Without
// it a test would accept the previous step's state, or one that is only passed through.
const steady = time.Second

// stale is less than the minute after which agents tidy up by themselves, which would hide a wrong answer.
const stale = 45 * time.Second

// expect waits until `who --json` steadily lists these agents and no others, and returns them in that order.
func (m *machine) expect(want ...string) []row {
	m.Helper()
	var rows []row
	since := time.Now()
	m.within(stale, func() (err error) {
		asked := time.Now()
		if rows, err = m.who(); err == nil {
			slices.SortStableFunc(rows, func(a, b row) int {
				return slices.Index(want, a.String()) - slices.Index(want, b.String())
			})
			if !slices.EqualFunc(rows, want, func(r row, w string) bool { return r.String() == w }) {
				err = fmt.Errorf("who lists %q, want %q", rows, want)
			}
		}
		if err != nil {
			since = time.Now()
		} else if asked.Sub(since) < steady {
			err = fmt.Errorf("who does not keep to %q", want)
		}
		return err
	})
	return rows
}

// A diagnosis is `doctor --json`.
type diagnosis struct {
	Checks       []struct{ Name, Status, Detail, Fix string }
	Observations []struct {
		ID, Tool, Source, Verdict, Reason string
		Priority                          int
	}
}

func (m *machine) doctor() diagnosis {
	m.Helper()
	var d diagnosis
	if err := json.Unmarshal([]byte(m.reconciler("doctor", "--json")), &d); err != nil {
		m.Fatal("doctor --json:", err)
	}
	return d
}
