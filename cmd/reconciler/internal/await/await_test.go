package await

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// passes plays a story through the real tracker. Each line is a pass, a second after the one before,
// and is played twice so that it settles, unless it begins with ~. A word is ID=STATE[/DETAIL], or
// ![NAME] for a failure of the agents' source. STATE? is stale. played counts the lines that were begun.
func passes(lines []string, played *int) func(func(reconcile.Update) bool) {
	return func(yield func(reconcile.Update) bool) {
		var tracker reconcile.Tracker
		now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
		for _, line := range lines {
			*played++
			words, flickers := strings.CutPrefix(line, "~")
			for _, step := range []time.Duration{time.Millisecond, time.Second} {
				if flickers && step == time.Second {
					break
				}
				if now = now.Add(step); !yield(tracker.Update(snapshotOf(words), now)) {
					return
				}
			}
		}
	}
}

func snapshotOf(words string) (snapshot reconcile.Snapshot) {
	for word := range strings.FieldsSeq(words) {
		if source, failed := strings.CutPrefix(word, "!"); failed {
			snapshot.Errors = []reconcile.SourceError{{Source: cmp.Or(source, "declared"), Error: "broken"}}
			snapshot.Rewriting = source == "rewriting"
			continue
		}
		id, status, _ := strings.Cut(word, "=")
		state, detail, _ := strings.Cut(status, "/")
		a := agent.Agent{ID: agent.ID(id + strings.Repeat("0", 16-len(id))), Tool: "bot", Source: "declared"}
		// The first letter is what the source calls it, so a1 and a2 are one agent under two ids.
		a.NativeIDs, a.PartOfTurn, a.Observer = []string{id[:1]}, id == "e", "declared"
		state, a.Stale = strings.CutSuffix(state, "?")
		if a.State = agent.State(state); a.State == agent.NeedsInput {
			a.WaitingFor = agent.WaitingFor(detail)
		} else {
			a.LastTurn = agent.LastTurn(detail)
		}
		a.Finished = a.LastTurn != "" || a.State == agent.Done
		snapshot.Agents = append(snapshot.Agents, a)
	}
	return snapshot
}

func TestAWaitEndsAtTheLastLineOfItsStory(t *testing.T) {
	ids := func(ids ...string) reconcile.Filter { return reconcile.Filter{IDs: ids} }
	for name, c := range map[string]struct {
		Request
		story, want string
	}{
		"settled already":          {Request{}, "a=idle b=done c=needs_input", "reached c=needs_input a=idle b=done"},
		"all of them":              {Request{}, "a=working b=working; a=idle b=working; a=idle b=idle", "reached a=idle b=idle"},
		"all at the same time":     {Request{}, "a=idle b=working; a=working b=idle; a=idle b=idle", "reached b=idle a=idle"},
		"one that joins":           {Request{}, "a=working; a=idle b=working; a=idle b=done", "reached a=idle b=done"},
		"any":                      {Request{Any: true}, "a=working b=working; a=working b=idle", "reached b=idle"},
		"gone":                     {Request{}, "a=working; ", "reached a=gone"},
		"a flicker":                {Request{}, "a=working; ~a=idle; a=working; ~; a=working", "timed_out a=working"},
		"a turn just begun":        {Request{}, "a=idle b=working; ~a=idle b=idle; a=working b=idle", "timed_out a=working b=idle"},
		"a user's dialog":          {Request{}, "a=needs_input/dialog; a=needs_input/permission", "reached a=needs_input"},
		"a dialog is not next":     {Request{Next: true}, "a=idle; a=needs_input/dialog; a=idle", "timed_out a=idle"},
		"nor is closing one":       {Request{Next: true}, "a=needs_input/dialog; a=idle", "timed_out a=idle"},
		"nor /clear":               {Request{Next: true}, "a=idle/completed; a=idle", "timed_out a=idle"},
		"next":                     {Request{Next: true}, "a=idle; a=idle; a=working; a=idle", "reached a=idle"},
		"next of any":              {Request{Next: true, Any: true}, "a=idle b=working; a=idle b=done", "reached b=done"},
		"a fresh prompt":           {Request{Goal: Goal{finished}}, "a=idle; a=working; a=needs_input; a=idle", "reached a=idle"},
		"a turn that had ended":    {Request{Goal: Goal{finished}}, "a=idle/failed b=done", "reached a=idle b=done"},
		"count":                    {Request{Count: 2}, "; a=idle; a=idle b=working; a=idle b=idle", "reached a=idle b=idle"},
		"count keeps the ended":    {Request{Count: 2}, "a=working; ; b=done", "reached b=done a=gone"},
		"count of an id to come":   {Request{Count: 1, Filter: ids("b")}, "a=idle; a=idle b=idle", "reached b=idle"},
		"nobody":                   {Request{}, "", "unmatched"},
		"an unknown id":            {Request{Filter: ids("a", "f")}, "a=idle", "unmatched a=idle"},
		"ended otherwise":          {Request{Goal: Goal{agent.Idle}}, "a=working b=working; b=working", "ended b=working a=gone"},
		"done otherwise":           {Request{Goal: Goal{agent.NeedsInput}}, "a=working; a=done", "ended a=done"},
		"done may yet go":          {Request{Goal: Goal{agent.Gone}}, "a=done; ", "reached a=gone"},
		"any outlasts one":         {Request{Goal: Goal{agent.Idle}, Any: true}, "a=working b=working; b=working; ", "ended a=gone b=gone"},
		"a failing source":         {Request{}, "a=working; ! a=working?; ! a=working?; a=idle", "reached a=idle"},
		"failing from the start":   {Request{}, "!; a=working; a=done", "reached a=done"},
		"a stale state":            {Request{}, "a=idle b=working; ! a=idle? b=idle; a=idle b=idle", "reached a=idle b=idle"},
		"an exit during a failure": {Request{}, "a=working; ! a=working?; !", "reached a=gone"},
		"a file being rewritten":   {Request{}, "!rewriting a=idle; a=idle b=working; a=idle b=idle", "reached a=idle b=idle"},
		"leaving the filter":       {Request{Filter: reconcile.Filter{States: []agent.State{agent.Working}}}, "a=working b=idle; a=idle b=idle", "reached a=idle"},
		"a new id":                 {Request{Filter: ids("a1")}, "a1=unknown; a2=working; a2=idle", "reached a2=idle"},
		"a subagent":               {Request{Any: true}, "a=working e=working; a=working; a=idle", "reached a=idle"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.Goal == nil {
				c.Goal, _ = ParseGoal(nil)
			}
			lines, played := strings.Split(c.story, "; "), 0
			result, err := Until(passes(lines, &played), c.Request)
			got := string(result.Outcome)
			for _, a := range result.Agents {
				got += " " + strings.TrimRight(string(a.ID), "0") + "=" + string(a.State)
			}
			if err != nil || got != c.want || played != len(lines) {
				t.Errorf("after %d of %d lines: %q (%v), want %q", played, len(lines), got, err, c.want)
			}
		})
	}
}

