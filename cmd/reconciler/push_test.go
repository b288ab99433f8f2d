package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// ntfy stands in for the server. It answers with the statuses that it is given, and then with 200.
type ntfy struct {
	url      string
	mu       sync.Mutex
	statuses []int
	tries    []string
}

func startNtfy(t *testing.T, statuses ...int) *ntfy {
	n := &ntfy{statuses: statuses}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var push struct {
			Topic, Title, Click string
			Priority            int
		}
		data, _ := io.ReadAll(r.Body)
		if err := json.Unmarshal(data, &push); err != nil {
			t.Error(err)
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		n.tries = append(n.tries, strings.TrimSpace(fmt.Sprintln(push.Title, push.Priority, push.Topic, push.Click, r.Header.Get("Authorization"))))
		if len(n.statuses) > 0 {
			w.WriteHeader(n.statuses[0])
			n.statuses = n.statuses[1:]
		}
	}))
	t.Cleanup(server.Close)
	n.url = server.URL + "/agents"
	return n
}

// await waits for as many tries as are wanted, and compares their beginnings.
func (n *ntfy) await(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	fixture.Eventually(t, fmt.Sprint("the pushes are ", want), func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		got = slices.Clone(n.tries)
		return len(got) >= len(want)
	})
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func pushHome(t *testing.T, server *ntfy, settings string) (*fixture.Home, func(name string, state agent.State) agent.ID) {
	home := daemonHome(t, fmt.Sprintf("hooks = false\nnotify.desktop = false\nnotify.min_turn_secs = 0\nnotify.ntfy.url = %q\n%s", server.url, settings))
	d := home.StartDaemon()
	d.Passes(1)
	return home, func(name string, state agent.State) agent.ID {
		id := home.Declare(name, state, "--name", name)
		d.Await("transition", "to="+string(state))
		return id
	}
}

func TestAPushIsRetriedUntilItsPromptIsAnswered(t *testing.T) {
	server := startNtfy(t, 429, 200, 403, 503)
	home, become := pushHome(t, server, "notify.ntfy.token_file = '~/token'\nweb.public_url = 'https://box.invalid'")
	home.Write("token", "\ufefftk_made_up\r\n")
	one := "one (bot) needs input 4 agents https://box.invalid/#/agent/" + string(become("one", agent.NeedsInput)) + " Bearer tk_made_up"
	server.await(t, one, one)

	become("refused", agent.NeedsInput)
	server.await(t, one, one, "refused")
	become("answered", agent.NeedsInput)
	server.await(t, one, one, "refused", "answered")
	become("answered", agent.Working)
	become("last", agent.NeedsInput)
	server.await(t, one, one, "refused", "answered", "last")
}

func TestWithADelayOnlyWhatStillWaitsOrIsUnseenIsPushed(t *testing.T) {
	server := startNtfy(t)
	home, become := pushHome(t, server, "notify.ntfy.after = '6s'")
	become("seen", agent.Working)
	become("unseen", agent.Working)
	become("answered", agent.NeedsInput)
	home.Declare("answered", agent.Working)
	become("seen", agent.Done)
	home.OK("seen", "seen")
	become("unseen", agent.Done)
	become("waits", agent.NeedsInput)
	server.await(t, "unseen (bot) finished 3", "waits")
}

func TestRemindersDoNotPutOffADelayedPush(t *testing.T) {
	server := startNtfy(t)
	_, become := pushHome(t, server, "notify.ntfy.after = '5s'\nnotify.remind_after = '1s'")
	become("waits", agent.NeedsInput)
	fixture.Eventually(t, "a push is sent", func() bool {
		server.mu.Lock()
		defer server.mu.Unlock()
		return len(server.tries) > 0
	})
}

func TestABadNtfySettingIsNamedWithoutItsSecret(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	for _, url := range []string{"https://ntfy.invalid", "ntfy.invalid/secret", "https://me:secret@ntfy.invalid/a", "https://ntfy.invalid/a?auth=secret"} {
		home.Configure(fmt.Sprintf("notify.ntfy.url = %q", url))
		result := home.Run("who")
		fixture.WantIn(t, result.Stderr, "notify.ntfy.url")
		if strings.Contains(result.Stderr, "secret") {
			t.Errorf("the error repeats it: %s", result.Stderr)
		}
	}
}

func TestAResultThatIsSeenWhileItsPushWaitsInLineIsDropped(t *testing.T) {
	server := startNtfy(t)
	home, become := pushHome(t, server, "")
	become("seen", agent.Working)
	func() {
		server.mu.Lock() // the first push hangs
		defer server.mu.Unlock()
		become("first", agent.NeedsInput)
		become("seen", agent.Done)
		home.OK("seen", "seen")
		become("last", agent.NeedsInput)
	}()
	pushed := func(name string) bool {
		server.mu.Lock()
		defer server.mu.Unlock()
		return slices.ContainsFunc(server.tries, func(try string) bool { return strings.HasPrefix(try, name) })
	}
	fixture.Eventually(t, "the last push is sent", func() bool { return pushed("last") })
	if pushed("seen") {
		t.Error("the result that was seen was pushed")
	}
}
