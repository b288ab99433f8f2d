package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strconv"

	"github.com/coder/websocket"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/lenient"
)

const (
	// socketPath is where the daemon listens, within a CODEX_HOME.
	socketPath = "app-server-control/app-server-control.sock"
	// clientName is ours. Codex puts it in the User-Agent of the user's model requests.
	clientName = "reconciler"
)

// rpcMessage is a notification from the daemon or, if it has an ID, a request.
type rpcMessage struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
}

// rpcConn is one connection to the daemon: JSON-RPC over a WebSocket over a Unix socket. It is not safe
// for concurrent use.
//
// It answers a request of the daemon's only when told to. A general JSON-RPC library replies "method
// not found" to a request that it does not know, and Codex takes that for a denial.
type rpcConn struct {
	// OnMessage, if set, gets each message that is not the result of a call.
	OnMessage func(rpcMessage)

	socket *websocket.Conn
	calls  int
}

// dialDaemon connects to the daemon of a CODEX_HOME. The connection lasts until the context's deadline.
// Version is ours. Without experimental, the daemon refuses or leaves out the fields that it so labels.
func dialDaemon(ctx context.Context, root, version string, experimental bool) (*rpcConn, error) {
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
	c := &rpcConn{socket: socket}
	info := map[string]any{"clientInfo": map[string]string{"name": clientName, "version": version}}
	if experimental {
		info["capabilities"] = map[string]bool{"experimentalApi": true}
	}
	err = c.Call(ctx, "initialize", info, nil)
	if err == nil {
		err = c.send(ctx, map[string]any{"method": "initialized"})
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close does the closing handshake, without which Codex logs a warning.
func (c *rpcConn) Close() { _ = c.socket.Close(websocket.StatusNormalClosure, "") }

// Call calls a method, and decodes its result into result unless that is nil. A field of an unexpected
// type is left as it was. An error has the daemon's code but not its message, which may quote prose.
func (c *rpcConn) Call(ctx context.Context, method string, params, result any) error {
	c.calls++
	if err := c.send(ctx, map[string]any{"id": c.calls, "method": method, "params": params}); err != nil {
		return err
	}
	for {
		_, data, err := c.socket.Read(ctx)
		if err != nil {
			return err
		}
		var reply struct {
			rpcMessage
			Result json.RawMessage `json:"result"`
			Error  *struct {
				Code int `json:"code"`
			} `json:"error"`
		}
		if !lenient.Decode(data, &reply) {
			return errors.New("its answer is not JSON")
		}
		switch {
		case reply.Method != "" && c.OnMessage != nil:
			c.OnMessage(reply.rpcMessage)
		case reply.Method != "" || string(reply.ID) != strconv.Itoa(c.calls):
		case reply.Error != nil:
			return fmt.Errorf("it refused %s with code %d", method, reply.Error.Code)
		default:
			if result != nil {
				_ = json.Unmarshal(reply.Result, result) // it is valid JSON, or absent
			}
			return nil
		}
	}
}

// Respond answers a request of the daemon's.
func (c *rpcConn) Respond(ctx context.Context, request rpcMessage, result any) error {
	return c.send(ctx, map[string]any{"id": request.ID, "result": result})
}

func (c *rpcConn) send(ctx context.Context, message map[string]any) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return c.socket.Write(ctx, websocket.MessageText, data)
}
