//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/hack/model"
)

// A billing is one agent's way through a subagent, a resume, a fork and a compaction.
type billing struct {
	agent
	story    func(m *machine, dir string)
	sessions int // the original and its forks
	// These are texts by which to know requests.
	compaction string
	unrecorded []string // what docs/usage.md lists as never reaching a file
	merged     int64    // requests whose tokens the agent adds to another's record
}

type usageRow struct {
	Repo, Model   string
	Partial       bool `json:"cost_partial"`
	Requests      int64
	Input, Output int64
	CacheRead     int64   `json:"cache_read"`
	CacheWrite    int64   `json:"cache_write"`
	Cost          float64 `json:"cost_usd"`
}

type usageReport struct {
	Total  usageRow
	Rows   []usageRow
	Errors []any
	Quotas []struct {
		WindowMinutes int     `json:"window_minutes"`
		UsedPercent   float64 `json:"used_percent"`
	}
}

func (m *machine) usage(args ...string) usageReport {
	m.Helper()
	return fixture.Decode[usageReport](m, m.reconciler(append([]string{"usage", "--json"}, args...)...))
}

// headless runs a command line to its end, and returns its output. Updating the index after each
// one makes the final totals those of many partial reads.
func (m *machine) headless(a agent, dir, line string) string {
	m.Helper()
	m.step(line)
	out := m.run("env", slices.Concat([]string{"-C", dir, "-u", "CI"}, a.setUp(m, dir), []string{"timeout", "170", "bash", "-c", line})...)
	m.reconciler("usage", "--update")
	return out
}

// turn prompts with a label, and waits for the reply.
func (t *terminal) turn(label, order string) {
	t.m.Helper()
	t.prompt(label + " " + order)
	t.await(model.Done(label))
}

// awaitRequest waits until the model has billed a request that holds text.
func (m *machine) awaitRequest(text string) {
	m.Helper()
	m.until(func() error {
		if !slices.ContainsFunc(m.model.Bills(), func(b model.Bill) bool { return strings.Contains(b.Request, text) }) {
			return fmt.Errorf("no request holds %q", text)
		}
		return nil
	})
}

// awaitSubagent waits for a request that has the errand, but not the prompt that asked for it.
func (m *machine) awaitSubagent() {
	m.Helper()
	m.until(func() error {
		if !slices.ContainsFunc(m.model.Bills(), func(b model.Bill) bool {
			return strings.Contains(b.Request, "errand SAY") && !strings.Contains(b.Request, "SUB errand") && !strings.Contains(b.Request, "TOOL Agent")
		}) {
			return errors.New("no subagent has made a request")
		}
		return nil
	})
}

func TestUsageEqualsWhatWasBilled(t *testing.T) {
	for _, b := range []billing{
		{agent: claude, story: claudeBilling, sessions: 2, compaction: "create a detailed summary"},
		{agent: codex, story: codexBilling, sessions: 2, compaction: "CONTEXT CHECKPOINT COMPACTION", unrecorded: []string{"single-line task title"}},
		{agent: opencode, story: openCodeBilling(opencode), sessions: 2, compaction: "<template>", unrecorded: []string{"title generator"}},
		{agent: opencode2, story: openCodeBilling(opencode2), sessions: 2, compaction: "<template>", unrecorded: []string{"You name conversations"}},
		{agent: kilo, story: openCodeBilling(kilo), sessions: 2, compaction: "<template>", unrecorded: []string{"title generator"}},
		{agent: pi, story: piBilling, sessions: 2, compaction: "summarization assistant", merged: 1},
		{agent: gemini, story: geminiBilling, sessions: 1, compaction: "state_snapshot", unrecorded: []string{"state_snapshot"}},
		{agent: qwen, story: qwenBilling, sessions: 2, compaction: "state_snapshot"},
		{agent: kimi, story: kimiBilling, sessions: 2, compaction: "Create a handoff summary"},
		{agent: copilot, story: copilotBilling, sessions: 1, compaction: "create a detailed summary"},
		{agent: grok, story: grokBilling, sessions: 2, compaction: "faithful, concise summary",
			unrecorded: []string{"faithful, concise summary", "dashboard line", "session title"}},
	} {
		t.Run(strings.Fields(b.command)[0], func(t *testing.T) {
			isolated(t, func(m *machine) {
				m.model.Meter()
				b.story(m, m.repo("app"))
				b.check(m)
			})
		})
	}
}

