package hooks

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
	"reconciler/resources/catalogue"
)

func readPayload(text string) (*payload, error) {
	var input object
	if err := decode(strings.NewReader(text), maxPayload, &input); err != nil {
		return nil, err
	}
	return input.payload(catalogue.Payload{Cwd: "roots.0", ParentSessionID: "parent.id"})
}

func FuzzPayload(f *testing.F) {
	f.Add(`{"session_id": "s", "cwd": "/src", "tool_name": "a.b", "background_tasks": [{"id": "1"}]}`, []byte{1, 2, 4, 3, 7})
	f.Add("\uFEFF"+`{"sessionId": "kid", "parent_session_id": "s", "details": {"type": 1}}`, []byte{20, 30, 40})
	f.Add(sample(f, "report-v1.json"), []byte{0})
	events := genericEvents()
	for _, tool := range catalogue.All() {
		events = append(events, tool.Hooks.Events...)
	}
	f.Fuzz(func(t *testing.T, input string, picks []byte) {
		hooked, terminal, server := &records.Record{}, &records.Record{}, &records.Record{Hosted: true}
		for _, pick := range picks {
			if p, err := readPayload(input); err == nil {
				apply(hooked, events[int(pick)%len(events)].Means, p, time.Now())
			}
		}
		if rep := (&report{}); decode(strings.NewReader(input), maxPayload, rep) == nil {
			applyReport(terminal, rep, time.Now())
			applyReport(server, rep, time.Now())
		}
		for _, s := range append(server.Report.Sessions,
			records.Session{ID: hooked.SessionID, Details: agent.Details{Dir: hooked.Dir}, Status: hooked.Status},
			records.Session{ID: terminal.SessionID, Details: agent.Details{Dir: terminal.Dir}, Status: terminal.Status},
		) {
			_, err := json.Marshal(s)
			if err != nil || len(s.ID) > agent.MaxNativeID || s.Dir != "" && s.Dir[0] != '/' ||
				s.State != "" && !slices.Contains(agent.States(), s.State) ||
				s.WaitingFor != "" && s.State != agent.NeedsInput || s.LastTurn != "" && s.State != agent.Idle {
				t.Errorf("kept %+v (%v)", s, err)
			}
		}
	})
}
