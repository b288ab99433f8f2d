package usage_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
)

// meterRun is a meter over one agent, on a clock of its own.
type meterRun struct {
	t     *testing.T
	meter *usage.Meter
	row   agent.Agent
	now   time.Time
}

func newMeterRun(t *testing.T, home *fixture.Home, tool, id string, state agent.State) *meterRun {
	row := agent.Agent{Tool: tool, SessionIDs: []string{id}, Status: agent.Status{State: state}}
	return &meterRun{t, usage.NewMeter(home.Config(), formats(home)), row, time.Date(2026, 10, 1, 10, 0, 0, 0, time.UTC)}
}

func (r *meterRun) snapshotAfter(wait time.Duration) reconcile.Snapshot {
	r.now = r.now.Add(wait)
	snapshot := reconcile.Snapshot{ObservedAt: r.now, Agents: []agent.Agent{r.row}}
	r.meter.Fill(r.t.Context(), &snapshot, time.Minute)
	return snapshot
}

func (r *meterRun) after(wait time.Duration) agent.Agent { return r.snapshotAfter(wait).Agents[0] }

func TestARestingAgentsFilesAreLookedAtLessAndLess(t *testing.T) {
	home := fixture.NewHome(t)
	home.Append(transcriptPath, claudeReply("a", 1))
	run := newMeterRun(t, home, "claude", "one", agent.Idle)
	for range 10 {
		run.after(time.Minute)
	}
	home.Append(transcriptPath, claudeReply("b", 10))
	wantEqual(t, run.after(30*time.Second).Usage.Output, 1)
	wantEqual(t, run.after(30*time.Second).Usage.Output, 11)

	home.Append(transcriptPath, claudeReply("c", 100))
	run.row.State = agent.Working
	wantEqual(t, run.after(0).Usage.Output, 111)
	home.Append(transcriptPath, claudeReply("c", 200))
	wantEqual(t, run.after(time.Second).Usage, agent.Usage{Output: 211, CostUSD: 0.005275})
}

func TestOnlyNewBytesOfATranscriptAreRead(t *testing.T) {
	home := fixture.NewHome(t)
	lines := make([]string, 9)
	for i := range lines {
		lines[i] = claudeReply(fmt.Sprint(i), 1)
	}
	path := home.Append(transcriptPath, lines...)
	run := newMeterRun(t, home, "claude", "one", agent.Working)
	run.after(0)
	// A change in the middle would count as a new response if it were read.
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	fixture.Must(t, err)
	_, err = f.WriteAt([]byte(claudeReply("x", 5)), int64(4*(len(lines[0])+1)))
	fixture.Must(t, err)
	fixture.Must(t, f.Close())
	home.Append(transcriptPath, claudeReply("last", 100))
	wantEqual(t, run.after(time.Second).Usage.Output, 109)
}

func TestAContextHasAPercentageOnlyWithItsWindow(t *testing.T) {
	home := fixture.NewHome(t)
	home.Append(transcriptPath, `{"type":"assistant","message":{"id":"a","model":"unlisted","usage":{"input_tokens":156000}}}`)
	run := newMeterRun(t, home, "claude", "one", agent.Working)
	wantEqual(t, run.after(0).Usage, agent.Usage{Model: "unlisted", ContextTokens: 156_000, Input: 156_000})

	run.row.ContextWindow, run.row.Usage = 400_000, agent.Usage{ContextTokens: 40_000, ContextPercent: new(10), CostUSD: 2}
	wantEqual(t, run.after(0).Usage, agent.Usage{Model: "unlisted", ContextTokens: 156_000, ContextPercent: new(39), Input: 156_000})
}

func TestTheCostComesFromTheTranscriptAndNotFromAnOlderReport(t *testing.T) {
	home := fixture.NewHome(t)
	inherited := strings.Replace(claudeReply("a", 9_000_000), `"sessionId"`, `"requestSessionId":"original","sessionId"`, 1)
	home.Append(transcriptPath, inherited, claudeReply("b", 1_000_000))
	run := newMeterRun(t, home, "claude", "one", agent.Working)
	run.row.Usage.CostUSD = 225
	wantEqual(t, run.after(0).Usage.CostUSD, 25)
}

