package web_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// inEveryEngine runs a test with a Claude Code called login, which has a conversation and a change.
func inEveryEngine(t *testing.T, test func(t *testing.T, v fixture.Visitor, s *site, plugin *fixture.ControlPlugin, tunnel *tunnel)) {
	if err := control.CheckNotFromAgent(0, nil); err != nil {
		fixture.Unable(t, err)
	}
	for _, engine := range []fixture.Engine{fixture.Chromium, fixture.Firefox, fixture.WebKit} {
		t.Run(string(engine), func(t *testing.T) {
			tunnel := startTunnel(t)
			s := serve(t, fixture.ControlOn+fmt.Sprintf("web.public_url = %q", tunnel.URL))
			tunnel.leadTo(t, s.address)
			claude := s.StartClaude("app")
			claude.Set(fixture.Fields{"name": "login", "nameSource": "user"})
			s.Chat(claude.SessionID, claude.Dir).Prompt("Hash the password").Reply("It is **hashed** now.")
			s.Write("app/auth.go", "package auth\n\nconst rounds = 12\n")
			test(t, fixture.Visit(t, engine), s, claude.StartControl(), tunnel)
		})
	}
}

// wantOrders compares what reached the agent: each prompt's text, and each answer's request.
func wantOrders(t *testing.T, plugin *fixture.ControlPlugin, want ...string) {
	t.Helper()
	var got []string
	for _, order := range plugin.Taken() {
		got = append(got, order.Text+order.Decision.Request)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the agent got (-want +got):\n%s", diff)
	}
}

const promptBox = "Send a prompt"

func TestTheMainFlowsWorkInEveryEngine(t *testing.T) {
	inEveryEngine(t, func(t *testing.T, v fixture.Visitor, s *site, plugin *fixture.ControlPlugin, _ *tunnel) {
		see := func(step string, texts ...string) {
			t.Helper()
			v.See(texts...)
			if *shotsDir != "" {
				v.Picture(fmt.Sprintf("%s/%s-%s.png", *shotsDir, path.Base(t.Name()), step))
			}
		}
		v.Open(s.address)
		v.Type("pairing link", s.address+"/#token="+s.token)
		v.Tap("Pair")
		v.See("Live", "login")

		s.Declare("docs", agent.Working, "--name", "write-docs")
		see("list", "write-docs")

		plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "go test ./auth"})
		v.See("permission") // after which its row stays in place
		v.Tap("login")
		see("request", "go test ./auth", "Approve once")
		v.Tap("Approve once")
		v.See("Approved")

		v.Type(promptBox, "Add a test")
		v.Reload()
		v.Holds(promptBox, "Add a test")
		v.Tap("Send")
		v.Holds(promptBox, "")
		wantOrders(t, plugin, "r1", "Add a test")

		v.Tap("Conversation")
		see("conversation", "Hash the password", "It is hashed now.")

		v.Tap("Changes")
		v.Tap("Comment on line 3")
		v.Type("Your comment on line 3", "Use 14")
		v.Tap("Done")
		see("diff", "auth.go", "const rounds = 12", "Use 14")
		v.Tap("Send comments")
		fixture.Eventually(t, "the comment reaches the agent", func() bool { return len(plugin.Taken()) == 3 })
		fixture.WantIn(t, plugin.Taken()[2].Text, "auth.go", "const rounds = 12", "Use 14")

		s.spend("earlier", time.Now(), s.Path("app"), "fix-login", "claude-sonnet-4-5", 100_000)
		s.writeJournal()
		v.Open(s.address + "/#/usage?period=7d")
		see("usage", "fix-login", "$1.50")
		v.Tap("Model")
		v.See("claude-sonnet-4-5")
		v.Open(s.address + "/#/day?period=7d")
		v.Tap("subagent of parent")
		see("day", "1d23h", "Waits (1)")
	})
}

// A tunnel is a TLS proxy on loopback, such as `tailscale serve` is, whose link can fail.
type tunnel struct {
	*httptest.Server
	proxy atomic.Pointer[httputil.ReverseProxy]
	// down drops every request. loseReply passes the next action on, and drops its connection in place of the reply.
	// With cutAfterLoss, the link then goes down.
	down, loseReply, cutAfterLoss atomic.Bool
}

func startTunnel(t *testing.T) *tunnel {
	link := new(tunnel)
	link.Server = httptest.NewUnstartedServer(link)
	link.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	link.StartTLS()
	t.Cleanup(func() {
		link.cut() // or Close would wait for the stream
		link.Close()
	})
	return link
}

func (link *tunnel) leadTo(t *testing.T, address string) {
	target, err := url.Parse(address)
	fixture.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = link.Config.ErrorLog
	link.proxy.Store(proxy)
}

func (link *tunnel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if link.down.Load() {
		panic(http.ErrAbortHandler)
	}
	if r.Method == http.MethodPost && link.loseReply.Swap(false) {
		link.proxy.Load().ServeHTTP(httptest.NewRecorder(), r)
		if link.cutAfterLoss.Swap(false) {
			link.cut()
		}
		panic(http.ErrAbortHandler)
	}
	link.proxy.Load().ServeHTTP(w, r)
}

func (link *tunnel) cut() {
	link.down.Store(true)
	link.CloseClientConnections()
}

func TestBehindAProxyThatIsCutNoActionIsLostOrDoubled(t *testing.T) {
	inEveryEngine(t, func(t *testing.T, v fixture.Visitor, s *site, plugin *fixture.ControlPlugin, link *tunnel) {
		v.Open(link.URL + "/#token=" + s.token)
		v.Tap("login")
		v.Type(promptBox, "one")

		link.cut()
		v.See("Stale")
		plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "go test ./auth"})
		link.down.Store(false)
		v.See("Live", "go test ./auth")
		v.Tap("Approve once")
		v.See("Approved")

		// A browser may send a request again by itself if its connection closes before the reply.
		link.loseReply.Store(true)
		v.Tap("Send")
		v.Await(`/Sent|arrived/.test(document.body.innerText)`)
		if v.Eval(`document.body.innerText.includes("may or may not")`) == "true" { // WebKit does not
			v.Tap("Send")
		}
		v.Holds(promptBox, "")
		wantOrders(t, plugin, "r1", "one")

		// With no reply at all, the draft stays, and it is the person who sends it again.
		v.Type(promptBox, "two")
		link.cutAfterLoss.Store(true)
		link.loseReply.Store(true)
		v.Tap("Send")
		v.See("Stale", "may or may not have arrived")
		link.down.Store(false)
		v.Reload()
		v.Holds(promptBox, "two")
		v.Tap("Send")
		v.See("had arrived already")
		v.Holds(promptBox, "")
		wantOrders(t, plugin, "r1", "one", "two")

		v.Type(promptBox, "two") // and this time it is meant
		v.Tap("Send")
		v.Holds(promptBox, "")
		wantOrders(t, plugin, "r1", "one", "two", "two")
	})
}

func TestOnlyTheSameKeyAndBodyCountAsARepeat(t *testing.T) {
	s, plugin, _ := controlled(t)
	path := "/api/agents/" + string(s.Only().ID) + "/send"
	for _, send := range [][2]string{{"a", "one"}, {"a", "one"}, {"a", "two"}, {"b", "two"}, {"", "three"}, {"", "three"}} {
		s.want(200, "POST", path, `{"text": "`+send[1]+`"}`, "Idempotency-Key", send[0])
	}
	wantOrders(t, plugin, "one", "two", "two", "three", "three")
	s.want(413, "POST", path, strings.Repeat(" ", 2<<20), "Idempotency-Key", "c")
}
