// Package web serves the web page and its API. It computes nothing about agents: rows, order and
// actions are those that the commands use.
package web

import (
	"crypto/tls"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/enrich/checkouts"
	page "reconciler/resources/web"
)

// The limits on clients.
const (
	maxConnections = 128
	maxHeader      = 16 << 10
	maxBody        = control.MaxPrompt + 4<<10
	headerTimeout  = 5 * time.Second
	bodyTimeout    = 30 * time.Second
	idleTimeout    = 30 * time.Second
	// writeTimeout is how long a client may take to read an answer, or one message of the stream.
	writeTimeout = 30 * time.Second
)

// Backend is the application's backend, with the page's part of it.
type Backend struct {
	*app.Backend
	Query     app.Query
	checkouts *checkouts.Reader
}

// NewBackend returns the backend of a page that shows what a query selects.
func NewBackend(backend *app.Backend, q app.Query) *Backend {
	q.Terminals, q.Usage, q.Activity, q.PullRequests = true, true, true, true
	return &Backend{backend, q, backend.CheckoutReader()}
}

// Server serves the page at one address.
type Server struct {
	http    *http.Server
	address string
	tokens  *Tokens
	open    connections

	backend     atomic.Pointer[Backend]
	certificate atomic.Pointer[tls.Certificate]
	feed        feed
	repeats     repeats
	// reports lets one costly report run at a time.
	reports   sync.Mutex
	proposals proposals
}

// Listen starts to serve at an address that [config.Web.CheckAddress] accepts.
func Listen(address string, backend *Backend) (*Server, error) {
	s := &Server{tokens: OpenTokens(backend.Config.Env.StateDir())}
	if _, err := s.tokens.Current(); err != nil {
		return nil, err
	}
	if err := s.Configure(backend); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the page: %w", err)
	}
	s.address = listener.Addr().String()
	if s.certificate.Load() != nil {
		listener = tls.NewListener(listener, &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.certificate.Load(), nil },
		})
	}
	s.open.serving = map[net.Conn]bool{}
	s.http = &http.Server{
		Handler: s.guard(s.routes()), MaxHeaderBytes: maxHeader, ConnState: s.open.track, ConnContext: remember,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError), // its lines quote what clients send
	}
	go func() { _ = s.http.Serve(listener) }() // it returns only after Close
	return s, nil
}

// Address returns the address that it listens at, with the port that the system chose for 0.
func (s *Server) Address() string { return s.address }

// Configure switches to another config, and reads the certificate again. Connections stay open.
func (s *Server) Configure(backend *Backend) error {
	s.backend.Store(backend)
	s.feed.use(backend)
	settings := backend.Config.Web
	if settings.Cert == "" {
		return nil
	}
	certificate, err := tls.LoadX509KeyPair(settings.Cert, settings.Key)
	if err != nil {
		return fmt.Errorf("web.cert and web.key: %w", err)
	}
	s.certificate.Store(&certificate)
	return nil
}

// Close stops serving, and closes every connection.
func (s *Server) Close() {
	_ = s.http.Close()
	s.proposals.cancelAll()
}

func (s *Server) routes() http.Handler {
	api := http.NewServeMux()
	api.HandleFunc("GET /api/stream", s.stream)
	api.HandleFunc("GET /api/search", s.search)
	api.HandleFunc("GET /api/paired", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, true) })
	for pattern, handle := range map[string]handler{
		"GET /api/agents":    s.agents,
		"GET /api/choices":   choices,
		"GET /api/history":   s.history,
		"GET /api/usage":     s.usage,
		"GET /api/worktrees": s.worktrees,

		"GET /api/sessions/{id}/log": s.log,

		"GET /api/agents/{word}": s.linked,
		"POST /api/agents/seen":  s.markSeen,

		"GET /api/agents/{id}/peek":    s.withAgent(peek),
		"GET /api/agents/{id}/screen":  s.withAgent(screen),
		"GET /api/agents/{id}/changes": s.withAgent(changes),
		"GET /api/agents/{id}/diff":    s.withAgent(fileDiff),

		"GET /api/agents/{id}/collisions": s.withAgent(collisions),
		"POST /api/agents/{id}/review":    s.withAgent(review),

		"GET /api/agents/{id}/stop": s.withAgent(planStop),

		"GET /api/sessions":            s.sessions,
		"POST /api/sessions/new":       s.start,
		"POST /api/sessions/resume":    s.onStored(app.Resume),
		"POST /api/sessions/stop":      s.onStored(app.Stop),
		"POST /api/sessions/leftovers": s.stopLeftovers,

		"POST /api/agents/{id}/land":     s.withAgent(s.planLand),
		"POST /api/worktrees/remove":     s.planRemove,
		"POST /api/jobs/{ticket}":        s.agree,
		"GET /api/jobs/{ticket}":         s.withProposal(lookAtJob),
		"POST /api/jobs/{ticket}/cancel": s.withProposal(cancelJob),

		"POST /api/agents/{id}/answer": s.withAgent(answer),
	} {
		api.Handle(pattern, handle)
	}
	for _, action := range view.Actions() {
		if action.Verb != app.Land {
			api.Handle("POST /api/agents/{id}/"+string(action.Verb), s.withAgent(act(action.Verb)))
		}
	}
	files, _ := fs.Sub(page.Files, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("/api/", s.requireToken(s.repeats.guard(api)))
	mux.Handle("/", http.FileServerFS(files))
	return mux
}
