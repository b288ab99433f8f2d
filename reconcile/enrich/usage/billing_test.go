package usage_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"reconciler/hack/fixture"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/fileio"
)

// claudeLine is a line of a reply with further fields, and a usage object of its own.
func claudeLine(id, second, fields, counts string) string {
	return fmt.Sprintf(`{%s"type":"assistant","timestamp":"2026-10-01T10:00:%sZ","sessionId":"one","message":{"id":%q,"model":"claude-opus-5-6","usage":{%s}}}`,
		fields, second, id, counts)
}

func wantCost(t *testing.T, got usage.Totals, want float64, partial bool) {
	t.Helper()
	if !cmp.Equal(got.Cost, want, cmpopts.EquateApprox(0, 1e-9)) || got.CostPartial() != partial {
		t.Errorf("the cost is %v (partial: %v), want %v (%v)", got.Cost, got.CostPartial(), want, partial)
	}
}

// The first three are what Claude Code 2.1.358 reported for the same counts.
func TestAllThatClaudeIsBilledForIsPriced(t *testing.T) {
	for extra, want := range map[string]struct {
		cost    float64
		partial bool
	}{
		`"speed":"fast","cache_read_input_tokens":100`:                     {cost: 0.12004},
		`"server_tool_use":{"web_search_requests":3},"inference_geo":"us"`: {cost: 0.096},
		`"iterations":[{"type":"message","input_tokens":4000}, {"type":"advisor_message","model":"claude-opus-4-7","input_tokens":150000,"output_tokens":7000}]`: {cost: 0.985},
		`"iterations":[{"type":"compaction","input_tokens":100000}]`: {cost: 0.46},
		`"iterations":[{"type":"message","model":"claude-opus-4-7","output_tokens":1000},{"type":"fallback_message","model":"claude-opus-5-6","output_tokens":1000}]`: {cost: 0.085},
		`"iterations":[{"type":"message","model":"claude-opus-4-7","input_tokens":9000},{"type":"fallback_message","model":"claude-opus-5-6"}]`:                       {0.06, true},
		`"iterations":[{"type":"message","model":"claude-opus-5-6","output_tokens":1000},{"type":"fallback_message","model":"claude-opus-4-7"}]`:                      {cost: 0.095},
		`"iterations":[1,null,[2]],"service_tier":"priority"`: {0.06, true},
	} {
		t.Run(extra, func(t *testing.T) {
			home := fixture.NewHome(t)
			line := claudeLine("a", "00", "", `"input_tokens":10000,"output_tokens":1000,`+extra)
			home.Append(transcriptPath, line, line)
			wantCost(t, sum(read(t, home)), want.cost, want.partial)
		})
	}
}

func TestCodexsTierAndSearchesArePriced(t *testing.T) {
	home := fixture.NewHome(t)
	tier := func(name string) string {
		return `{"type":"event_msg","payload":{"type":"thread_settings_applied","thread_settings":{"service_tier":` + name + `}}}`
	}
	// A gateway gives them one id, and only the running total differs.
	record := func(total int) string {
		return fmt.Sprintf(`{"type":"token_usage_record","payload":{"response_id":"r","model":"gpt-6.3-astra","usage":{"output_tokens":1000},"thread_token_usage":{"output_tokens":%d}}}`, total)
	}
	search := func(action string) string {
		return `{"type":"response_item","payload":{"type":"web_search_call","action":{"type":"` + action + `"}}}`
	}
	for _, line := range []string{record(1000), tier(`"priority"`), search("search"), search("open_page"), record(2000), tier("null"), record(3000)} {
		home.Append(".codex/sessions/rollout-a.jsonl", line)
		read(t, home)
	}
	wantCost(t, sum(read(t, home)), 0.04+0.08+0.01+0.04, false)
}

