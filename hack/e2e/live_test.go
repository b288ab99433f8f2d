//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reconciler/hack/model"
	rows "reconciler/reconcile/agent"
)

// figures is the one agent of a machine, with the quotas.
type figures struct {
	rows.Agent
	quotas []rows.Quota
}

// expectFigures waits until `who --json`, with those flags, gives what describe turns into want.
func (m *machine) expectFigures(want string, describe func(figures) string, flags ...string) {
	m.Helper()
	m.within(stale, func() error {
		out := m.reconciler(append([]string{"who", "--json"}, flags...)...)
		var listing struct {
			Agents []rows.Agent
			Quotas []rows.Quota
		}
		if err := json.Unmarshal([]byte(out), &listing); err != nil || len(listing.Agents) != 1 {
			return fmt.Errorf("want one agent: %s", out)
		}
		if got := describe(figures{listing.Agents[0], listing.Quotas}); got != want {
			return fmt.Errorf("got %q, want %q: %s", got, want, out)
		}
		return nil
	})
}

func contextOf(f figures) string {
	if f.Usage.ContextPercent == nil {
		return fmt.Sprint(f.Usage.ContextTokens)
	}
	return fmt.Sprintf("%d %d%%", f.Usage.ContextTokens, *f.Usage.ContextPercent)
}

func quotasOf(f figures) (text string) {
	for _, q := range f.quotas {
		text += fmt.Sprintf("%s %.0f%% ", q.Window(), q.UsedPercent)
	}
	return strings.TrimSpace(text)
}

// A liveAgent is an agent with what it shows of the bill in TestLiveUsage.
type liveAgent struct {
	agent
	// show makes it show its context, and screen is what it then shows.
	show, screen string
	context      string
	// fromLog says that only its transcript has the context, which plain `who` does not read.
	fromLog bool
	// tasks are prompts that leave one of two tasks done.
	tasks        []string
	quota, limit bool
}

// withSetUp returns the agent with a further step in its set-up, which may change the environment.
func (a agent) withSetUp(step func(m *machine, env []string) []string) agent {
	setUp := a.setUp
	a.setUp = func(m *machine, dir string) []string { return step(m, setUp(m, dir)) }
	return a
}

// withSetting returns the agent with text put into a settings file, ahead of a mark.
func (a agent) withSetting(path, mark, text string) agent {
	return a.withSetUp(func(m *machine, env []string) []string {
		held, err := os.ReadFile(filepath.Join(m.home, path))
		if err != nil {
			m.Fatal(err)
		}
		if !strings.Contains(string(held), text) {
			m.write(path, strings.Replace(string(held), mark, text+mark, 1))
		}
		return env
	})
}

func TestLiveUsage(t *testing.T) {
	// Claude Code heeds the quota's headers only with a subscription's token.
	subscribed := claude.withSetUp(func(_ *machine, env []string) []string {
		env = slices.DeleteFunc(env, func(v string) bool { return strings.HasPrefix(v, "ANTHROPIC_API_KEY=") })
		return append(env, "CLAUDE_CODE_OAUTH_TOKEN="+madeUpKey, "CLAUDE_CODE_ENABLE_TODO_TOOLS=1")
	})
	const todos = `{"todos":[{"content":"a","status":"completed","priority":"low"},{"content":"b","status":"pending","priority":"low"}]}`
	for name, a := range map[string]liveAgent{
		"claude": {
			agent: subscribed, show: "/context", screen: "(25%)", context: "101000 25%", quota: true, limit: true,
			tasks: []string{
				`TaskCreate {"subject":"a","description":"a"}`, `TaskCreate {"subject":"b","description":"b"}`, `TaskUpdate {"taskId":"1","status":"completed"}`,
			},
		},
		"codex": {
			agent: codex.withSetting(".codex/config.toml", "[features]", "[tools.update_plan]\nenabled = true\n"),
			show:  "/status", screen: "64% left", context: "101500 36%", quota: true, limit: true,
			tasks: []string{`update_plan {"plan":[{"step":"a","status":"completed"},{"step":"b","status":"pending"}]}`},
		},
		"opencode": {agent: opencode, screen: "51%", context: "101500 51%", tasks: []string{"todowrite " + todos}, limit: true},
		"opencode2": {
			agent:  opencode2.withSetting(".config/opencode/opencode.json", `"autoupdate"`, `"experimental": {"todo": true}, `),
			screen: "51%", context: "101500 51%", tasks: []string{"todowrite " + todos}, limit: true,
		},
		"kilo": {agent: kilo, screen: "51%", context: "101500 51%", tasks: []string{"todowrite " + todos}, limit: true},
		"pi":   {agent: pi, screen: "79.3%", context: "101500 79%"},
		"gemini": {
			agent: gemini.with("--yolo"), context: "101000", fromLog: true,
			tasks: []string{`write_todos {"todos":[{"description":"a","status":"completed"},{"description":"b","status":"pending"}]}`},
		},
		"qwen": {
			// Without this setting it knows no window, and shows no percentage.
			agent:  qwen.withSetting(".qwen/settings.json", `"general"`, `"model": {"generationConfig": {"contextWindowSize": 250000}}, `),
			screen: "40.6%", context: "101500 41%", fromLog: true,
			tasks: []string{`todo_write {"todos":[{"id":"1","content":"a","status":"completed"},{"id":"2","content":"b","status":"pending"}]}`},
		},
	} {
		t.Run(name, func(t *testing.T) { isolated(t, a.story) })
	}
}

func (a liveAgent) story(m *machine) {
	dir := m.repo("app")
	m.install(a.agent, dir)
	term := m.start(a.agent, dir)
	turn := func(label, prompt string) {
		term.press("-l", label+" "+prompt)
		term.await(label)
		time.Sleep(3 * keyGap)
		term.press("Enter")
		term.await(model.Done(label))
		m.expect(a.tool + " idle completed")
	}

	m.step("context and tokens")
	turn("first", "SAY USE 1000 500 100000 0 QUOTA 42 7")
	m.expectFigures(a.context, contextOf, "--long")
	m.expectFigures("100000", func(f figures) string { return fmt.Sprint(f.Usage.CacheRead) }, "--long")
	if !a.fromLog {
		m.expectFigures(a.context, contextOf)
	}
	if a.quota {
		m.expectFigures("5h 42% 7d 7%", quotasOf, "--long")
	}
	if a.show != "" {
		term.prompt(a.show)
	}
	m.within(stale, func() error {
		if !strings.Contains(term.screen(), a.screen) {
			return fmt.Errorf("the agent itself does not show %q", a.screen)
		}
		return nil
	})
	if a.tool == "codex" { // its status is a dialog
		term.press("Escape")
		term.awaitGone("esc close")
	}

	m.step("tasks")
	for i, call := range a.tasks {
		turn(fmt.Sprint("task", i), "TOOL "+call)
	}
	if a.tasks != nil {
		m.expectFigures("1/2", func(f figures) string { return f.Tasks.String() }, "--long")
	}
	m.Log("\n" + m.reconciler("who", "--long"))

	if a.limit {
		m.step("a rate limit")
		term.prompt("LIMIT 600")
		m.expectFigures("10m0s", func(f figures) string { return time.Until(f.LimitedUntil).Round(5 * time.Minute).String() })
		if line := m.reconciler("status"); !strings.HasPrefix(line, "1 limited until ") {
			m.Errorf("status = %q, want the limit", line)
		}
	}
}