func (b billing) check(m *machine) {
	m.until(func() error {
		billed := usageRow{Requests: -b.merged}
		for _, bill := range m.model.Bills() {
			if !slices.ContainsFunc(b.unrecorded, func(text string) bool { return strings.Contains(bill.Request, text) }) {
				billed.Requests++
				billed.Input += bill.Input
				billed.Output += bill.Output
				billed.CacheRead += bill.CacheRead
				billed.CacheWrite += bill.CacheWrite
			}
		}
		got := m.usage().Total
		got.Cost, got.Partial = 0, false
		if got != billed {
			return fmt.Errorf("usage gives %+v, but the model billed %+v", got, billed)
		}
		return nil
	})
	if !slices.ContainsFunc(m.model.Bills(), func(bill model.Bill) bool { return strings.Contains(bill.Request, b.compaction) }) {
		m.Error("the agent did not compact")
	}
	report := m.usage("--by", "repo,session")
	m.Logf("%d of %d requests: %+v", report.Total.Requests, len(m.model.Bills()), report.Rows)
	if len(report.Errors) > 0 {
		m.Errorf("errors: %v", report.Errors)
	}
	if len(report.Rows) != b.sessions {
		m.Errorf("%d sessions, want %d", len(report.Rows), b.sessions)
	}
	for _, row := range report.Rows {
		if row.Repo != "acme/app" {
			m.Errorf("a session is in the repository %q", row.Repo)
		}
	}
	if err := os.Remove(".local/state/reconciler/usage.db"); err != nil {
		m.Fatal(err)
	}
	if fresh := m.usage("--by", "repo,session"); !slices.Equal(fresh.Rows, report.Rows) {
		m.Errorf("a new index gives %+v", fresh.Rows)
	}
}

func claudeBilling(m *machine, dir string) {
	m.headless(claude, dir, `claude -p "first SUB errand SAY"`)
	m.awaitSubagent()
	m.headless(claude, dir, `claude -p --continue --model sonnet "second SAY"`)
	m.headless(claude, dir, `claude -p --continue --fork-session "third SAY"`)
	m.headless(claude, dir, `claude -p --continue /compact`)
	// Claude's own figure goes on through a resume and a fork.
	own := fixture.Decode[struct {
		Cost float64 `json:"total_cost_usd"`
	}](m, m.headless(claude, dir, `claude -p --continue --output-format json "fourth SAY"`))
	if got := m.usage().Total.Cost; math.Abs(got-own.Cost) > 1e-8 {
		m.Errorf("the cost is %v, and by Claude's count %v", got, own.Cost)
	}
}

func codexBilling(m *machine, dir string) {
	for name, value := range map[string]string{
		"used-percent": "42", "window-minutes": "300", "reset-at": strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10),
	} {
		m.model.SetHeader("x-codex-primary-"+name, value)
	}
	m.headless(codex, dir, `codex exec "first SAY"`)
	term := m.start(codex.with("resume --last --include-non-interactive --no-daemon"), dir)
	term.turn("second", "SUB errand SAY")
	m.awaitSubagent()
	term.prompt("/fork")
	term.await("Use current Git worktree")
	term.press("Enter")
	term.await("forked from")
	term.turn("third", "SAY")
	term.prompt("/compact")
	term.await("Context compacted")
	term.turn("fourth", "SAY")
	if quotas := m.usage().Quotas; len(quotas) != 1 || quotas[0].UsedPercent != 42 || quotas[0].WindowMinutes != 300 {
		m.Errorf("quotas: %+v", quotas)
	}
}

func openCodeBilling(a agent) func(*machine, string) {
	return func(m *machine, dir string) {
		m.headless(a, dir, a.command+` run first SUB errand SAY`)
		m.awaitSubagent()
		// A full context makes it compact.
		m.headless(a, dir, a.command+` run --continue USE 1000 50 198000 0 second SAY`)
		m.headless(a, dir, a.command+` run --continue --fork third SAY`)
	}
}

// Pi has no subagents.
func piBilling(m *machine, dir string) {
	m.write(".pi/agent/settings.json", `{"defaultProvider": "local", "defaultModel": "scripted", "compaction": {"keepRecentTokens": 1}}`)
	m.headless(pi, dir, `pi -p "first SAY"`)
	m.headless(pi, dir, `pi -p --continue "USE 1000 50 120000 0 second SAY"`)
	m.headless(pi, dir, `pi -p --continue "third SAY"`)
	m.headless(pi, dir, `pi -p --fork ~/.pi/agent/sessions/*/*.jsonl "fourth SAY"`)
}

