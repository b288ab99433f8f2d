package notify

import (
	"slices"
	"strings"
	"testing"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// story runs the rules behind the real tracker, on a clock of its own.
type story struct {
	t       *testing.T
	now     time.Time
	tracker reconcile.Tracker
	rules   rules
	alerts  []alert
}

func storyStart() time.Time { return time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC) }

// tell plays scenes that are separated by |. A scene is how long it lasts, then its agents, each as
// ID[#PROCESS][<PARENT]=STATUS[@SINCE], with SINCE counted from the story's start. "!" has a source fail.
func tell(t *testing.T, script string) *story {
	s := &story{t: t, now: storyStart()}
	for scene := range strings.SplitSeq(script, "|") {
		s.play(scene)
	}
	return s
}

func (s *story) play(scene string) {
	words := strings.Fields(scene)
	var snapshot reconcile.Snapshot
	for _, word := range words[1:] {
		if word == "!" {
			snapshot.Errors = []reconcile.SourceError{{Source: "hooks"}}
		} else {
			snapshot.Agents = append(snapshot.Agents, s.agent(word))
		}
	}
	for end := s.now.Add(s.duration(words[0])); s.now.Before(end); s.now = s.now.Add(100 * time.Millisecond) {
		snapshot.ObservedAt = s.now
		s.alerts = append(s.alerts, s.rules.alerts(s.tracker.Update(snapshot, s.now), 10*time.Second)...)
	}
}

func (s *story) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		s.t.Fatal(err)
	}
	return d
}

func (s *story) agent(word string) agent.Agent {
	name, rest, _ := strings.Cut(word, "=")
	id, parent, _ := strings.Cut(name, "<")
	id, process, _ := strings.Cut(id, "#")
	status, since, timed := strings.Cut(rest, "@")
	a := agent.Agent{ID: agent.ID(id), Tool: "claude", Source: "hooks", Parent: agent.ID(parent), NativeIDs: strings.Fields(process)}
	switch status {
	case "permission", "question", "dialog":
		a.State, a.WaitingFor = agent.NeedsInput, agent.WaitingFor(status)
	case "completed", "failed", "interrupted":
		a.State, a.LastTurn = agent.Idle, agent.LastTurn(status)
	default:
		a.State = agent.State(status)
	}
	if timed {
		a.Since = storyStart().Add(s.duration(since))
	}
	if a.LastTurn != "" {
		a.TurnEndedAt = a.Since
	}
	return a
}

