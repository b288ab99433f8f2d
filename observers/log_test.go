package observers

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/reconcile/enrich/conversation"
)

// logOf gives each message's text, or its mark.
func logOf(t *testing.T, tool, path string, part conversation.Range) string {
	t.Helper()
	src := conversation.NewSource(t.Context())
	defer src.Close()
	messages, _ := readerOf(tool).Read(src, conversation.Session{Path: path}, part)
	if errs := src.Errors(); len(errs) > 0 {
		t.Error(errs)
	}
	var words []string
	for _, m := range messages {
		if m.Mark != "" {
			m.Text = string(m.Mark)
		}
		words = append(words, fmt.Sprintf("%.20s", m.Text))
	}
	return strings.Join(words, " ")
}

// claudeLines expands lines of "ID PARENT ROLE TEXT [RESPONSE]". A parent of - is null. Other lines stay as they are.
func claudeLines(lines ...string) string {
	for i, line := range lines {
		f := append(strings.Fields(line), line)
		if strings.ContainsAny(line, "{\x00") {
			continue
		}
		parent := strings.Replace(`"`+f[1]+`"`, `"-"`, "null", 1)
		lines[i] = fmt.Sprintf(`{"parentUuid":%s,"type":%q,"message":{"id":%q,"content":%q},"uuid":%q}`, parent, f[2], f[4], f[3], f[0])
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestALogFollowsTheBranchThatWouldBeResumed(t *testing.T) {
	codex := func(payloads ...string) string {
		return `{"payload":{` + strings.Join(payloads, "}}\n{\"payload\":{") + "}}\n"
	}
	item := func(role, text string) string {
		return fmt.Sprintf(`"type":"message","role":%q,"content":[{"text":%q}]`, role, text)
	}
	huge := strings.Repeat(`x\"é`, 4<<20)
	for name, c := range map[string]struct{ tool, log, want string }{
		"a rewind":      {"claude", claudeLines("a - user one", "b a assistant ONE", "c b user no", "d c assistant NO", "e b user two"), "one ONE two"},
		"to the start":  {"claude", claudeLines("a - user no", "b a assistant NO", "c - user one"), "one"},
		"two terminals": {"claude", claudeLines("a - user one", "b a user no", "c a user two", "d b assistant NO", "e c assistant TWO"), "one two TWO"},
		"side by side":  {"claude", claudeLines("a - user one", "b a assistant A m1", "c b assistant B m1", "d b assistant C m2"), "one A B C"},
		"a compaction": {"claude", claudeLines("a - user one", `{"type":"system","subtype":"compact_boundary","uuid":"b","parentUuid":null,"logicalParentUuid":"a"}`,
			`{"type":"user","uuid":"c","parentUuid":"b","isCompactSummary":true,"message":{"content":"summary"}}`, "d c user <div>two</div>"), "one compaction <div>two</div>"},
		"a torn parent":    {"claude", claudeLines("a - user one", `{"parentUuid":"a","type":"assis`, "c b user two", `{"type":"new"}`, "\x00\x00", `{"type":"us`), "one two"},
		"after a torn one": {"claude", claudeLines("a - user one") + `{"message":{"content":"to` + claudeLines("b a user two", "c b assistant TWO"), "one two TWO"},
		"a huge line":      {"claude", claudeLines("a - user one", `{"parentUuid":"a","type":"assistant","message":{"content":"`+huge+`"},"uuid":"b"}`, "c b user two"), "one " + strings.Repeat(`x"é`, 6) + `x" two`},
		"a prompt in tags": {"claude", `{"type":"user","promptSource":"typed","message":{"content":[{"type":"text","text":"<ide_selection>no</ide_selection>"},{"type":"text","text":"<a_b>one</a_b>"}]}}
{"type":"user","message":{"content":"<new-context>no</new-context>"}}`, "<a_b>one</a_b>"},
		"Pi's prompt in tags": {"pi", `{"id":"a","parentId":null,"message":{"role":"user","content":"<a_b>one</a_b>"}}`, "<a_b>one</a_b>"},
		"echoes": {"codex", codex(item("user", "<environment_context>x</environment_context>"), item("user", "go"), `"type":"user_message","message":"go"`,
			item("user", "go"), `"type":"user_message","message":"go"`, `"type":"agent_message","message":"GO"`, item("assistant", "GO")), "go go GO"},
		"a rollback": {"codex", codex(item("user", "one"), item("user", "no"), item("assistant", "NO"), item("user", "no"), `"type":"thread_rolled_back","num_turns":2`, item("user", "two")), "one two"},
		"a tree": {"pi", `{"id":"a","parentId":null,"message":{"role":"user","content":"one"}}
{"id":"b","parentId":"a","message":{"role":"assistant","content":"NO"}}
{"id":"c","parentId":"a","message":{"role":"assistant","content":[],"stopReason":"aborted"}}`, "one interrupted"},
		"rewritten messages": {"gemini", `{"id":"a","type":"user","content":"one"}
{"id":"b","type":"gemini","content":"ONE"}
{"id":"b","type":"gemini","content":"ONE","toolCalls":[{"id":"x","name":"sh","args":{"command":"ls"}}]}
{"id":"c","type":"user","content":"no"}
{"$rewindTo":"c"}`, "one ONE ls"},
		"an undo": {"kimi", `{"type":"context.append_message","message":{"role":"user","content":"one"}}
{"type":"context.append_message","message":{"role":"user","content":"no"}}
{"type":"context.undo","count":1}`, "one"},
		"chunks": {"grok", `{"params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"O"}}}}
{"params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"NE"}}}}
{"params":{"update":{"sessionUpdate":"user_message_chunk","content":{"text":"no"},"_meta":{"promptIndex":1}}}}
{"params":{"update":{"sessionUpdate":"rewind_marker","target_prompt_index":1}}}`, "ONE"},
	} {
		path := writeLog(t, c.log)
		for _, part := range []conversation.Range{{}, {Turns: 9}} {
			if diff := cmp.Diff(c.want, logOf(t, c.tool, path, part)); diff != "" {
				t.Errorf("%s, %s, %+v (-want +got):\n%s", c.tool, name, part, diff)
			}
		}
	}
}
