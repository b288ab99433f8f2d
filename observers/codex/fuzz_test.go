package codex

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/tail"
)

// FuzzRollout requires of any rollout a state that can be shown, and a reason for an unknown one.
func FuzzRollout(f *testing.F) {
	const at = `{"timestamp":"2026-01-02T03:04:05.678Z",`
	const started = at + `"type":"session_meta","payload":{"cwd":"/app","source":{"subagent":{}}}}` + "\n" +
		at + `"type":"event_msg","payload":{"type":"task_started"}}` + "\n"
	f.Add(started + at + `"type":"response_item","payload":{"type":"function_call","call_id":"c","name":"request_user_input"}}`)
	f.Add(started + at + `"type":"turn_context","payload":{"approval_policy":{}}}` + "\n" + at + `"type":"event_msg","payload":{"type":"turn_aborted"}}`)
	f.Add("null\n[]\n\x00")
	path := filepath.Join(f.TempDir(), "rollout")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		r, _, err := new(tail.Cache[rollout]).Read(path, readRollout)
		if err == nil {
			_, err = json.Marshal([]any{r.since, r.active})
		}
		if state := r.status.State; err != nil || state == "" || state == agent.Unknown && r.problem == "" || len(r.pending) > 0 && !isOpen(r.status) {
			t.Errorf("%+v, error %v", r, err)
		}
	})
}