func TestWhichTransitionsAlert(t *testing.T) {
	const turn = "1s a=idle | 20s a=working | "
	for name, test := range map[string]struct{ script, want string }{
		"a prompt, however long it is open": {turn + "5m a=permission", "a:needs_input"},
		"a prompt whose kind is told late":  {turn + "1s a=needs_input | 1s a=permission", "a:needs_input"},
		"a prompt, and then another":        {turn + "1s a=permission | 1s a=working | 1s a=permission | 1s a=question", "a:needs_input a:needs_input a:needs_input"},
		"a prompt in a new agent":           {"1s | 1s a=question", "a:needs_input"},
		"a prompt across Ctrl-Z":            {turn + "1s a=permission | 1s a=suspended | 1s a=permission", "a:needs_input"},
		"a prompt answered at once":         {turn + "400ms a=permission | 1s a=working", ""},

		"a turn":                          {turn + "5m a=completed", "a:completed"},
		"two turns":                       {turn + "1s a=completed@21s | 20s a=working | 1s a=completed@42s", "a:completed a:completed"},
		"a turn whose end is told late":   {turn + "2s a=idle | 1s a=completed", "a:completed"},
		"a short turn":                    {"1s a=idle | 9s a=working | 1s a=completed", ""},
		"a short turn after a long one":   {turn + "1s a=interrupted | 2s a=working | 1s a=completed", ""},
		"a turn made long by its prompt":  {"1s a=idle | 1s a=working | 20s a=permission | 1s a=working | 1s a=completed", "a:needs_input a:completed"},
		"a short turn that fails":         {"1s a=idle | 1s a=working | 1s a=failed", "a:failed"},
		"an interrupt":                    {turn + "1s a=interrupted", ""},
		"a run that is done":              {turn + "1s a=done", "a:completed"},
		"a kill":                          {turn + "1s", ""},
		"a flicker between queued turns":  {turn + "300ms a=completed | 20s a=working | 1s a=completed", "a:completed"},
		"a dialog that the user opened":   {"1s a=idle | 20s a=dialog | 1s a=idle", ""},
		"a dialog after a turn":           {turn + "1s a=completed | 20s a=dialog | 1s a=completed", "a:completed"},
		"a dialog after a failure":        {turn + "1s a=failed | 20s a=dialog | 1s a=failed", "a:failed"},
		"a dialog within a turn":          {turn + "1s a=dialog | 1s a=working | 1s a=completed", "a:completed"},
		"Ctrl-Z after a turn":             {turn + "1s a=completed | 20s a=suspended | 1s a=completed", "a:completed"},
		"a compaction after a turn":       {turn + "1s a=completed@21s | 20s a=working | 1s a=completed@21s", "a:completed"},
		"a compaction in a fresh session": {turn + "1s a=idle", ""},

		"three subagents and their wake-up turns": {"1s a=idle | 20s a=working x<a=working y<a=working z<a=working" +
			"| 1s a=working x<a=completed y<a=working z<a=working | 200ms a=completed y<a=working z<a=working" +
			"| 1s a=working y<a=failed z<a=working | 200ms a=completed z<a=done | 1s a=working z<a=done | 1s a=completed", "a:completed"},
		"a nested run":                           {turn + "20s a=working x<a=working | 1s a=working x<a=completed | 1s a=working", ""},
		"a subagent's prompt that both show":     {turn + "1s a=permission x<a=permission", "a:needs_input"},
		"a subagent's prompt, its parent's late": {turn + "1s a=working x<a=permission | 1s a=permission x<a=permission", "x:needs_input"},

		"a prompt across a change of id": {"1s | 1s a#1=permission | 1s b#1=permission", "a:needs_input"},
		"a turn across a change of id":   {"1s | 9s a#1=working | 9s b#1=working | 1s b#1=completed | 1s c#1=completed", "b:completed"},

		"a restart":                          {"5s a=permission@-1m b=completed@-1s c=failed@-1h d=permission e=failed", ""},
		"a restart within a turn":            {"1s a=working@-1m | 1s a=completed", "a:completed"},
		"a source that is slow at the start": {"3s ! | 5s a=permission@-1m b=failed@-1s", ""},
		"a source that is slow, with news":   {"3s ! | 5s a=permission@2s", "a:needs_input"},
		"a reconnect":                        {turn + "1s a=permission b=idle | 1m ! a=permission b=idle | 1s a=permission b=idle", "a:needs_input"},
		"a state that is lost and found":     {turn + "1s a=failed | 5s a=unknown | 1s a=failed", "a:failed"},
		"an old failure that a reload shows": {"5m | 1s a=failed@10s", ""},
		"a failure too quick to see begin":   {"5m | 1s a=failed@299s", "a:failed"},
	} {
		var got []string
		for _, a := range tell(t, test.script).alerts {
			got = append(got, string(a.ID)+":"+a.kind)
		}
		if !slices.Equal(got, strings.Fields(test.want)) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAPromptIsOpenUntilItIsAnswered(t *testing.T) {
	for next, open := range map[string]bool{
		"1m a=permission": true, "200ms a=working | 1s a=permission": true, "1s a=suspended": true, "1m ! a=permission": true,
		"1s a=working": false, "1s a=interrupted": false, "1s a=question": false, "1s a=dialog": false, "1s": false,
	} {
		s := tell(t, "1s a=working | 1s a=permission | "+next)
		if got := s.alerts[0].open.Err() == nil; got != open {
			t.Errorf("after %q: open is %v", next, got)
		}
	}
}

func TestAgentsThatEndAreForgotten(t *testing.T) {
	if s := tell(t, "200ms x=working | 1s a=permission b=working | 1s b=completed | 1s"); len(s.rules.agents) != 0 {
		t.Errorf("still remembers %v", s.rules.agents)
	}
}
