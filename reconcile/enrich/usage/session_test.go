package usage_test

import (
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/enrich/usage"
	"reconciler/resources/prices"
)

func follow(t *testing.T, home *fixture.Home, tool, id string) func() usage.Summary {
	session, err := usage.NewSession(formats(home), tool, id, usage.Locate(home.Config(), formats(home), tool, []string{id}, nil)[id])
	fixture.Must(t, err)
	return func() usage.Summary {
		summary, err := session.Update(t.Context(), prices.New("", nil))
		fixture.Must(t, err)
		return summary
	}
}

func TestASessionHasItsOwnAndItsSubagentsTokensAndItsLatestContext(t *testing.T) {
	home := recordedHome(t, unchanged)
	for _, want := range []struct {
		tool, id string
		output   int64
		model    string
		context  int64
	}{
		{"claude", "66bfec9f-e04c-4663-8f99-24a72ce6ce98", 202, "claude-opus-5-6", 808},
		{"codex", "01a2b1c4-0bf0-7f51-b80b-4496b232f7fc", 22, "scripted", 110},
		{"pi", "01a2b1c5-4618-7162-93d6-9aa4009cf4de", 22, "scripted", 110},
		{"gemini", "72138c1f-6889-4cd3-8da5-4061b0f94002", 22, "gemini-2.5-pro", 88},
		{"qwen", "4da27501-5c59-4fb2-a723-97e88848eb03", 24, "scripted", 110},
		{"kimi", "session_7871a7da-d7ff-4bbb-9cbe-895d3859c699", 26, "__kimi_env_model__", 12},
	} {
		t.Run(want.tool, func(t *testing.T) {
			got := follow(t, home, want.tool, want.id)()
			wantEqual(t, got.Output, want.output)
			wantEqual(t, got.Model, want.model)
			wantEqual(t, got.ContextTokens, want.context)
		})
	}
	wantEqual(t, follow(t, home, "claude", "958116cf-5695-4bf7-96af-83b300339a0b")().Output, 47)
}

func TestASessionFollowsItsFilesAsTheyGrow(t *testing.T) {
	home := fixture.NewHome(t)
	home.Append(transcriptPath, claudeReply("a", 1))
	next := follow(t, home, "claude", "one")
	wantEqual(t, next().Output, 1)
	home.Append(transcriptPath, claudeReply("a", 10), `{"type":"system","compactMetadata":{"postTokens":900}}`)
	home.Append(strings.TrimSuffix(transcriptPath, ".jsonl")+"/subagents/agent-a.jsonl", claudeReply("b", 5))
	wantEqual(t, next().Output, 15)
	wantEqual(t, next().ContextTokens, 900)
}

func TestACodexSessionFindsSubagentsOnLaterDays(t *testing.T) {
	home := fixture.NewHome(t)
	for _, thread := range []struct{ day, id, parent string }{
		{"2026/12/31", "top", ""}, {"2026/12/31", "unrelated", ""}, {"2027/01/01", "child", "top"}, {"2027/01/02", "grandchild", "child"},
	} {
		home.Append(".codex/sessions/"+thread.day+"/rollout-"+thread.id+".jsonl",
			`{"type":"session_meta","payload":{"id":"`+thread.id+`","parent_thread_id":"`+thread.parent+`"}}`,
			`{"type":"token_usage_record","payload":{"response_id":"`+thread.id+`","usage":{"output_tokens":1}}}`)
	}
	wantEqual(t, follow(t, home, "codex", "rollout-top")().Output, 3)
}
