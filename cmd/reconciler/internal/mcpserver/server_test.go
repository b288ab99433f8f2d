package mcpserver

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"reconciler/cmd/reconciler/internal/await"
	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestMain(m *testing.M) { fixture.Main(m) }

type client struct {
	*mcp.ClientSession
	t      *testing.T
	hangUp func()
}

// connect mounts the server in ~/app, under a shell that is itself a working agent of the tool "me".
func connect(t *testing.T, home *fixture.Home, args ...string) client {
	const host = `"$0" declare --id me --tool me --pid $$ && "$0" mcp "$@"; exit $?`
	cmd := home.Command("/bin/sh", append([]string{"-c", host, fixture.Binary(t)}, args...)...)
	cmd.Dir = home.Path("app")
	input, err := cmd.StdinPipe()
	fixture.Must(t, err)
	output, err := cmd.StdoutPipe()
	fixture.Must(t, err)
	fixture.Must(t, cmd.Start())
	hangUp := sync.OnceFunc(func() {
		input.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("the server did not end cleanly with its input: %v", err)
		}
	})
	t.Cleanup(hangUp)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: output, Writer: input}, nil)
	fixture.Must(t, err)
	return client{session, t, hangUp}
}

// call returns a result's text, which for a client with no structured content is all there is.
func (c client) call(tool string, arguments fixture.Fields) (text string, failed bool) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return err.Error(), true
	}
	text = result.Content[0].(*mcp.TextContent).Text
	if !result.IsError && !cmp.Equal(fixture.Decode[any](c.t, text), result.StructuredContent) {
		c.t.Errorf("the text is %s, but the structure %v", text, result.StructuredContent)
	}
	return text, result.IsError
}

// sum is an outcome, if any, and each agent's tool with its relation to the caller.
func (c client) sum(tool string, arguments fixture.Fields) string {
	c.t.Helper()
	text, _ := c.call(tool, arguments)
	output := fixture.Decode[waitOutput](c.t, text)
	var words []string
	for _, r := range output.Agents {
		switch {
		case r.Self:
			r.Tool += ":self"
		case r.SameWorktree:
			r.Tool += ":worktree"
		case r.SameRepo:
			r.Tool += ":repo"
		}
		words = append(words, r.Tool)
	}
	slices.Sort(words)
	return strings.TrimSpace(string(output.Outcome) + " " + strings.Join(words, " "))
}

func TestTheToolsOnlyReadAndKeepTheirSchemas(t *testing.T) {
	t.Parallel()
	listed, err := connect(t, fixture.NewConfinedHome(t, "")).ListTools(t.Context(), nil)
	fixture.Must(t, err)
	tools := map[string]*mcp.Tool{}
	for _, tool := range listed.Tools {
		if tools[tool.Name] = tool; !tool.Annotations.ReadOnlyHint {
			t.Errorf("%s is not marked read-only", tool.Name)
		}
	}
	fixture.KeepsFields(t, "testdata/compat/tools.json", fixture.JSON(t, tools))
}

func TestAnAgentSeesWhoElseIsThere(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, fixture.FragileSource)
	claude := home.StartClaude("app")
	claude.Set(fixture.Fields{"name": "secret title"})
	claude.Event("UserPromptSubmit", fixture.Fields{"prompt": "secret prompt"})
	home.Declare("secret name", agent.Working, "--tool", "near", "--worktree", home.Worktree("app", "topic", "topic"))
	far := home.Declare("secret too", agent.Idle, "--worktree", home.Repo("site", "other/site"))
	c := connect(t, home)
	for want, selection := range map[string]fixture.Fields{
		"bot claude:worktree me:self near:repo": nil,
		"claude:worktree me:self near:repo":     {"repo": "acme/*"},
		"claude:worktree me:self":               {"worktree": "."},
		"near:repo":                             {"tools": []string{"near", "bot"}, "states": []string{"working"}},
		"bot":                                   {"ids": []string{far.Short()}},
		"":                                      {"tools": []string{"codex"}},
	} {
		if got := c.sum("list_agents", selection); got != want {
			t.Errorf("%v: got %q, want %q", selection, got, want)
		}
	}
	home.BreakSource()
	text, _ := c.call("list_agents", nil)
	if strings.Contains(text, "secret") || strings.Contains(text, claude.SessionID) || strings.Contains(text, "all.json") {
		t.Errorf("prose, a tool's own id or an error's text: %s", text)
	}
	fixture.KeepsFields(t, "testdata/compat/list_agents.json", text)
}

