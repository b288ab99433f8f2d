package web

import (
	"context"
	"net"
	"net/http"
	"slices"
	"sync"
)

// connections bounds the open connections. At the limit a new one replaces the one that has waited
// longest, so clients without the token cannot keep a paired device out.
type connections struct {
	mu sync.Mutex
	// waiting has, oldest first, those that are not serving a request with the token.
	waiting []net.Conn
	serving map[net.Conn]bool
}

type connectionKey struct{}

// remember is for [http.Server.ConnContext].
func remember(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, conn)
}

// track is for [http.Server.ConnState].
func (c *connections) track(conn net.Conn, state http.ConnState) {
	if state == http.StateActive {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(conn)
	if state == http.StateNew || state == http.StateIdle {
		c.waiting = append(c.waiting, conn)
	}
	if len(c.waiting)+len(c.serving) > maxConnections && len(c.waiting) > 0 {
		go c.waiting[0].Close() // TLS waits for the client
		c.remove(c.waiting[0])
	}
}

// protect keeps a request's connection open until it has been answered.
func (c *connections) protect(r *http.Request) {
	conn := r.Context().Value(connectionKey{}).(net.Conn)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(conn)
	c.serving[conn] = true
}

func (c *connections) remove(conn net.Conn) {
	delete(c.serving, conn)
	c.waiting = slices.DeleteFunc(c.waiting, func(other net.Conn) bool { return other == conn })
}
