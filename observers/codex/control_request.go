package codex

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/act/control"
	"reconciler/reconcile/enrich/conversation"
)

// refusalTime is how long Codex takes to report a refusal at the keyboard. It reports no approval.
const refusalTime = 100 * time.Millisecond

// daemonMessage is a message of the daemon's, with the parameters that say what it is about.
type daemonMessage struct {
	rpcMessage `json:"-"`

	Thread    string          `json:"threadId"`
	Turn      string          `json:"turnId"`
	ItemID    string          `json:"itemId"`
	Item      daemonItem      `json:"item"`
	RequestID json.RawMessage `json:"requestId"`
	// Approval is set for a further approval within a command that is already running.
	Approval string `json:"approvalId"`
	// GrantRoot is a folder that an approval would make writable for the rest of the session.
	GrantRoot string `json:"grantRoot"`
}

type daemonItem struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	Changes []struct {
		Path string `json:"path"`
		Kind struct {
			Type     string `json:"type"`
			MovePath string `json:"move_path"`
		} `json:"kind"`
		Diff string `json:"diff"`
	} `json:"changes"`
}

func decodeMessage(m rpcMessage) daemonMessage {
	decoded := daemonMessage{rpcMessage: m}
	_ = json.Unmarshal(m.Params, &decoded) // a message of another shape matches nothing
	return decoded
}

type daemonRequest struct {
	daemonMessage
	call conversation.Call
}

// openRequests subscribes to each thread of the session that waits, at which the daemon sends its open
// requests again.
func (d *daemonConn) openRequests(ctx context.Context) ([]daemonRequest, error) {
	family, err := d.family(ctx)
	if err != nil {
		return nil, err
	}
	var requests []daemonRequest
	for _, thread := range slices.DeleteFunc(family, func(t daemonThread) bool { return !t.waits() }) {
		if err := d.Call(ctx, "thread/resume", map[string]any{"threadId": thread.ID, "excludeTurns": true}, nil); err != nil {
			return nil, err
		}
		err := control.Poll(ctx, func() (bool, error) {
			now, err := d.read(ctx, thread.ID)
			return err == nil && (!now.waits() || len(d.requestsOf(thread.ID)) > 0), err
		})
		if err != nil {
			return nil, err
		}
		for _, message := range d.requestsOf(thread.ID) {
			requests = append(requests, daemonRequest{message, d.describe(ctx, message)})
		}
	}
	return requests, nil
}

func (d *daemonConn) requestsOf(thread string) []daemonMessage {
	var open []daemonMessage
	for _, m := range d.messages {
		repeated := slices.ContainsFunc(open, func(o daemonMessage) bool { return string(o.ID) == string(m.ID) })
		if m.ID != nil && m.Thread == thread && !repeated && !d.resolved(m) {
			open = append(open, m)
		}
	}
	return open
}

func (d *daemonConn) resolved(request daemonMessage) bool {
	return slices.ContainsFunc(d.messages, func(m daemonMessage) bool {
		return m.Method == "serverRequest/resolved" && string(m.RequestID) == string(request.ID)
	})
}

// describe gives an id only to a request whose approval is for this once, and can be shown whole.
func (d *daemonConn) describe(ctx context.Context, m daemonMessage) conversation.Call {
	var input map[string]any
	_ = json.Unmarshal(m.Params, &input) // its thread was read from it
	for _, bookkeeping := range []string{
		"threadId", "turnId", "itemId", "approvalId", "startedAtMs", "commandActions", "availableDecisions",
		"proposedExecpolicyAmendment", "proposedNetworkPolicyAmendments",
	} {
		delete(input, bookkeeping)
	}
	for name, usual := range map[string]string{"kind": "command", "environmentId": "local"} {
		if input[name] == usual {
			delete(input, name)
		}
	}
	maps.DeleteFunc(input, func(_ string, value any) bool { return value == nil }) // fields of the protocol that are not set
	request := conversation.Call{Kind: conversation.KindPermission}
	answerable := true
	switch m.Method {
	case "item/commandExecution/requestApproval":
		request.Tool = "exec_command"
	case "item/tool/requestUserInput":
		request.Kind, request.Tool = conversation.KindQuestion, "request_user_input"
	case "item/fileChange/requestApproval":
		request.Tool = "apply_patch"
		patch := d.patchOf(ctx, m)
		input["patch"] = patch
		answerable = patch != "" && m.GrantRoot == ""
	default:
		request.Tool, answerable = m.Method, false
	}
	request.Input, _ = json.Marshal(input)
	if answerable {
		// The daemon's own ids start again from 0 when it restarts.
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s %s %s %s", m.ID, m.Thread, m.Turn, m.ItemID, m.Approval, request.Input))
		request.ID = fmt.Sprintf("r%x", sum[:6])
	}
	return request
}

