package observers_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"reconciler/config"
	"reconciler/observers"
	"reconciler/observers/codebuff"
	"reconciler/observers/grok"
	"reconciler/observers/logs"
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
	readers := []func(*tail.Log) logs.Reading{codebuff.ReadState, grok.ReadState}
	for _, format := range observers.Logs(config.Default(nil)).Formats {
		if format.Read != nil {
			readers = append(readers, format.Read)
		}
	}
	path := filepath.Join(f.TempDir(), "log")
	f.Fuzz(func(t *testing.T, text string) {
		text = text[:min(len(text), 8192)] + "\n"
		readAll := func(text string) []logs.Reading {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			readings, _, err := new(tail.Cache[[]logs.Reading]).Read(path, func(log *tail.Log) []logs.Reading {
				var readings []logs.Reading
				for _, read := range readers {
					readings = append(readings, read(log))
				}
				return readings
			})
			if err != nil {
				t.Fatal(err)
			}
			return readings
		}
		whole, torn := readAll(text), readAll(text+`{"type":"abort","pid":`)
		for i, r := range whole {
			_, err := json.Marshal([]any{r.Since, r.Last})
			if err != nil || (r.Status.State == agent.Unknown) != (r.Problem != "") || r.Status != torn[i].Status {
				t.Errorf("reader %d: %+v, error %v; with a torn line %+v", i, r, err, torn[i])
			}
		}
	})
}
