package notify

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

// listedScreen lists what is done to it.
type listedScreen chan string

func (listedScreen) close() {}

func (listedScreen) ifUnseen() string { return "" }

func (listedScreen) available(context.Context) bool { return true }

func (s listedScreen) show(_ context.Context, n notice) (func(context.Context), error) {
	s <- n.title + " / " + n.body
	return func(context.Context) { s <- "withdrawn: " + n.title }, nil
}

func (s listedScreen) expect(t *testing.T, want ...string) {
	t.Helper()
	time.Sleep(time.Minute) // on the bubble's clock
	var got []string
	for len(s) > 0 {
		got = append(got, <-s)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheDesktopGroupsBurstsAndDropsWhatHasCleared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		screen, queue := make(listedScreen, 20), make(chan alert, 20)
		go (&Notifier{desktop: queue}).showAll(t.Context(), screen)
		defer close(queue)
		send := func(kind, branch string) context.CancelFunc {
			open, answer := context.WithCancel(t.Context())
			queue <- alert{Transition: agent.Transition{Tool: "pi", Worktree: agent.Worktree{Repo: "o/r", Branch: branch}}, kind: kind, open: open}
			return answer
		}

		send(needsInput, "answered")()
		send(failed, "a")
		send(completed, "b")
		screen.expect(t, "a (pi) failed / o/r (a)", "b (pi) finished / o/r (b)")

		send(died, "c")
		screen.expect(t, "c (pi) died / o/r (c)")

		var lines string
		for i := range maxListed + 2 {
			if send(completed, strconv.Itoa(i)); i < maxListed {
				lines += fmt.Sprintf("%d (pi) finished: o/r (%[1]d)\n", i)
			}
		}
		screen.expect(t, "8 turns ended / "+lines+"and 2 more")

		answers := []context.CancelFunc{send(needsInput, "a"), send(needsInput, "b"), send(needsInput, "c")}
		screen.expect(t, "3 agents need input / a (pi) needs input: o/r (a)\nb (pi) needs input: o/r (b)\nc (pi) needs input: o/r (c)")
		answers[0]()
		answers[2]()
		screen.expect(t)
		answers[1]()
		screen.expect(t, "withdrawn: 3 agents need input")
	})
}

func TestANoticeNamesThePlace(t *testing.T) {
	for want, a := range map[string]alert{
		"acme/app (main)": {Transition: agent.Transition{Worktree: agent.Worktree{Path: "/src/x", Repo: "acme/app", Branch: "main"}}},
		"x (main)":        {Transition: agent.Transition{Worktree: agent.Worktree{Path: "/src/x", Branch: "main"}}, dir: "/src/x/web"},
		"app (fix)":       {Transition: agent.Transition{Worktree: agent.Worktree{Path: "/src/x", RepoDir: "/src/app", Branch: "fix"}}},
		"notes":           {dir: "/home/user/notes"},
		"":                {},
	} {
		if got := a.place(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := (alert{dir: "/a\nb\x1b[2J"}).place(); strings.ContainsAny(got, "\n\x1b") {
		t.Errorf("got %q", got)
	}
}

func TestACommandThatFailsIsNamedWithoutItsArguments(t *testing.T) {
	for want, argv := range map[string][]string{
		"/bin/sh: exit status 3: refused":                       {"/bin/sh", "-c", "echo refused >&2; yes | head -n 99999 >&2; exit 3", "secret"},
		"/bin/sh: exit status 4":                                {"/bin/sh", "-c", "exit 4", "secret"},
		"/absent: fork/exec /absent: no such file or directory": {"/absent", "secret"},
	} {
		err := Command{Argv: argv, Env: []string{"PATH=/usr/bin:/bin"}, Timeout: time.Minute}.run(t.Context(), agent.Transition{})
		if fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestACommandIsKilledWithItsChildren(t *testing.T) {
	home := fixture.NewHome(t)
	home.Write("child", "")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	command := Command{Argv: []string{"/bin/sh", "-c", "sleep 300 & echo $! >~/child; wait"}, Env: home.Env, Timeout: time.Hour}
	go func() { ended <- command.run(ctx, agent.Transition{}) }()
	var child int
	fixture.Eventually(t, "it has a child", func() bool {
		child, _ = strconv.Atoi(strings.TrimSpace(home.Read("child")))
		return child != 0
	})
	cancel()
	if <-ended == nil {
		t.Error("no error")
	}
	fixture.Eventually(t, "the child is gone", func() bool {
		_, alive := process.NewTable().Get(child)
		return !alive
	})
}
