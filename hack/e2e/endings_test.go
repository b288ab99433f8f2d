//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"reconciler/hack/model"
)

// expectEnded waits until no agent runs, and `who` lists these as ended, such as "died" or "completed".
func (m *machine) expectEnded(want ...string) {
	m.Helper()
	m.expect()
	m.within(stale, func() error {
		var listing struct {
			Ended []struct {
				Died     bool
				LastTurn string `json:"last_turn"`
			}
		}
		err := json.Unmarshal([]byte(m.reconciler("who", "--json")), &listing)
		var got []string
		for _, r := range listing.Ended {
			if r.Died {
				r.LastTurn = "died"
			}
			got = append(got, r.LastTurn)
		}
		if err == nil && !slices.Equal(got, want) {
			err = fmt.Errorf("who lists %q as ended, want %q", got, want)
		}
		return err
	})
}

// A closed terminal leaves a row for what its owner has not seen. A quit leaves none.
func TestClosedTerminal(t *testing.T) {
	for _, a := range []agent{claude, pi, opencode, gemini} {
		t.Run(a.tool, func(t *testing.T) {
			isolated(t, func(m *machine) {
				dir := m.repo("app")
				m.install(a, dir)
				startAnd := func(prompt, shown, want string) *terminal {
					term := m.start(a, dir)
					m.expect(a.tool + " idle")
					term.prompt(prompt)
					term.await(shown)
					m.expect(a.tool + " " + want)
					return term
				}
				term := startAnd("first SAY", model.Done("first"), "idle completed")
				term.prompt(map[bool]string{true: "/quit", false: "/exit"}[a.tool == "pi"])
				m.expectEnded()

				term = startAnd("second SAY", model.Done("second"), "idle completed")
				m.run("tmux", "kill-pane", "-t", term.pane)
				m.expectEnded("completed")
				m.reconciler("seen", "--all")

				term = startAnd("third RUN touch x", a.permission, "needs_input permission")
				m.run("tmux", "kill-pane", "-t", term.pane)
				m.expectEnded("died")
			})
		})
	}
}
