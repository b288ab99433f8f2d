package control

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"reconciler/config"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// BridgeEvent is the event with which a plugin starts its bridge: `reconciler hook TOOL control`.
const BridgeEvent = "control"

// checkInterval is how often a bridge checks that it is still wanted and that its socket is still there.
const checkInterval = 2 * time.Second

// bridge passes orders from its socket to the plugin, and results back. It is a process of its own
// because a plugin cannot ask the kernel who is at the other end of a socket.
type bridge struct {
	toPlugin *json.Encoder
	writing  sync.Mutex

	mu      sync.Mutex
	orders  int
	waiting map[int]chan<- []byte
}

// RunBridge serves the plugin in this process's parent, which reads orders from output and writes
// results to input. It returns when the input or the parent ends, or the plugin is uninstalled.
func RunBridge(ctx context.Context, env config.Env, toolName string, input io.Reader, output io.Writer) error {
	tool := catalogue.Lookup(toolName)
	table := process.NewTable()
	host, alive := table.Get(os.Getppid())
	// Hosts load their plugins for management commands too.
	if match, _ := scan.Recognise(table, host); tool == nil || !alive || match.Role == catalogue.Management || !installed(env, tool) {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	b := &bridge{toPlugin: json.NewEncoder(output), waiting: map[int]chan<- []byte{}}
	go func() {
		b.readResults(input)
		stop()
	}()
	path := socketPath(env.StateDir(), host)
	removeDeadSockets(ctx, filepath.Dir(path))
	wanted := func() bool { return os.Getppid() == host.PID && installed(env, tool) }
	for {
		if err := b.serve(ctx, path, wanted); !errors.Is(err, errSocketRemoved) {
			return err
		}
	}
}

// installed reports whether the tool's control plugin is on disk. Turning control off removes it.
func installed(env config.Env, tool *catalogue.Tool) bool {
	return len(tool.Control.Files) > 0 && slices.ContainsFunc(config.Default(env).NamedRoots(tool), func(root string) bool {
		_, err := os.Stat(filepath.Join(root, tool.Control.Files[0].Path))
		return err == nil
	})
}

var errSocketRemoved = errors.New("the socket was removed")

func (b *bridge) serve(ctx context.Context, path string, wanted func() bool) error {
	listener, err := listen(path)
	if err != nil {
		return err
	}
	defer listener.Close()
	ours, err := os.Lstat(path)
	if err != nil {
		return err
	}
	defer func() {
		if found, err := os.Lstat(path); err == nil && os.SameFile(found, ours) {
			_ = os.Remove(path)
		}
	}()
	go func() {
		for conn, err := listener.AcceptUnix(); err == nil; conn, err = listener.AcceptUnix() {
			go b.handle(conn)
		}
	}()
	for check := time.Tick(checkInterval); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-check:
		}
		switch found, err := os.Lstat(path); {
		case !wanted():
			return nil
		case errors.Is(err, fs.ErrNotExist):
			return errSocketRemoved
		case err == nil && !os.SameFile(found, ours): // the plugin was reloaded, and has a new bridge
			return nil
		}
	}
}

// handle serves one connection, which carries one order.
func (b *bridge) handle(conn *net.UnixConn) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(actTimeout))
	pid, err := peerPID(conn)
	var o order
	if err != nil || json.NewDecoder(io.LimitReader(conn, maxMessage)).Decode(&o) != nil {
		return
	}
	switch {
	case o.Version != protocolVersion:
		refuse(conn, fmt.Sprintf("it runs version %d of our control plugin; restart it", protocolVersion))
	case o.Op == ActionAnswer && CheckNotFromAgent(pid, nil) != nil:
		refuse(conn, codeFromAgent)
	default:
		_, _ = conn.Write(b.pass(o))
	}
}

func refuse(conn net.Conn, reason string) { _ = json.NewEncoder(conn).Encode(result{Error: reason}) }

// pass gives the plugin an order, and returns its result, or nothing if none comes in time.
func (b *bridge) pass(o order) []byte {
	reply := make(chan []byte, 1)
	b.mu.Lock()
	b.orders++
	o.Number, b.waiting[b.orders] = b.orders, reply
	b.mu.Unlock()
	defer b.claim(o.Number)

	b.writing.Lock()
	_ = b.toPlugin.Encode(o) // if the plugin is gone, its output ends too
	b.writing.Unlock()
	select {
	case line := <-reply:
		return line
	case <-time.After(min(actTimeout, time.Until(time.UnixMilli(o.Deadline)))):
		return nil
	}
}

// claim returns where an order's result goes, once.
func (b *bridge) claim(number int) chan<- []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	reply := b.waiting[number]
	delete(b.waiting, number)
	return reply
}

func (b *bridge) readResults(input io.Reader) {
	lines := bufio.NewReader(input)
	for line, err := lines.ReadBytes('\n'); err == nil; line, err = lines.ReadBytes('\n') {
		var head struct {
			Number int `json:"number"`
		}
		_ = json.Unmarshal(line, &head) // no order has the number 0
		if reply := b.claim(head.Number); reply != nil {
			reply <- line
		}
	}
}
