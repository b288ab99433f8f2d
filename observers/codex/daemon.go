package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/coder/websocket"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/fileio"
)

const (
	socketPath = "app-server-control/app-server-control.sock"
	// clientName is ours. Codex puts it in the User-Agent of the user's model requests.
	clientName = "reconciler"
	// daemonDeadline is short because a daemon that hangs accepts a connection and never answers.
	daemonDeadline = 500 * time.Millisecond
)

// reply is any message from the daemon. A thread's name and preview are prose, and have no field.
type reply struct {
	ID     int    `json:"id"`
	Method string `json:"method"`
	Result struct {
		Thread struct {
			Status threadStatus `json:"status"`
		} `json:"thread"`
	} `json:"result"`
	Error *struct {
		Code int `json:"code"`
	} `json:"error"`
}

type threadStatus struct {
	Type  string   `json:"type"`
	Flags []string `json:"activeFlags"`
}

// status returns nothing for a thread that was unloaded a moment ago.
func (s threadStatus) status() (agent.Status, error) {
	switch {
	case s.Type == "notLoaded":
		return agent.Status{}, nil
	case s.Type == "idle":
		return agent.Status{State: agent.Idle}, nil
	case s.Type == "systemError":
		return agent.Status{State: agent.Idle, LastTurn: agent.Failed}, nil
	case s.Type != "active":
		return agent.Status{}, fmt.Errorf("the status %.40q was not understood", s.Type)
	case slices.Contains(s.Flags, "waitingOnApproval"):
		return agent.Status{State: agent.NeedsInput, WaitingFor: agent.Permission}, nil
	case slices.Contains(s.Flags, "waitingOnUserInput"):
		return agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}, nil
	case len(s.Flags) > 0:
		return agent.Status{}, fmt.Errorf("the flag %.40q was not understood", s.Flags[0])
	}
	return agent.Status{State: agent.Working}, nil
}

// askDaemon fills in each thread's live status, over one connection that only reads.
func askDaemon(ctx context.Context, root, version string, threads []*thread) error {
	c, err := connect(ctx, root, version)
	if err != nil {
		return err
	}
	defer c.close()
	var problem error
	for _, t := range threads {
		answer, err := c.call(ctx, "thread/read", map[string]string{"threadId": t.id})
		if err == nil {
			t.live, err = answer.Result.Thread.Status.status()
		}
		if problem == nil {
			problem = err
		}
	}
	return problem
}

// connection speaks JSON-RPC over a WebSocket over the daemon's Unix socket.
type connection struct {
	socket *websocket.Conn
	calls  int
}

func connect(ctx context.Context, root, version string) (*connection, error) {
	// Codex makes it a link to a short path, since a socket's address has room for about 100 bytes.
	path, err := filepath.EvalSymlinks(filepath.Join(root, socketPath))
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
		if err != nil {
			return nil, err
		}
		// The closing handshake takes no context, and would wait five seconds.
		return conn, conn.SetDeadline(deadline)
	}
	client := &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
	socket, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: client})
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(fileio.Large)
	c := &connection{socket: socket}
	info := map[string]any{"clientInfo": map[string]string{"name": clientName, "version": version}}
	if _, err = c.call(ctx, "initialize", info); err == nil {
		err = c.send(ctx, map[string]any{"method": "initialized"})
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// close shakes hands, without which Codex logs a warning.
func (c *connection) close() { _ = c.socket.Close(websocket.StatusNormalClosure, "") }

func (c *connection) send(ctx context.Context, message map[string]any) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return c.socket.Write(ctx, websocket.MessageText, data)
}

// call passes over whatever the daemon sends unasked, and never answers a request of its.
func (c *connection) call(ctx context.Context, method string, params any) (reply, error) {
	c.calls++
	if err := c.send(ctx, map[string]any{"id": c.calls, "method": method, "params": params}); err != nil {
		return reply{}, err
	}
	for {
		_, data, err := c.socket.Read(ctx)
		if err != nil {
			return reply{}, err
		}
		var r reply
		if err := json.Unmarshal(data, &r); err != nil && !errors.As(err, new(*json.UnmarshalTypeError)) {
			return reply{}, errors.New("its answer is not JSON")
		}
		switch {
		case r.ID != c.calls || r.Method != "":
		case r.Error != nil:
			return reply{}, fmt.Errorf("it refused %s with code %d", method, r.Error.Code)
		default:
			return r, nil
		}
	}
}