func TestNoCallWidensTheCommandLinesFilter(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Declare("a", agent.Idle, "--worktree", home.Repo("site", "other/site"))
	c := connect(t, home, "--repo", "acme/app")
	other := fixture.Fields{"repo": "other/site"}
	if listed, waited := c.sum("list_agents", other), c.sum("wait_for_agents", other); listed != "" || waited != "unmatched" {
		t.Errorf("listed %q, waited %q", listed, waited)
	}
}

func TestANameRevealsNoAgentOutsideTheCommandLinesFilter(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Declare("a", agent.Idle, "--name", "twin", "--tool", "far", "--worktree", home.Repo("site", "other/site"))
	home.Declare("b", agent.Idle, "--name", "twin", "--tool", "near")
	c := connect(t, home, "--repo", "acme/app")
	for tool, want := range map[string]string{"list_agents": "near:worktree", "wait_for_agents": "reached near:worktree"} {
		if got := c.sum(tool, fixture.Fields{"ids": []string{"twin"}}); got != want {
			t.Errorf("%s: got %q, want %q", tool, got, want)
		}
	}
}

func TestAFailedRunIsListedAsEnded(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Declare("a", agent.Working, "--name", "near")
	home.Declare("b", agent.Working, "--name", "far", "--worktree", home.Repo("site", "other/site"))
	home.OK("declare", "--id", "a", "--end", "--last-turn", "failed")
	home.OK("declare", "--id", "b", "--end", "--last-turn", "failed")
	text, _ := connect(t, home, "--repo", "acme/app").call("list_agents", nil)
	var got []string
	for _, a := range fixture.Decode[listOutput](t, text).Ended {
		got = append(got, a.Name+" "+string(a.State)+" "+string(a.LastTurn))
	}
	if want := []string{"near gone failed"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWaitForAgents(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	c := connect(t, home)
	if got := c.sum("wait_for_agents", nil); got != "unmatched" {
		t.Errorf("alone: %s", got)
	}
	home.Declare("a", agent.Working)
	if got := c.sum("wait_for_agents", fixture.Fields{"timeout_seconds": 0.2}); !strings.HasPrefix(got, string(await.TimedOut)) {
		t.Errorf("beside one that works: %s", got)
	}
	waited := make(chan string, 1)
	go func() {
		text, _ := c.call("wait_for_agents", fixture.Fields{"for": []string{"finished"}, "count": 2})
		waited <- text
	}()
	if got := c.sum("list_agents", nil); got != "bot:worktree me:self" {
		t.Errorf("during a wait: %s", got)
	}
	home.Declare("a", agent.Done)
	home.Declare("b", agent.Done)
	text := <-waited
	if output := fixture.Decode[waitOutput](t, text); output.Outcome != await.Reached || len(output.Agents) != 2 {
		t.Errorf("got %s", text)
	}
	fixture.KeepsFields(t, "testdata/compat/wait_for_agents.json", text)
}

func TestTheServerEndsWithItsInputEvenDuringAWait(t *testing.T) {
	t.Parallel()
	c := connect(t, fixture.NewConfinedHome(t, ""))
	failed := make(chan bool)
	go func() {
		_, cut := c.call("wait_for_agents", fixture.Fields{"count": 1, "timeout_seconds": 3600})
		failed <- cut
	}()
	if got := c.sum("list_agents", nil); got != "me:self" {
		t.Errorf("got %s", got)
	}
	c.hangUp()
	if !<-failed {
		t.Error("the wait was answered")
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	t.Parallel()
	c := connect(t, fixture.NewConfinedHome(t, ""))
	for want, arguments := range map[string]fixture.Fields{
		"needs_input": {"states": []string{"busy"}}, "finished": {"for": []string{"ready"}}, "3600": {"timeout_seconds": 1e9},
		"count": {"count": -1}, "OWNER/NAME": {"repo": "a/b/c"}, "colour": {"colour": "red"}, "not an agent's name": {"ids": []string{"mine"}},
		"tools: ": {"tools": []string{"My Bot"}}, "states has an empty": {"states": []string{""}},
	} {
		if text, failed := c.call("wait_for_agents", arguments); !failed || !strings.Contains(text, want) || strings.Contains(text, "--") {
			t.Errorf("%v: %s", arguments, text)
		}
	}
}
