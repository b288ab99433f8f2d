package logs

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/tail"
)

// FuzzReaders requires of any log a reading that can be shown, and that a half-written line does not change.
func FuzzReaders(f *testing.F) {
	const at = `{"timestamp":"2026-01-02T03:04:05+01:00",`
	f.Add(at + `"pid":1,"msg":"Start agent a"}` + "\n" + at + `"pid":1,"data":{"outputType":"error"},"msg":"Main prompt finished"}`)
	f.Add(at + `"type":"tool_call.parsed","tool_call_parsed":{"id":"c","name":"question"}}` + "\n" + at + `"type":"session.exit"}`)
	f.Add(at + `"type":"user","content":[]}` + "\n" + at + `"type":"info","content":"Request cancelled."}`)
	f.Add(at + `"type":"permission.completed","data":{"requestId":"r"}}` + "\n" + at + `"type":"abort","agentId":null}`)
	f.Add(`{"ts":"2026-01-02T03:04:05Z","time":9000000000000000,"type":"turn.ended"}` + "\n" + `{"type":"agent_turn_outcome"}`)
	f.Add("null\n[]\n\x00")
	path := filepath.Join(f.TempDir(), "log")
	f.Fuzz(func(t *testing.T, text string) {
		text = text[:min(len(text), 8192)] + "\n"
		readAll := func(text string) [7]reading {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			readings, _, err := new(tail.Cache[[7]reading]).Read(path, func(log *tail.Log) [7]reading {
				return [7]reading{readCodebuff(log), readPool(log), readGemini(log), readCopilot(log), readGrok(log), readKimi(log), readDroid(log)}
			})
			if err != nil {
				t.Fatal(err)
			}
			return readings
		}
		whole, torn := readAll(text), readAll(text+`{"type":"abort","pid":`)
		for i, r := range whole {
			_, err := json.Marshal([]any{r.since, r.last})
			if err != nil || (r.status.State == agent.Unknown) != (r.problem != "") || r.status != torn[i].status {
				t.Errorf("reader %d: %+v, error %v; with a torn line %+v", i, r, err, torn[i])
			}
		}
	})
}
