package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

// TestAnAgentIsGoneExactlyWhenItHasEnded interleaves changes, exits, torn files, failing sources, an
// unreadable checkout and config reloads, on real files and processes.
func TestAnAgentIsGoneExactlyWhenItHasEnded(t *testing.T) {
	t.Parallel()
	seeds := uint64(20)
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newEndingWorld(t, seed)
			steps := []func(){w.start, w.start, w.change, w.change, w.end, w.tear, w.breakFolder, w.failObserver, w.breakCheckout, w.reload}
			for range 100 {
				steps[w.random.IntN(len(steps))]()
				if w.random.IntN(3) > 0 {
					w.check()
				}
			}
		})
	}
}

// endingWorld knows the truth about the agents that it has started.
type endingWorld struct {
	*fixture.Home
	t       *testing.T
	random  *rand.Rand
	now     time.Time
	pass    *reconcile.Pass
	tracker reconcile.Tracker

	agents []*trueAgent
	// broken holds the folders that a file has replaced, and failing the observers that only fail.
	broken, failing map[string]bool
	checkoutBroken  bool
}

// trueAgent is a Claude session, which ends with its process, or a provider's run, which ends with its file.
type trueAgent struct {
	id           agent.ID
	observer     string
	folder, file string
	fields       fixture.Fields
	process      *fixture.StandIn
	torn, ended  bool
	listed, gone bool // what has been reported
}

func newEndingWorld(t *testing.T, seed uint64) *endingWorld {
	w := &endingWorld{
		Home: fixture.NewHome(t), t: t, random: rand.New(rand.NewPCG(seed, 0)), now: time.Now(),
		broken: map[string]bool{}, failing: map[string]bool{},
	}
	w.Repo("app", "acme/app")
	w.Configure(`claude.extra_roots = ["~/work"]
allow.repos = ["acme/*"]
[[provider]]
name = "runner"
root = "~/runs"
fields = { work_dir = "cwd", run_state = "status", started_at = "started" }
run_state = { working = ["busy"], idle = ["idle"] }
`)
	for _, folder := range endingFolders {
		fixture.Must(t, os.MkdirAll(w.Path(folder), 0o700))
	}
	w.reload()
	return w
}

var endingFolders = []string{".claude/sessions", "work/sessions", "runs"}

type unreliable struct {
	reconcile.Observer
	failing map[string]bool
}

func (u unreliable) Observe(ctx context.Context, view *reconcile.View) ([]agent.Observation, error) {
	if u.failing[u.Name()] {
		return nil, errors.New("it fails")
	}
	return u.Observer.Observe(ctx, view)
}

func (w *endingWorld) reload() {
	pass := newPass(w.Config())
	pass.Deadline = time.Minute
	pass.Observers = slices.DeleteFunc(pass.Observers, func(o reconcile.Observer) bool {
		return o.Name() != "claude-session" && o.Name() != "provider:runner"
	})
	for i, observer := range pass.Observers {
		pass.Observers[i] = unreliable{observer, w.failing}
	}
	if w.pass != nil {
		pass.Inherit(w.pass)
	}
	w.pass = pass
}

func (w *endingWorld) start() {
	a := &trueAgent{folder: endingFolders[w.random.IntN(len(endingFolders))]}
	if a.folder == "runs" {
		name := fmt.Sprint("run", len(w.agents))
		a.id, a.observer, a.file = agent.NewID("runner", name), "provider:runner", name+".json"
		a.fields = fixture.Fields{"started": "2026-01-02T03:04:05Z"}
	} else {
		a.process = w.Start("embedded", ".")
		info, _ := process.NewTable().Get(a.process.PID)
		a.id, a.observer, a.file = agent.NewID("claude", process.Identity(info).NativeID()), "claude-session", fmt.Sprint(info.PID, ".json")
		a.fields = a.process.ClaudeIdentity()
	}
	a.fields["cwd"], a.fields["status"] = w.Path("app"), "busy"
	w.agents = append(w.agents, a)
	w.Write(w.pathOf(a), fixture.JSON(w.t, a.fields))
}

func (w *endingWorld) pathOf(a *trueAgent) string {
	if w.broken[a.folder] {
		return w.Path(a.folder + ".away/" + a.file)
	}
	return w.Path(a.folder + "/" + a.file)
}

