package reconcile_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/worktree"
)

var sessionFile = agent.Source{Name: "session-file", Priority: agent.LivePriority, PerProcess: true}

type source struct {
	name    string
	observe func() ([]agent.Observation, error)
}

func (s source) Name() string { return s.name }

func (s source) Observe(context.Context, *reconcile.View) ([]agent.Observation, error) {
	return s.observe()
}

// scene is a home with a repository, in which a test states what the sources saw.
type scene struct {
	*fixture.Home
	now   time.Time
	allow reconcile.Allow
}

func newScene(t *testing.T) *scene {
	s := &scene{Home: fixture.NewHome(t), now: time.Now()}
	s.Repo("app", "Acme/app")
	return s
}

type change = func(*agent.Observation)

// saw is an observation of the session "s" in the repository, with a TTL, unless changed.
func (s *scene) saw(from agent.Source, state agent.State, changes ...change) agent.Observation {
	o := agent.Observation{
		Tool: "tool", Source: from, NativeID: "s", Status: agent.Status{State: state},
		Details: agent.Details{Dir: s.Path("app")}, UpdatedAt: s.now, Expires: s.now.Add(time.Minute),
	}
	for _, apply := range changes {
		apply(&o)
	}
	return o
}

func in(p *fixture.StandIn) change     { return func(o *agent.Observation) { o.Process = p.Identity() } }
func named(id string) change           { return func(o *agent.Observation) { o.NativeID = id } }
func at(dir string) change             { return func(o *agent.Observation) { o.Dir = dir } }
func childOf(id string) change         { return func(o *agent.Observation) { o.Parent = id } }
func processOnly(o *agent.Observation) { o.NativeID, o.Role = "", agent.ProcessOnly }
func hosted(o *agent.Observation)      { o.Role = agent.Hosted }
func older(o *agent.Observation)       { o.UpdatedAt = o.UpdatedAt.Add(-time.Second) }

func (s *scene) pass(observations ...agent.Observation) reconcile.Snapshot {
	all := source{"all", func() ([]agent.Observation, error) { return slices.Clone(observations), nil }}
	pass := reconcile.Pass{Observers: []reconcile.Observer{all}, Allow: s.allow, Worktrees: worktree.NewResolver(s.Env), Deadline: time.Minute}
	return pass.Run(context.Background(), s.now)
}