func TestAPrefixOfSeveralAgentsIsRefused(t *testing.T) {
	_, err := Until(passes([]string{"a1=idle a2=idle"}, new(0)), Request{Filter: reconcile.Filter{IDs: []string{"a"}}})
	if err == nil || !strings.Contains(err.Error(), "could mean 2 agents") {
		t.Errorf("got %v", err)
	}
}

func TestTheCallerAmongTheSessionsOfOneServer(t *testing.T) {
	session := func(id, dir string, state agent.State) agent.Agent {
		return agent.Agent{ID: agent.ID(id), Details: agent.Details{Dir: dir}, Status: agent.Status{State: state}, NativeIDs: []string{id}, PIDs: []int{7}}
	}
	hosted := []agent.Agent{session("a", "/one", agent.Working), session("b", "/two", agent.Working), session("c", "/two", agent.Idle)}
	for want, caller := range map[string]Caller{
		"c":  {Ancestors: []int{9, 7}, Sessions: []string{"c"}, Dir: "/one"},
		"b":  {Ancestors: []int{9, 7}, Dir: "/two/web"},
		"ab": {Ancestors: []int{9, 7}, Dir: "/three"},
		"":   {Ancestors: []int{9}, Dir: "/one"},
	} {
		got := ""
		for _, a := range hosted {
			if caller.Among(hosted)[a.Key()] {
				got += string(a.ID)
			}
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", caller, got, want)
		}
	}
}

func TestEachWordIsWaitedForThoughAnotherAgentAnswersToIt(t *testing.T) {
	tree := agent.Worktree{Path: "/src/app", Branch: "login"}
	parent := agent.Agent{ID: "1111000000000000", Status: agent.Status{State: agent.Working}, Worktree: tree}
	child := agent.Agent{ID: "2222000000000000", Status: agent.Status{State: agent.NeedsInput}, Worktree: tree, Parent: parent.ID}
	updates := func(yield func(reconcile.Update) bool) {
		var tracker reconcile.Tracker
		snapshot, now := reconcile.Snapshot{Agents: []agent.Agent{child, parent}}, time.Now()
		_ = yield(tracker.Update(snapshot, now)) && yield(tracker.Update(snapshot, now.Add(time.Second)))
	}
	goal, _ := ParseGoal(nil)
	result, err := Until(updates, Request{Goal: goal, Filter: reconcile.Filter{IDs: []string{"login", "login-2222"}}})
	if err != nil || result.Outcome != TimedOut || len(result.Agents) != 2 {
		t.Errorf("got %s with %d agents (%v), want a timeout with 2, since the parent works", result.Outcome, len(result.Agents), err)
	}
}
