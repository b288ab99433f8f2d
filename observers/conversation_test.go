package observers

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/tail"
)

func writeLog(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Each log has an earlier reply, the last reply, a call that has its result, and one that waits.
var transcripts = map[string]string{
	"claude": `{"type":"assistant","message":{"id":"m0","content":[{"type":"text","text":"Old"}]}}
{"type":"assistant","message":{"id":"m1","content":[{"type":"text","text":"Last"}]}}
{"type":"assistant","message":{"id":"m1","content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"ended"}}]}}
{"type":"assistant","message":{"id":"m1","content":[{"type":"tool_use","id":"b","name":"Bash","input":{"command":"started"}}]}}
{"type":"assistant","message":{"id":"m1","content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"waits"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"x"}]}}
{"type":"call-started","toolUseId":"b"}`,
	"codex": `{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Old"}]}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Last"}]}}
{"type":"response_item","payload":{"type":"function_call","call_id":"a","name":"exec_command","arguments":"{\"cmd\":\"ended\"}"}}
{"type":"response_item","payload":{"type":"function_call","call_id":"b","name":"exec_command","arguments":"{\"cmd\":\"waits\"}"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"a","output":"x"}}`,
	"pi": `{"role":"assistant","content":"Old"}
{"type":"message","message":{"role":"assistant","content":[{"type":"text","text":"Last"},{"type":"toolCall","id":"a","name":"bash","arguments":{"command":"ended"}},{"type":"toolCall","id":"b","name":"bash","arguments":{"command":"waits"}}]}}
{"type":"message","message":{"role":"toolResult","toolCallId":"a","content":[{"type":"text","text":"x"}]}}`,
	"qwen": `{"type":"assistant","message":{"parts":[{"text":"Old"}]}}
{"type":"assistant","message":{"parts":[{"text":"Hmm","thought":true},{"text":"Last"},{"functionCall":{"id":"a","name":"sh","args":{"command":"ended"}}},{"functionCall":{"id":"b","name":"sh","args":{"command":"waits"}}}]}}
{"type":"tool_result","message":{"parts":[{"functionResponse":{"id":"a"}}]}}`,
	"copilot": `{"type":"assistant.message","data":{"content":"Old"}}
{"type":"assistant.message","data":{"content":"Last","toolRequests":[{"toolCallId":"a","name":"bash","arguments":{"command":"ended"}}]}}
{"type":"tool.execution_complete","data":{"toolCallId":"a"}}
{"type":"assistant.message","agentId":"child","data":{"content":"Child","toolRequests":[{"toolCallId":"b","name":"bash","arguments":{"command":"waits"}}]}}`,
	"pool": `{"type":"assistant_message.end","assistant_message_end":{"assistant_message":"Old"}}
{"type":"assistant_message.end","assistant_message_end":{"assistant_message":"Last"}}
{"type":"tool_call.parsed","tool_call_parsed":{"id":"a","name":"shell","args":{"cmd":"ended"}}}
{"type":"tool_call.result","tool_call_result":{"id":"a"}}
{"type":"tool_call.parsed","tool_call_parsed":{"id":"b","name":"shell","args":{"cmd":"waits"}}}`,
	"codebuff": `[{"variant":"ai","blocks":[{"type":"text","content":"Old"}]},
{"variant":"ai","blocks":[{"type":"text","content":"Last"},{"type":"ask-user","toolCallId":"a"},
{"type":"tool","toolCallId":"b","toolName":"ask_user","input":{"questions":[{"question":"waits"}]}}]}]`,
	"gemini": `{"type":"gemini","content":"Old"}
{"type":"gemini","content":"Last"}
{"$set":{"lastUpdated":"2026-01-02T03:04:05Z"}}`,
}

var callWord = regexp.MustCompile("ended|started|waits")

func readerOf(tool string) conversation.Reader {
	return Tools(config.Default(nil), "")[tool].Conversation
}

func lastTurn(t *testing.T, tool, log string) conversation.Turn {
	t.Helper()
	return readerOf(tool).LastTurn(conversation.NewSource(t.Context()), agent.Agent{}, conversation.Session{Path: writeLog(t, log)})
}

func TestLogsGiveTheLastReplyAndTheOpenCall(t *testing.T) {
	for format, log := range transcripts {
		variants := map[string]string{"plain": log + "\n", "BOM and CRLF": "\uFEFF" + strings.ReplaceAll(log, "\n", "\r\n")}
		if format != "codebuff" { // its file is replaced, not appended to
			variants["half a line"] = log + "\n" + `{"type":"assis`
		}
		for variant, content := range variants {
			seen := lastTurn(t, format, content)
			got, want := []string{seen.Reply}, []string{"Last", "waits"}
			for _, request := range seen.Requests {
				got = append(got, callWord.FindString(string(request.Input)))
			}
			if format == "gemini" {
				want = want[:1]
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, %s: got %q, want %q", format, variant, got, want)
			}
		}
	}
}

func TestLinesComeWholeUpToTheReach(t *testing.T) {
	lines := []string{"first", strings.Repeat("a", 300<<10), strings.Repeat("b", 64<<10-5), "{}"}
	path := writeLog(t, strings.Join(lines, "\n"))
	for reach, want := range map[int64][]string{conversation.Reach: lines, 100 << 10: lines[2:]} {
		var got []string
		for line := range tail.WholeLines(path, reach) {
			got = slices.Insert(got, 0, string(line))
		}
		if !slices.Equal(got, want) {
			t.Errorf("with a reach of %d: got %.10q, want %.10q", reach, got, want)
		}
	}
}

func TestATurnShowsItsOwnErrorAndNoEarlierReply(t *testing.T) {
	for tool, log := range map[string]struct{ earlier, prompt, failure string }{
		"claude": {
			`{"type":"assistant","message":{"id":"m0","content":[{"type":"text","text":"Old"}]}}`,
			`{"type":"user","message":{"content":"Go"}}`,
			`{"type":"assistant","isApiErrorMessage":true,"message":{"id":"m1","content":[{"type":"text","text":"Refused"}]}}`,
		},
		"codex": {
			`{"payload":{"type":"message","role":"assistant","content":[{"text":"Old"}]}}`,
			`{"payload":{"type":"task_started"}}` + "\n" + `{"payload":{"type":"turn_aborted"}}`,
			`{"payload":{"type":"task_started"}}` + "\n" + `{"payload":{"type":"task_complete","error":{"message":"Refused"}}}`,
		},
		"copilot": {
			`{"type":"assistant.message","data":{"content":"Old"}}`, `{"type":"user.message","data":{"content":"Go"}}`,
			`{"type":"session.error","data":{"message":"Refused"}}`,
		},
		"gemini": {`{"type":"gemini","content":"Old"}`, `{"type":"user","content":[{"text":"Go"}]}`, `{"type":"error","content":"Refused"}`},
		"pi": {
			`{"message":{"role":"assistant","content":"Old"}}`, `{"message":{"role":"user","content":"Go"}}`,
			`{"message":{"role":"assistant","content":[],"stopReason":"error","errorMessage":"Refused"}}`,
		},
		"pool": {
			`{"type":"assistant_message.end","assistant_message_end":{"assistant_message":"Old"}}`, `{"type":"session.input"}`,
			`{"type":"session.error","session_error":"Refused"}`,
		},
		"qwen": {
			`{"type":"assistant","message":{"parts":[{"text":"Old"}]}}`, `{"type":"user","message":{"parts":[{"text":"Go"}]}}`,
			`{"type":"system","systemPayload":{"uiEvent":{"event.name":"qwen-code.api_error","error_message":"Refused"}}}`,
		},
	} {
		for end, want := range map[string]string{"": "", log.failure: "Refused"} {
			got := lastTurn(t, tool, log.earlier+"\n"+log.prompt+"\n"+end+"\n")
			if got.Reply != "" || got.Error != want {
				t.Errorf("%s: got the reply %q and the error %q, want none and %q", tool, got.Reply, got.Error, want)
			}
		}
	}
	log := `[{"variant":"ai","blocks":[{"type":"text","content":"Old"}]}, {"variant":"user","content":"Go"}, {"variant":"ai","userError":"Refused"}]`
	if got := lastTurn(t, "codebuff", log); got.Reply != "" || got.Error != "Refused" {
		t.Errorf("codebuff: got %+v, want only the error", got)
	}
}