func rows(snapshot reconcile.Snapshot) string {
	var all []string
	for _, a := range snapshot.Agents {
		all = append(all, a.Source+":"+string(a.State))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestValidation(t *testing.T) {
	s := newScene(t)
	live := s.Start("agent", ".")
	s.Repo("app-two", "other/app")
	fixture.Must(t, os.Symlink("app", s.Path("link")))
	for _, c := range []struct {
		name    string
		allow   reconcile.Allow
		changes []change
		dropped string
	}{
		{name: "within its TTL"},
		{name: "past its TTL", changes: []change{func(o *agent.Observation) { o.Expires = s.now }}, dropped: "TTL"},
		{name: "a process needs no TTL", changes: []change{in(live), func(o *agent.Observation) { o.Expires = time.Time{} }}},
		{name: "outside git", changes: []change{at(s.Dir)}, dropped: "no live process"},
		{name: "a deleted folder is not its parent's", changes: []change{at(s.Path("app/deleted"))}, dropped: "does not exist"},
		{name: "outside git, alive", changes: []change{at(s.Dir), in(live)}},
		{name: "owner/*, in any case", allow: reconcile.Allow{Repos: []string{"acme/*"}}},
		{name: "a longer owner", allow: reconcile.Allow{Repos: []string{"acm/*", "acme/ap"}}, dropped: "[allow] repos"},
		{name: "repos, outside git", allow: reconcile.Allow{Repos: []string{"acme/*"}}, changes: []change{at(s.Dir), in(live)}, dropped: "[allow] repos"},
		{name: "whole components", allow: reconcile.Allow{Paths: []string{s.Path("app")}}, changes: []change{at(s.Path("app-two"))}, dropped: "[allow] paths"},
		{name: "a link in the list", allow: reconcile.Allow{Paths: []string{s.Path("link")}}},
		{name: "a link in the folder", allow: reconcile.Allow{Paths: []string{s.Path("app")}}, changes: []change{at(s.Path("link"))}},
		{name: "both lists must admit", allow: reconcile.Allow{Paths: []string{s.Dir}, Repos: []string{"other/*"}}, dropped: "[allow] repos"},
	} {
		s.allow = c.allow
		snapshot := s.pass(s.saw(agent.Declared, agent.Idle, c.changes...))
		reason := snapshot.Verdicts[0].Reason
		if (len(snapshot.Agents) == 1) != (c.dropped == "") || snapshot.Dropped+len(snapshot.Agents) != 1 || !strings.Contains(reason, c.dropped) {
			t.Errorf("%s: %d agents, %d dropped: %s", c.name, len(snapshot.Agents), snapshot.Dropped, reason)
		}
	}
}

func TestMerging(t *testing.T) {
	s := newScene(t)
	one, two, server := s.Start("agent", "."), s.Start("agent", "."), s.Start("server", ".")
	launcher := func(o *agent.Observation) { o.Process = agent.Process{PID: os.Getpid(), Seen: time.Now()} }
	lingers := func(o *agent.Observation) { o.Role = agent.HostedIfShown }
	scanned := func(p *fixture.StandIn) agent.Observation { return s.saw(agent.ProcessScan, "", processOnly, in(p)) }
	type all = []agent.Observation
	for _, c := range []struct {
		name string
		seen all
		want string
	}{
		{"priority", all{s.saw(agent.Hooks, agent.Working), s.saw(agent.Declared, agent.Idle, older)}, "declared:idle"},
		{"unknown never wins", all{s.saw(agent.Hooks, agent.Working), s.saw(agent.Declared, agent.Unknown)}, "hooks:working"},
		{"other tools stay apart", all{s.saw(agent.Hooks, agent.Idle), s.saw(agent.Logs, agent.Idle, func(o *agent.Observation) { o.Tool = "x" })}, "hooks:idle logs:idle"},
		{"by session id", all{s.saw(agent.Declared, agent.Idle), s.saw(agent.Hooks, agent.Working, named("p"), func(o *agent.Observation) { o.SessionID = "s" })}, "declared:idle"},
		{"a log's turn end beats an older hook", all{s.saw(agent.Hooks, agent.Working, older), s.saw(agent.Logs, agent.Idle)}, "logs:idle"},
		{"but not a newer one", all{s.saw(agent.Hooks, agent.Working), s.saw(agent.Logs, agent.Idle, older)}, "hooks:working"},
		{"a process joins its session", all{s.saw(agent.Hooks, agent.Idle, in(one)), scanned(one), scanned(two)}, "hooks:idle process:unknown"},
		{"a launcher joins its child", all{s.saw(agent.Hooks, agent.Idle, in(one)), s.saw(agent.Wrapper, agent.Working, processOnly, launcher)}, "hooks:idle"},
		{"a wrapper joins a process", all{scanned(one), s.saw(agent.Wrapper, agent.Working, processOnly, in(one))}, "wrapper:working"},
		{"a run accounts for one process", all{s.saw(agent.Declared, agent.Idle), scanned(one), scanned(two)}, "declared:idle process:unknown"},
		{"threads account for terminals", all{
			s.saw(agent.Logs, agent.Idle, in(server), hosted), s.saw(agent.Logs, agent.Idle, in(server), hosted, named("t")), scanned(one), scanned(two),
		}, "logs:idle logs:idle"},
		{"a thread with no terminal lingers unseen", all{s.saw(agent.Logs, agent.Idle, in(server), hosted, lingers)}, ""},
		{"a spare stays out by any source", all{
			s.saw(sessionFile, agent.Idle, named(""), in(one), func(o *agent.Observation) { o.NoAgent = "spare" }),
			s.saw(agent.Hooks, agent.Working, named(""), in(one)), scanned(one),
		}, ""},
	} {
		snapshot := s.pass(c.seen...)
		slices.Reverse(c.seen)
		if got, reversed := rows(snapshot), rows(s.pass(c.seen...)); got != c.want || reversed != c.want || snapshot.Dropped != 0 {
			t.Errorf("%s: got %q, reversed %q, want %q; %d dropped", c.name, got, reversed, c.want, snapshot.Dropped)
		}
	}
}

func TestLowerSourcesFillOnlyWhatTheWinnerLacks(t *testing.T) {
	s := newScene(t)
	a := s.pass(
		s.saw(agent.Declared, agent.Idle, func(o *agent.Observation) { o.PR, o.Branch = 1, "not..valid" }),
		s.saw(agent.Hooks, agent.Idle, func(o *agent.Observation) {
			o.PR, o.Branch, o.LastTurn, o.Terminal.Tmux = 2, "topic", agent.Failed, "%3"
		}),
	).Agents[0]
	if a.PR != 1 || a.Worktree.Branch != "topic" || a.LastTurn != agent.Failed || a.Terminal.Tmux != "%3" || a.ID != agent.NewID("tool", "s") {
		t.Errorf("got %+v", a)
	}
}

func TestAnExcludedSessionDoesNotComeBackByALesserSource(t *testing.T) {
	s := newScene(t)
	p := s.Start("agent", ".")
	s.allow.Paths = []string{s.Path("app")}
	snapshot := s.pass(
		s.saw(sessionFile, agent.Idle, named(""), in(p), at(s.Dir)),
		s.saw(agent.Hooks, agent.Idle, named(""), in(p)), s.saw(agent.ProcessScan, "", processOnly, in(p)),
	)
	if rows(snapshot) != "" || snapshot.Dropped != 1 {
		t.Errorf("got %q, %d dropped", rows(snapshot), snapshot.Dropped)
	}
}

func TestAStoppedProcessIsSuspendedWhateverItsSourceSays(t *testing.T) {
	s := newScene(t)
	p := s.Start("agent", ".")
	p.Signal(syscall.SIGSTOP)
	fixture.Eventually(t, "it shows as suspended", func() bool {
		return rows(s.pass(s.saw(sessionFile, agent.Working, in(p)))) == "session-file:suspended"
	})
}

func TestParents(t *testing.T) {
	s := newScene(t)
	partOfTurn := func(o *agent.Observation) { o.Turn.PartOfParents = true }
	id := func(name string) agent.ID { return agent.NewID("tool", name) }
	family := func(observations ...agent.Observation) map[agent.ID]agent.ID {
		parents := map[agent.ID]agent.ID{}
		for _, a := range s.pass(observations...).Agents {
			parents[a.ID] = a.Parent
		}
		return parents
	}
	child := s.saw(agent.Hooks, agent.Working, named("c"), childOf("s"), partOfTurn)
	if diff := cmp.Diff(map[agent.ID]agent.ID{id("s"): "", id("c"): id("s")}, family(s.saw(agent.Hooks, agent.Working), child)); diff != "" {
		t.Error(diff)
	}
	if got := family(s.saw(agent.Hooks, agent.Idle), child); len(got) != 1 {
		t.Errorf("a subagent outlasts its parent's turn: %v", got)
	}
	cycle := family(s.saw(agent.Declared, agent.Idle, childOf("c")), s.saw(agent.Declared, agent.Idle, named("c"), childOf("s")))
	if (cycle[id("s")] == "") == (cycle[id("c")] == "") {
		t.Errorf("of two that name each other, exactly one must be on top: %v", cycle)
	}

	self := func(o *agent.Observation) { o.Process = agent.Process{PID: os.Getpid(), Seen: time.Now()} }
	nested := family(
		s.saw(agent.Hooks, agent.Working, self), s.saw(agent.ProcessScan, "", processOnly, self),
		s.saw(agent.Hooks, agent.Working, named("c"), in(s.Start("agent", "."))),
	)
	if nested[id("c")] != id("s") {
		t.Errorf("an agent that another one started: %v", nested)
	}
	starter := func(o *agent.Observation) { o.Process = agent.Process{PID: os.Getppid(), Seen: time.Now()} }
	served := family(
		s.saw(sessionFile, agent.Working, starter), s.saw(agent.Hooks, agent.Working, named("thread"), self, hosted),
		s.saw(agent.Hooks, agent.Working, named("c"), in(s.Start("agent", "."))),
	)
	if parent, listed := served[id("c")]; !listed || parent != "" {
		t.Errorf("an agent that a shared server started: %v", served)
	}
}

func TestOneSourceNeverHidesAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		release := make(chan struct{})
		defer close(release)
		pass := reconcile.Pass{Worktrees: worktree.NewResolver(nil), Observers: []reconcile.Observer{
			source{"hangs", func() ([]agent.Observation, error) { calls.Add(1); <-release; return nil, nil }},
			source{"panics", func() ([]agent.Observation, error) { panic("oops") }},
			source{"fails", func() ([]agent.Observation, error) { return nil, errors.New("no") }},
			source{"works", func() ([]agent.Observation, error) {
				return []agent.Observation{{Tool: "tool", Source: agent.Declared, Fault: errors.New("seen")}}, nil
			}},
		}}
		want := []reconcile.SourceError{
			{Source: "fails", Error: "no"}, {Source: "hangs", Error: "no answer within 2s"}, {Source: "panics", Error: "internal error: oops"},
		}
		for range 3 {
			snapshot := pass.Run(t.Context(), time.Now())
			if diff := cmp.Diff(want, snapshot.Errors); diff != "" || len(snapshot.Verdicts) != 1 {
				t.Errorf("%d verdicts; %s", len(snapshot.Verdicts), diff)
			}
		}
		if calls.Load() != 1 {
			t.Errorf("a stuck source was called %d times", calls.Load())
		}
	})
}

