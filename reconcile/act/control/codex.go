package control

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/appserver"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// codex is the channel to a thread of Codex's daemon. It connects for one look or action at a time,
// because a client that stays subscribed keeps the thread loaded after its terminal has quit.
type codex struct {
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

func (c *Controller) codexChannel(a agent.Agent, tool *catalogue.Tool) (channel, error) {
	if !c.Config.Codex.Socket {
		return nil, unreachable(a, "[codex] socket is false")
	}
	if a.ProcessOnly {
		return nil, unreachable(a, "its session is not known yet")
	}
	holder := findThreadHolder(a)
	if !holder.isDaemon {
		return nil, unreachable(a, "this session does not run in the daemon of %s", tool.Title)
	}
	return codex{a, holder, c.Version}, nil
}

// connected runs use on a new connection.
func (c codex) connected(ctx context.Context, use func(*codexConn) error) error {
	conn, err := appserver.Dial(ctx, c.holder.root, c.version, true)
	if err != nil {
		return unreachable(c.agent, "its daemon does not respond (%v)", err)
	}
	defer conn.Close()
	d := &codexConn{Conn: conn, thread: c.agent.SessionID()}
	conn.OnMessage = func(m appserver.Message) { d.messages = append(d.messages, decodeCodexMessage(m)) }
	return use(d)
}

func (c codex) look(ctx context.Context) (view, error) {
	var seen view
	if c.agent.State != agent.NeedsInput { // connecting changes Codex's User-Agent, and fills its log
		return seen, nil
	}
	err := c.connected(ctx, func(d *codexConn) error {
		requests, err := d.openRequests(ctx)
		for _, request := range requests {
			seen.Requests = append(seen.Requests, request.call)
		}
		if len(requests) == 0 { // the terminal asks about a plan, and the turn is over
			seen.Cannot = []Action{ActionInterrupt}
		}
		return err
	})
	return seen, err
}

func (c codex) answer(ctx context.Context, decided decision) error {
	return c.connected(ctx, func(d *codexConn) error {
		requests, err := d.openRequests(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(requests, func(r codexRequest) bool { return r.call.ID == decided.Request })
		if i < 0 {
			return ErrStale
		}
		request := requests[i]
		// A denial has no field for a reason, so that joins the turn as a prompt, ahead of the model's next request.
		if decided.Message != "" {
			params := map[string]any{"threadId": request.Thread, "expectedTurnId": request.Turn, "input": textInput(decided.Message)}
			if err := d.Call(ctx, "turn/steer", params, nil); err != nil {
				return fmt.Errorf("the message could not be given, so the request is still open: %w", err)
			}
		}
		if request.call.Kind == KindQuestion {
			return d.reply(ctx, request, decided, c.holder.rollout(request.Thread))
		}
		return d.approveOrDeny(ctx, request, decided.Approve)
	})
}

// send names no setting, so the thread keeps its own. During a turn the prompt joins that turn.
func (c codex) send(ctx context.Context, text string) error {
	return c.connected(ctx, func(d *codexConn) error {
		family, err := d.family(ctx)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(family, codexThread.waits) {
			return ErrRequestOpen
		}
		var started struct{ Turn codexTurn }
		if err := d.Call(ctx, "turn/start", map[string]any{"threadId": d.thread, "input": textInput(text)}, &started); err != nil {
			return err
		}
		return poll(ctx, func() (bool, error) {
			if thread, err := d.read(ctx, d.thread); err != nil || thread.Status.Type == "active" {
				return err == nil, err
			}
			turn, _ := d.lastTurn(ctx, d.thread) // an error until the first turn is stored
			return turn.ID == started.Turn.ID, nil
		})
	})
}

// interrupt ends the turns of subagents too, since the agent counts as working while one of them runs.
func (c codex) interrupt(ctx context.Context) error {
	return c.connected(ctx, func(d *codexConn) error {
		family, err := d.family(ctx)
		if err != nil {
			return err
		}
		family = slices.DeleteFunc(family, func(t codexThread) bool { return t.Status.Type != "active" })
		if len(family) == 0 {
			return ErrNoTurn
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

// codexConn is a connection to the daemon, on behalf of one session.
type codexConn struct {
	*appserver.Conn
	thread string
	// messages holds what the daemon has sent unasked. They arrive only during a call.
	messages []codexMessage
}

type codexThread struct {
	ID     string `json:"id"`
	Parent string `json:"parentThreadId"`
	Status struct {
		Type  string   `json:"type"`
		Flags []string `json:"activeFlags"`
	} `json:"status"`
}

func (t codexThread) waits() bool { return len(t.Status.Flags) > 0 }

func (d *codexConn) read(ctx context.Context, id string) (codexThread, error) {
	var result struct{ Thread codexThread }
	err := d.Call(ctx, "thread/read", map[string]string{"threadId": id}, &result)
	return result.Thread, err
}

// family returns the session's thread, and then those of its subagents.
func (d *codexConn) family(ctx context.Context) ([]codexThread, error) {
	root, err := d.read(ctx, d.thread)
	var loaded struct{ Data []string }
	if err == nil {
		err = d.Call(ctx, "thread/loaded/list", struct{}{}, &loaded)
	}
	children := map[string][]codexThread{}
	for _, id := range slices.DeleteFunc(loaded.Data, func(id string) bool { return id == d.thread }) {
		if thread, err := d.read(ctx, id); err == nil { // it may have closed since
			children[thread.Parent] = append(children[thread.Parent], thread)
		}
	}
	family := []codexThread{root}
	for i := 0; i < len(family) && err == nil; i++ {
		family = append(family, children[family[i].ID]...)
		delete(children, family[i].ID)
	}
	return family, err
}

type codexTurn struct {
	ID     string      `json:"id"`
	Status string      `json:"status"`
	Items  []codexItem `json:"items"`
}

// lastTurn returns a thread's latest turn, without its items.
func (d *codexConn) lastTurn(ctx context.Context, thread string) (codexTurn, error) {
	var result struct{ Data []codexTurn }
	err := d.Call(ctx, "thread/turns/list", map[string]any{"threadId": thread, "limit": 1, "itemsView": "notLoaded"}, &result)
	return append(result.Data, codexTurn{})[0], err
}

func (d *codexConn) interrupt(ctx context.Context, id string) error {
	turn, err := d.lastTurn(ctx, id)
	if err == nil {
		err = d.Call(ctx, "turn/interrupt", map[string]string{"threadId": id, "turnId": turn.ID}, nil)
	}
	if err != nil {
		return err
	}
	return poll(ctx, func() (bool, error) {
		latest, err := d.lastTurn(ctx, id)
		return err == nil && (latest.ID != turn.ID || latest.Status != "inProgress"), err
	})
}