func TestRepliesThatAGatewayGaveOneIDEachCountOnce(t *testing.T) {
	const prompt, result = `{"type":"user","message":{"content":"next"}}`, `{"type":"user","message":{"content":[{"type":"tool_result"}]}}`
	line := func(second, fields string, input, output int) string {
		return claudeLine("reply", second, fields, fmt.Sprintf(`"input_tokens":%d,"output_tokens":%d`, input, output))
	}
	for name, lines := range map[string][]string{
		"prompts between":  {line("01", "", 15, 1), line("02", "", 15, 5), prompt, line("03", "", 15, 5)},
		"results between":  {line("01", "", 10, 1), result, line("02", "", 10, 5), result, line("03", "", 20, 5)},
		"input comes late": {line("01", "", 0, 1), line("02", "", 10, 5), result, line("03", "", 0, 1), line("04", "", 20, 5)},
		"references":       {line("01", `"requestRef":"a",`, 15, 5), line("02", `"requestRef":"b",`, 15, 5), line("03", `"requestRef":"a",`, 15, 5)},
		"requests' ids":    {line("01", `"requestId":"req_a",`, 15, 5), line("02", `"requestId":"req_b",`, 15, 1), line("03", `"requestId":"req_b",`, 15, 5)},
	} {
		t.Run(name, func(t *testing.T) {
			home := fixture.NewHome(t)
			for _, line := range lines {
				home.Append(transcriptPath, line)
				read(t, home)
			}
			home.Append(".claude/projects/app/fork.jsonl", lines...)
			got := sum(read(t, home))
			wantEqual(t, []int64{got.Requests, got.Input, got.Output}, []int64{2, 30, 10})
		})
	}
}

func TestRepliesWhoseCountsWereRenamedAreKeptAsUnread(t *testing.T) {
	counts := regexp.MustCompile(`"(input|output)(_tokens|Tokens|Other|_token_count)?":`)
	rename := func(text string) string { return counts.ReplaceAllString(text, `"new_$1":`) }
	home := recordedHome(t, rename)
	database(t, home, "kilo", openCodeTables+rename(`INSERT INTO message VALUES ('a', 's', 1001, 1001, '{"tokens":{"output":5}}')`))
	home.Append(".copilot/session-state/a/events.jsonl", rename(copilotRecord("a", 1)))
	unread := map[string]bool{}
	for _, r := range read(t, home) {
		unread[r.Tool] = unread[r.Tool] || r.Unread && fileio.Within(home.Dir, r.Log)
	}
	for _, tool := range formats(home).Counted() {
		if want := tool != "opencode"; unread[tool] != want { // its database is as it was recorded
			t.Errorf("%s has an unread reply: got %v, want %v", tool, unread[tool], want)
		}
	}
}

func TestAnUnreadReplyGivesWayToItsCounts(t *testing.T) {
	home := fixture.NewHome(t)
	home.Append(transcriptPath, claudeLine("a", "00", "", ""))
	wantCost(t, sum(read(t, home)), 0, true)
	home.Append(transcriptPath, claudeLine("a", "01", "", `"input_tokens":1000000`))
	wantCost(t, sum(read(t, home)), 4, false)
}

func copilotRecord(id string, output int) string {
	return fmt.Sprintf(`{"type":"session.usage_record","id":%q,"data":{"usage":{"model":"m","inputTokens":30,"cacheReadTokens":10,"outputTokens":%d}}}`, id, output)
}

func TestCopilotsRecordsOrElseItsSumsAreCounted(t *testing.T) {
	reply := func(id string) string { return `{"type":"assistant.message","id":"` + id + `"}` }
	exit := func(requests, output int) string {
		return fmt.Sprintf(`{"type":"session.shutdown","data":{"modelMetrics":{"m":{"requests":{"count":%d},"usage":{"inputTokens":%d,"cacheReadTokens":%d,"outputTokens":%d}}}}}`,
			requests, 30*requests, 10*requests, output)
	}
	for name, lines := range map[string][]string{
		"records": {copilotRecord("a", 3), reply("a"), exit(1, 3), copilotRecord("b", 4), reply("b"), exit(2, 7)},
		"a compaction": {
			copilotRecord("a", 3), `{"type":"session.compaction_complete","data":{"compactionTokensUsed":{"inputTokens":30,"cacheReadTokens":10,"outputTokens":4}}}`, exit(1, 3),
		},
		"sums that go on":        {reply("a"), exit(1, 3), reply("b"), exit(2, 7), exit(2, 7)},
		"sums that start again":  {reply("a"), exit(1, 3), reply("b"), exit(1, 4)},
		"sums, and then records": {reply("a"), exit(1, 3), copilotRecord("b", 4), reply("b"), exit(2, 7)},
	} {
		t.Run(name, func(t *testing.T) {
			home := fixture.NewHome(t)
			for _, line := range lines {
				home.Append(".copilot/session-state/one/events.jsonl", line)
				read(t, home)
			}
			got := sum(read(t, home))
			wantEqual(t, []int64{got.Requests, got.Input, got.CacheRead, got.Output}, []int64{2, 40, 20, 7})
		})
	}
}
