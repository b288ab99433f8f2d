package codex

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
)

// channel reaches a thread of Codex's daemon. It connects for one look or action at a time,
// because a client that stays subscribed keeps the thread loaded after its terminal has quit.
type channel struct {
	agent   agent.Agent
	holder  threadHolder
	version string
}

// threadHolder is the Codex process that has a thread open.
type threadHolder struct {
	root     string // its CODEX_HOME
	isDaemon bool
	files    []string
}

func findThreadHolder(a agent.Agent) threadHolder {
	table := process.NewTable()
	matches, _ := scan.Of(table, a.Tool)
	for _, match := range matches {
		files := table.OpenFiles(match.PID)
		if i := slices.IndexFunc(files, func(file string) bool { return filepath.Base(file) == a.SessionID()+".lock" }); i >= 0 {
			return threadHolder{filepath.Dir(filepath.Dir(files[i])), slices.Contains(table.Args(match.PID), "--managed-daemon"), files}
		}
	}
	return threadHolder{}
}

// Channel returns the way to act on a session, which is through the daemon.
func (c *Observer) Channel(a agent.Agent) (control.Channel, error) {
	if !c.Socket {
		return nil, control.Unreachable(a, "[codex] socket is false")
	}
	if a.ProcessOnly {
		return nil, control.Unreachable(a, "its session is not known yet")
	}
	holder := findThreadHolder(a)
	if !holder.isDaemon {
		return nil, control.Unreachable(a, "this session does not run in the daemon of Codex")
	}
	return channel{a, holder, c.Version}, nil
}

// connected runs use on a new connection.
func (c channel) connected(ctx context.Context, use func(*daemonConn) error) error {
	conn, err := dialDaemon(ctx, c.holder.root, c.version, true)
	if err != nil {
		return control.Unreachable(c.agent, "its daemon does not respond (%v)", err)
	}
	defer conn.Close()
	d := &daemonConn{rpcConn: conn, thread: c.agent.SessionID()}
	conn.OnMessage = func(m rpcMessage) { d.messages = append(d.messages, decodeMessage(m)) }
	return use(d)
}

func (c channel) Look(ctx context.Context) (control.View, error) {
	var seen control.View
	if c.agent.State != agent.NeedsInput { // connecting changes Codex's User-Agent, and fills its log
		return seen, nil
	}
	err := c.connected(ctx, func(d *daemonConn) error {
		requests, err := d.openRequests(ctx)
		for _, request := range requests {
			seen.Requests = append(seen.Requests, request.call)
		}
		if len(requests) == 0 { // the terminal asks about a plan, and the turn is over
			seen.Cannot = []control.Action{control.ActionInterrupt}
		}
		return err
	})
	return seen, err
}

func (c channel) Answer(ctx context.Context, decided control.Decision) error {
	return c.connected(ctx, func(d *daemonConn) error {
		requests, err := d.openRequests(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(requests, func(r daemonRequest) bool { return r.call.ID == decided.Request })
		if i < 0 {
			return control.ErrStale
		}
		request := requests[i]
		// A denial has no field for a reason, so that joins the turn as a prompt, ahead of the model's next request.
		if decided.Message != "" {
			params := map[string]any{"threadId": request.Thread, "expectedTurnId": request.Turn, "input": textInput(decided.Message)}
			if err := d.Call(ctx, "turn/steer", params, nil); err != nil {
				return fmt.Errorf("the message could not be given, so the request is still open: %w", err)
			}
		}
		if request.call.Kind == conversation.KindQuestion {
			return d.reply(ctx, request, decided, c.holder.rollout(request.Thread))
		}
		return d.approveOrDeny(ctx, request, decided.Approve)
	})
}

// Send names no setting, so the thread keeps its own. During a turn the prompt joins that turn.
func (c channel) Send(ctx context.Context, text string) error {
	return c.connected(ctx, func(d *daemonConn) error {
		family, err := d.family(ctx)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(family, daemonThread.waits) {
			return control.ErrRequestOpen
		}
		var started struct{ Turn daemonTurn }
		if err := d.Call(ctx, "turn/start", map[string]any{"threadId": d.thread, "input": textInput(text)}, &started); err != nil {
			return err
		}
		return control.Poll(ctx, func() (bool, error) {
			if thread, err := d.read(ctx, d.thread); err != nil || thread.Status.Type == "active" {
				return err == nil, err
			}
			turn, _ := d.lastTurn(ctx, d.thread) // an error until the first turn is stored
			return turn.ID == started.Turn.ID, nil
		})
	})
}

// Interrupt ends the turns of subagents too, since the agent counts as working while one of them runs.
func (c channel) Interrupt(ctx context.Context) error {
	return c.connected(ctx, func(d *daemonConn) error {
		family, err := d.family(ctx)
		if err != nil {
			return err
		}
		family = slices.DeleteFunc(family, func(t daemonThread) bool { return t.Status.Type != "active" })
		if len(family) == 0 {
			return control.ErrNoTurn
		}
		for _, thread := range family {
			err = errors.Join(err, d.interrupt(ctx, thread.ID))
		}
		return err
	})
}

func textInput(text string) []map[string]string {
	return []map[string]string{{"type": "text", "text": text}}
}

// daemonConn is a connection to the daemon, on behalf of one session.
type daemonConn struct {
	*rpcConn
	thread string
	// messages holds what the daemon has sent unasked. They arrive only during a call.
	messages []daemonMessage
}

type daemonThread struct {
	ID     string `json:"id"`
	Parent string `json:"parentThreadId"`
	Status struct {
		Type  string   `json:"type"`
		Flags []string `json:"activeFlags"`
	} `json:"status"`
}

func (t daemonThread) waits() bool { return len(t.Status.Flags) > 0 }

func (d *daemonConn) read(ctx context.Context, id string) (daemonThread, error) {
	var result struct{ Thread daemonThread }
	err := d.Call(ctx, "thread/read", map[string]string{"threadId": id}, &result)
	return result.Thread, err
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