// patchOf returns the changes that a request is about, which the request itself lacks. Only
// thread/resume gives an item that is still in progress.
func (d *daemonConn) patchOf(ctx context.Context, m daemonMessage) string {
	var resumed struct{ InitialTurnsPage struct{ Data []daemonTurn } }
	page := map[string]any{"limit": 1, "itemsView": "full"}
	_ = d.Call(ctx, "thread/resume", map[string]any{"threadId": m.Thread, "excludeTurns": true, "initialTurnsPage": page}, &resumed)
	turn := append(resumed.InitialTurnsPage.Data, daemonTurn{})[0] // with no patch, only the keyboard can answer
	var patch string
	for _, item := range slices.DeleteFunc(turn.Items, func(item daemonItem) bool { return item.ID != m.ItemID }) {
		for _, change := range item.Changes {
			patch += change.Kind.Type + " " + change.Path
			if change.Kind.MovePath != "" {
				patch += ", moved to " + change.Kind.MovePath
			}
			// A new or deleted file comes as its bare content, whose lines could pass for another file's heading.
			sign := map[string]string{"add": "+", "delete": "-"}[change.Kind.Type]
			patch += "\n" + sign + strings.ReplaceAll(strings.TrimSuffix(change.Diff, "\n"), "\n", "\n"+sign) + "\n"
		}
	}
	return patch
}

// approveOrDeny answers a request. The daemon says that a request is resolved but not by whom, so the
// answer is compared with what becomes of the command or the edit.
func (d *daemonConn) approveOrDeny(ctx context.Context, request daemonRequest, approve bool) error {
	word := map[bool]string{true: "accept", false: "decline"}[approve]
	if err := d.respond(ctx, request, map[string]string{"decision": word}); err != nil {
		return err
	}
	resolvedAt := time.Now()
	return control.Poll(ctx, func() (bool, error) {
		for _, m := range d.messages {
			ended := m.Method == "item/completed" && m.Item.ID == request.ItemID && request.Approval == ""
			switch {
			case m.Thread != request.Thread:
			case ended && (m.Item.Status != "declined") == approve:
				return true, nil
			case ended, m.Method == "turn/completed" && request.Approval == "":
				return false, control.ErrStale
			}
		}
		if (approve || request.Approval != "") && time.Since(resolvedAt) > refusalTime {
			return true, nil
		}
		_, err := d.read(ctx, request.Thread)
		return false, err
	})
}

// reply answers a question, and compares the answers with those that the thread's rollout then records.
// A denial gives no answers.
func (d *daemonConn) reply(ctx context.Context, request daemonRequest, decided control.Decision, rollout string) error {
	type answers map[string]map[string]map[string][]string
	given := answers{"answers": {}}
	for i, labels := range decided.Answers {
		given["answers"][request.call.Questions()[i].ID] = map[string][]string{"answers": labels}
	}
	if err := d.respond(ctx, request, given); err != nil {
		return err
	}
	return control.Poll(ctx, func() (bool, error) {
		output, found := callOutput(rollout, request.ItemID)
		var taken answers
		if found && (json.Unmarshal([]byte(output), &taken) != nil || !reflect.DeepEqual(taken, given)) {
			return false, control.ErrStale
		}
		return found, nil
	})
}

func (d *daemonConn) respond(ctx context.Context, request daemonRequest, result any) error {
	if d.resolved(request.daemonMessage) {
		return control.ErrStale
	}
	if err := d.Respond(ctx, request.rpcMessage, result); err != nil {
		return err
	}
	return control.Poll(ctx, func() (bool, error) {
		_, err := d.read(ctx, request.Thread)
		return d.resolved(request.daemonMessage), err
	})
}