// Gemini has no fork.
func geminiBilling(m *machine, dir string) {
	m.headless(gemini, dir, `gemini --yolo -p "first SUB errand SAY"`)
	m.awaitSubagent()
	m.headless(gemini, dir, `gemini --yolo --resume latest -p "USE 1000 50 900000 0 second RUN true"`)
}

func qwenBilling(m *machine, dir string) {
	m.headless(qwen, dir, `qwen --yolo -p "first SUB errand SAY"`)
	m.awaitSubagent()
	term := m.start(qwen.with("--continue"), dir)
	term.turn("second", "SAY")
	term.prompt("/branch")
	term.await("Branched")
	term.turn("third", "SAY")
	term.prompt("/compress")
	m.awaitRequest("state_snapshot")
}

func kimiBilling(m *machine, dir string) {
	m.headless(kimi, dir, `kimi -p 'first TOOL Agent {"prompt": "errand SAY", "description": "Errand"}'`)
	m.awaitSubagent()
	// The fork is named, because --continue can pick the original.
	said := m.headless(kimi, dir, `kimi fork --yes`)
	fork := regexp.MustCompile(`Forked to (\S+)`).FindStringSubmatch(said)
	if fork == nil {
		m.Fatalf("no session is named in %q", said)
	}
	m.headless(kimi, dir, `kimi --session `+fork[1]+` -p "USE 1000 50 255000 0 second SAY"`)
	m.headless(kimi, dir, `kimi --session `+fork[1]+` -p "third SAY"`)
}

func grokBilling(m *machine, dir string) {
	m.headless(grok, dir, `grok --always-approve -p "first SUB errand SAY"`)
	m.awaitSubagent()
	m.headless(grok, dir, `grok --continue --fork-session -p "second SAY"`)
	m.headless(grok, dir, `grok --continue -p /compact`)
	m.headless(grok, dir, `grok --continue -p "third SAY"`)
}

func copilotBilling(m *machine, dir string) {
	m.headless(copilot, dir, `copilot --allow-all -p 'first TOOL task {"prompt": "errand SAY", "description": "Errand", "name": "errand", "agent_type": "general-purpose"}'`)
	m.awaitSubagent()
	m.headless(copilot, dir, `copilot --allow-all --continue -p /compact`)
	m.headless(copilot, dir, `copilot --allow-all --continue -p "second SAY"`)
}

// These agents choose a model by themselves. When one of them gets a new default, update resources/prices.
func TestDefaultModelsHaveAPrice(t *testing.T) {
	for _, c := range []struct {
		agent
		line string
	}{
		{claude, `claude -p SAY`},
		{codex, `sed -i '/^model = /d' ~/.codex/config.toml && codex exec SAY`},
		{gemini, `env -u GEMINI_MODEL gemini -p SAY`},
	} {
		t.Run(c.tool, func(t *testing.T) {
			isolated(t, func(m *machine) {
				m.headless(c.agent, m.repo("app"), c.line)
				report := m.usage("--by", "model")
				m.Logf("%+v", report.Rows)
				if len(report.Rows) == 0 || slices.ContainsFunc(report.Rows, func(row usageRow) bool { return row.Cost == 0 || row.Partial }) {
					m.Errorf("got %+v, want a whole price for each model", report.Rows)
				}
			})
		})
	}
}

func TestClaudesFiguresMoveDuringATurnAndAgreeInEveryView(t *testing.T) {
	isolated(t, func(m *machine) {
		dir := m.repo("app")
		m.install(claude, dir)
		describe := func(f figures) string {
			return fmt.Sprintf("%s %d $%.2f", f.State, f.Usage.ContextTokens, f.Usage.CostUSD)
		}
		term := m.start(claude.with("--allowedTools Bash"), dir)
		term.prompt("USE 100000 10000 0 0 RUN tail -f /dev/null")
		m.expectFigures("working 100000 $0.00", describe) // A cost comes only from the transcript.
		m.expectFigures("working 100000 $0.60", describe, "--long")
		if cost := m.usage().Total.Cost; math.Abs(cost-0.6) > 0.005 {
			m.Errorf("usage gives $%v, want $0.60", cost)
		}
		term.press("Escape")
		m.expect("claude idle interrupted")
		term.prompt("/exit")
		m.expect()

		m.step("a fork")
		term = m.start(claude.with("--continue --fork-session"), dir)
		term.turn("forked", "SAY USE 50000 0 0 0")
		m.expectFigures("idle 50000 $0.20", describe, "--long")
	})
}
