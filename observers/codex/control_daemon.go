package codex

import (
	"context"
	"slices"

	"reconciler/reconcile/act/control"
)

// daemonConn is a connection to the daemon, on behalf of one session.
type daemonConn struct {
	*rpcConn
	thread string
	// messages holds what the daemon has sent unasked. They arrive only during a call.
	messages []daemonMessage
}

// family returns the session's thread, and then those of its subagents.
func (d *daemonConn) family(ctx context.Context) ([]daemonThread, error) {
	root, err := d.read(ctx, d.thread)
	var loaded struct{ Data []string }
	if err == nil {
		err = d.Call(ctx, "thread/loaded/list", struct{}{}, &loaded)
	}
	children := map[string][]daemonThread{}
	for _, id := range slices.DeleteFunc(loaded.Data, func(id string) bool { return id == d.thread }) {
		if thread, err := d.read(ctx, id); err == nil { // it may have closed since
			children[thread.Parent] = append(children[thread.Parent], thread)
		}
	}
	family := []daemonThread{root}
	for i := 0; i < len(family) && err == nil; i++ {
		family = append(family, children[family[i].ID]...)
		delete(children, family[i].ID)
	}
	return family, err
}

type daemonTurn struct {
	ID     string       `json:"id"`
	Status string       `json:"status"`
	Items  []daemonItem `json:"items"`
}

// lastTurn returns a thread's latest turn, without its items.
func (d *daemonConn) lastTurn(ctx context.Context, thread string) (daemonTurn, error) {
	var result struct{ Data []daemonTurn }
	err := d.Call(ctx, "thread/turns/list", map[string]any{"threadId": thread, "limit": 1, "itemsView": "notLoaded"}, &result)
	return append(result.Data, daemonTurn{})[0], err
}

func (d *daemonConn) interrupt(ctx context.Context, id string) error {
	turn, err := d.lastTurn(ctx, id)
	if err == nil {
		err = d.Call(ctx, "turn/interrupt", map[string]string{"threadId": id, "turnId": turn.ID}, nil)
	}
	if err != nil {
		return err
	}
	return control.Poll(ctx, func() (bool, error) {
		latest, err := d.lastTurn(ctx, id)
		return err == nil && (latest.ID != turn.ID || latest.Status != "inProgress"), err
	})
}