func TestALimitInATranscriptHoldsUntilItsResetOrTheNextResponse(t *testing.T) {
	home := fixture.NewHome(t)
	run := newMeterRun(t, home, "claude", "one", agent.Idle)
	reset := run.now.Add(time.Hour)
	refusal := fmt.Sprintf(`{"type":"assistant","quotaLimits":{"status":"rejected","rateLimitType":"five_hour","resetsAt":%d}}`, reset.Unix())
	home.Append(transcriptPath, refusal)
	wantEqual(t, run.after(0).LimitedUntil, reset)
	wantEqual(t, len(run.snapshotAfter(0).Quotas), 1)
	home.Append(transcriptPath, `{"type":"assistant","message":{"id":"a","usage":{"input_tokens":1}}}`)
	wantEqual(t, run.after(time.Minute).LimitedUntil, time.Time{})
	home.Append(transcriptPath, refusal)
	wantEqual(t, run.after(time.Minute).LimitedUntil, reset)
	wantEqual(t, run.after(time.Hour).LimitedUntil, time.Time{})
	wantEqual(t, len(run.snapshotAfter(0).Quotas), 0)
}

func TestTasks(t *testing.T) {
	const list = `[{"status":"completed"},{"status":"in_progress"},{"status":"cancelled"}]`
	for name, c := range map[string]struct {
		tool  string
		files map[string]string
	}{
		"claude's files": {"claude", map[string]string{
			transcriptPath: "{}", ".claude/tasks/one/1.json": `{"status":"completed"}`, ".claude/tasks/one/2.json": `{"status":"pending"}`,
			".claude/tasks/one/3.json": `{"sta`, ".claude/tasks/other/1.json": `{"status":"pending"}`,
		}},
		"claude's TodoWrite": {"claude", map[string]string{
			transcriptPath: `{"message":{"content":[{"type":"tool_use","name":"TodoWrite","input":{"todos":` + list + `}}]}}` + "\n" +
				`{"isSidechain":true,"message":{"content":[{"type":"tool_use","name":"TodoWrite","input":{"todos":[]}}]}}`,
		}},
		"codex": {"codex", map[string]string{
			".codex/sessions/2026/10/01/rollout-one.jsonl": fmt.Sprintf(`{"payload":{"type":"function_call","name":"update_plan","arguments":%q}}`, `{"plan":`+list+`}`),
		}},
		"gemini": {"gemini", map[string]string{".gemini/tmp/app/chats/session-one.jsonl": `{"toolCalls":[{"name":"write_todos","status":"success","args":{"todos":` + list + `}}]}`}},
		"qwen":   {"qwen", map[string]string{".qwen/projects/app/chats/one.jsonl": "{}", ".qwen/todos/one.json": `{"todos":` + list + `}`}},
	} {
		t.Run(name, func(t *testing.T) {
			home := fixture.NewHome(t)
			for path, text := range c.files {
				home.Append(path, text)
			}
			wantEqual(t, newMeterRun(t, home, c.tool, "one", agent.Idle).after(0).Tasks, agent.Tasks{Done: 1, Total: 2})
		})
	}
}

func TestAnOpenCodeSessionHasItsChildrenAndNotWhatItWasForkedFrom(t *testing.T) {
	home := fixture.NewHome(t)
	fixture.Must(t, database(t, home, "opencode", `
		CREATE TABLE session (id, parent_id, directory, time_created);
		CREATE TABLE message (id, session_id, time_created, time_updated, data);
		INSERT INTO session VALUES ('fork', NULL, '/', 5), ('child', 'fork', '/', 7), ('other', NULL, '/', 1);
		INSERT INTO message VALUES
			('a', 'other', 2, 2, '{"tokens":{"output":1000}}'), ('copy', 'fork', 2, 5, '{"tokens":{"output":1000}}'),
			('b', 'fork', 6, 6, '{"modelID":"main","cost":1,"tokens":{"input":20,"output":1}}'),
			('c', 'child', 8, 8, '{"modelID":"small","tokens":{"output":10}}')`).Close())
	want := agent.Usage{Model: "main", ContextTokens: 21, Input: 20, Output: 11, CostUSD: 1, CostPartial: true}
	wantEqual(t, newMeterRun(t, home, "opencode", "fork", agent.Idle).after(0).Usage, want)
}

func TestDroidsSumReplacesTheEarlierOne(t *testing.T) {
	home := fixture.NewHome(t)
	run := newMeterRun(t, home, "droid", "one", agent.Working)
	for _, output := range []int64{5, 120} {
		home.Write(".factory/sessions/app/one.settings.json", fmt.Sprintf(`{"tokenUsage":{"outputTokens":%d}}`, output))
		wantEqual(t, run.after(time.Second).Usage, agent.Usage{Output: output})
	}
}

func TestATranscriptThatCannotBeReadIsReported(t *testing.T) {
	home := fixture.NewHome(t)
	run := newMeterRun(t, home, "claude", "one", agent.Idle)
	run.row.Transcript = home.Path(transcriptPath)
	wantEqual(t, len(run.snapshotAfter(0).UsageErrors), 0)
	fixture.Must(t, os.MkdirAll(run.row.Transcript, 0o700))
	wantEqual(t, len(run.snapshotAfter(time.Minute).UsageErrors), 1)
}