func TestALoopTrustsACheckoutOnlyWhileItsAgentsRest(t *testing.T) {
	s := newScene(t)
	o := s.saw(agent.Declared, agent.Idle, func(o *agent.Observation) { o.UpdatedAt = s.now.Add(-time.Hour) })
	only := source{"only", func() ([]agent.Observation, error) { return []agent.Observation{o}, nil }}
	pass := reconcile.Pass{Observers: []reconcile.Observer{only}, Worktrees: worktree.NewResolver(s.Env), Deadline: time.Minute}
	expect := func(after time.Duration, want string) {
		t.Helper()
		if got := pass.Run(t.Context(), s.now.Add(after)).Agents[0].Worktree.Branch; got != want {
			t.Errorf("after %s, %s: on %q, want %q", after, o.State, got, want)
		}
	}
	expect(0, "main")
	s.Git("app", "switch", "-qc", "one")
	expect(9*time.Second, "main")
	expect(10*time.Second, "one")

	s.Git("app", "switch", "-qc", "two")
	o.UpdatedAt = s.now.Add(11 * time.Second)
	expect(12*time.Second, "two")

	s.Git("app", "switch", "-qc", "three")
	o.State, o.UpdatedAt = agent.Working, s.now.Add(-time.Hour)
	expect(13*time.Second, "three")
}

func TestADamagedFileOfGitEndsNoAgent(t *testing.T) {
	for _, file := range []string{"app/.git/config", "app/.git/worktrees/login/HEAD", "login/.git"} {
		t.Run(file, func(t *testing.T) {
			s := newScene(t)
			o := s.saw(agent.Declared, agent.Working, at(s.Worktree("app", "login", "login")))
			only := source{"only", func() ([]agent.Observation, error) { return []agent.Observation{o}, nil }}
			pass := reconcile.Pass{
				Observers: []reconcile.Observer{only}, Allow: reconcile.Allow{Repos: []string{"acme/*"}},
				Worktrees: worktree.NewResolver(s.Env), Deadline: time.Minute,
			}
			pass.Run(t.Context(), s.now)
			s.Write(file, "")
			for range 2 {
				if got := rows(pass.Run(t.Context(), s.now)); got != "declared:working" {
					t.Errorf("got the rows %q", got)
				}
			}
			fixture.Must(t, os.RemoveAll(s.Path("login/.git")))
			if got := rows(pass.Run(t.Context(), s.now)); got != "" {
				t.Errorf("outside git, got the rows %q", got)
			}
		})
	}
}
