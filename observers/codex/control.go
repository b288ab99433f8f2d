package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"reconciler/reconcile"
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
	version string
	root    string // its CODEX_HOME
	session *session
	// others are the rest of that root's sessions.
	others []*session
}

// Channel returns the way to act on a session, which is through the daemon. It pairs threads and
// terminals anew, since the row may be from before a /new.
func (c *Observer) Channel(a agent.Agent) (control.Channel, error) {
	if !c.Socket {
		return nil, control.Unreachable(a, "[codex] socket is false")
	}
	if a.ProcessOnly {
		return nil, control.Unreachable(a, "its session is not known yet")
	}
	view := &reconcile.View{Now: time.Now(), Processes: process.NewTable()}
	roots, _ := c.Roots() // the pass reports these failures
	processes, _ := codexProcesses(view.Processes)
	for _, dir := range slices.Concat(roots, scan.OtherRoots(view.Processes, processes, roots)) {
		r, _ := openRoot(dir)
		threads := r.threads(view.Processes, processes)
		for _, t := range threads {
			new(Observer).read(view, t) // with a cache of its own, since a pass may be running
		}
		sessions := groupThreads(threads)
		findTerminals(view.Processes, r, processes, sessions, view.Now)
		i := slices.IndexFunc(sessions, func(s *session) bool { return s.id == a.SessionID() })
		if i >= 0 && isDaemon(view.Processes, sessions[i].holder) {
			return channel{a, c.Version, r.dir, sessions[i], slices.Concat(sessions[:i], sessions[i+1:])}, nil
		}
	}
	return nil, control.Unreachable(a, "this session does not run in the daemon of Codex")
}

// rolloutOf returns the path of the rollout of one of the session's threads.
func (s *session) rolloutOf(id string) string {
	for _, t := range s.family {
		if t.id == id {
			return t.path
		}
	}
	return ""
}

// connected runs use on a new connection.
func (c channel) connected(ctx context.Context, use func(*daemonConn) error) error {
	conn, err := dialDaemon(ctx, c.root, c.version, true)
	if err != nil {
		return control.Unreachable(c.agent, "its daemon does not respond (%v)", err)
	}
	defer conn.Close()
	d := &daemonConn{rpcConn: conn, thread: c.agent.SessionID()}
	conn.OnMessage = func(m rpcMessage) { d.messages = append(d.messages, decodeMessage(m)) }
	return use(d)
}

func (c channel) Look(ctx context.Context) (control.View, error) {
	offScreen := c.session.whyOffScreen(c.others, time.Now())
	seen := control.View{Refuses: map[control.Action]string{control.ActionSend: offScreen}}
	if c.agent.State != agent.NeedsInput { // connecting changes Codex's User-Agent, and fills its log
		return seen, nil
	}
	err := c.connected(ctx, func(d *daemonConn) error {
		requests, err := d.openRequests(ctx)
		for _, request := range requests {
			if offScreen != "" {
				request.call.Note = "What follows may not be on any screen: " + offScreen + "."
			}
			seen.Requests = append(seen.Requests, request.call)
		}
		if len(requests) == 0 && c.session.planned {
			seen.Refuses[control.ActionInterrupt] = "its turn is over, and its terminal asks about the plan"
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
			return d.reply(ctx, request, decided, c.session.rolloutOf(request.Thread))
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