// withLive does something to a random agent that has not ended, if there is one.
func (w *endingWorld) withLive(do func(*trueAgent)) {
	live := slices.DeleteFunc(slices.Clone(w.agents), func(a *trueAgent) bool { return a.ended })
	if len(live) > 0 {
		do(live[w.random.IntN(len(live))])
	}
}

func (w *endingWorld) change() {
	w.withLive(func(a *trueAgent) {
		a.fields["status"], a.torn = []string{"busy", "idle"}[w.random.IntN(2)], false
		w.Write(w.pathOf(a), fixture.JSON(w.t, a.fields))
	})
}

func (w *endingWorld) tear() {
	w.withLive(func(a *trueAgent) {
		whole := fixture.JSON(w.t, a.fields)
		a.torn = true
		w.Write(w.pathOf(a), whole[:w.random.IntN(2)*w.random.IntN(len(whole))])
		// An old file is not read again in the hope that it is whole, which would only slow the test.
		fixture.Must(w.t, os.Chtimes(w.pathOf(a), time.Time{}, time.Now().Add(-time.Minute)))
	})
}

func (w *endingWorld) end() {
	w.withLive(func(a *trueAgent) {
		a.ended = true
		if a.process != nil {
			a.process.Kill()
		} else {
			fixture.Must(w.t, os.Remove(w.pathOf(a)))
		}
	})
}

func (w *endingWorld) breakFolder() {
	folder := endingFolders[w.random.IntN(len(endingFolders))]
	path := w.Path(folder)
	if w.broken[folder] {
		fixture.Must(w.t, errors.Join(os.Remove(path), os.Rename(path+".away", path)))
	} else {
		fixture.Must(w.t, errors.Join(os.Rename(path, path+".away"), os.WriteFile(path, nil, 0o600)))
	}
	w.broken[folder] = !w.broken[folder]
}

func (w *endingWorld) failObserver() {
	name := w.pass.Observers[w.random.IntN(len(w.pass.Observers))].Name()
	w.failing[name] = !w.failing[name]
}

func (w *endingWorld) breakCheckout() {
	head := w.Path("app/.git/HEAD")
	fixture.Must(w.t, os.Remove(head))
	if w.checkoutBroken {
		w.Write(head, "ref: refs/heads/main\n")
	} else {
		fixture.Must(w.t, syscall.Mkfifo(head, 0o600))
	}
	w.checkoutBroken = !w.checkoutBroken
}

// check makes two passes, far enough apart for every state to settle.
func (w *endingWorld) check() {
	var update reconcile.Update
	var transitions []agent.Transition
	for range 2 {
		w.now = w.now.Add(time.Second)
		update = w.tracker.Update(w.pass.Run(w.t.Context(), w.now), w.now)
		transitions = append(transitions, update.Transitions...)
	}
	for _, a := range w.agents {
		readable := !w.broken[a.folder] && !w.failing[a.observer]
		evident := a.ended && (a.process != nil || readable)
		nowGone := slices.ContainsFunc(transitions, func(t agent.Transition) bool { return t.ID == a.id && t.To == agent.Gone })
		if want := a.listed && evident && !a.gone; nowGone != want {
			w.t.Fatalf("reported gone: %t, want %t, for %+v", nowGone, want, a)
		}
		a.gone = a.gone || nowGone
		a.listed = a.listed || !a.ended && readable && !a.torn

		selected := reconcile.Filter{IDs: []string{string(a.id)}, Repos: []string{"acme/app"}, Worktrees: []string{w.Path("app")}}.Select(update.Agents)
		if want := a.listed && !a.gone; (len(selected) == 1) != want {
			w.t.Fatalf("%d rows, want a row: %t, for %+v", len(selected), want, a)
		}
		if len(selected) == 0 {
			continue
		}
		if want := a.torn || !readable; selected[0].Stale != want {
			w.t.Fatalf("stale: %t, want %t, for %+v", selected[0].Stale, want, a)
		}
		if selected[0].Stale && !update.Failed(a.observer) {
			w.t.Fatalf("the errors %v give no cause for %+v", update.Errors, a)
		}
	}
}
