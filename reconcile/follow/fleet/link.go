package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/macos"
)

// timeout limits a command's wait for the first entry, the wait for each next one, and any one request.
// It leaves `who --fleet` time to print within 3 s.
const timeout = 2500 * time.Millisecond

var errTimeout = errors.New("the server did not answer in time")

// link is one connection. It never reconnects, so nothing is ever queued for later.
type link struct {
	// ctx ends with the connection, or when the server refuses something; its cause says why.
	ctx    context.Context
	conn   *nats.Conn
	js     jetstream.JetStream
	config config.Fleet
}

// connected calls use with a new link, and returns when either ends or ctx does. The library's
// dial takes no context, so it is left to finish by itself.
func connected(ctx context.Context, cfg config.Fleet, use func(*link) error) error {
	result := make(chan error, 1)
	go func() {
		l, err := dial(ctx, cfg)
		if err == nil {
			err = l.explain(use(l))
			l.conn.Close()
		}
		result <- err
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return timeoutCause(ctx)
	}
}

// timeoutCause says why a context that has ended allowed the server no more time.
func timeoutCause(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), errTooSlow) {
		return errTooSlow
	}
	return errTimeout
}

func dial(ctx context.Context, cfg config.Fleet) (*link, error) {
	addresses, _, err := cfg.URL.Split()
	if len(addresses) == 0 { // the library would try its default address
		return nil, cmp.Or(err, errors.New("fleet.url is not set"))
	}
	options, err := credentials(cfg)
	if err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	conn, err := nats.Connect(strings.Join(addresses, ","), append(options,
		nats.Name("reconciler"), nats.NoReconnect(), nats.IgnoreDiscoveredServers(),
		// Among several servers, one that hangs must leave time for the next.
		nats.Timeout(max(time.Second, 2*time.Second/time.Duration(len(addresses)))), nats.FlusherTimeout(timeout),
		// A refusal arrives asynchronously, and the request itself would only time out.
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { fail(err) }),
		nats.ClosedHandler(func(*nats.Conn) { fail(errors.New("the connection was lost")) }),
	)...)
	if err != nil {
		fail(err)
		return nil, dialError(addresses, err)
	}
	js, err := jetstream.New(conn)
	return &link{ctx: ctx, conn: conn, js: js, config: cfg}, err
}

func credentials(cfg config.Fleet) ([]nats.Option, error) {
	// The library reads these itself, and would wait for ever on a FIFO.
	for _, file := range cfg.Files() {
		if _, err := fileio.Read(*file.Path, fileio.Small); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Key, err)
		}
	}
	var options []nats.Option
	_, login, _ := cfg.URL.Split()
	if password, has := login.Password(); has {
		options = append(options, nats.UserInfo(login.Username(), password))
	} else if login != nil {
		options = append(options, nats.Token(login.Username()))
	}
	if cfg.Creds != "" {
		options = append(options, nats.UserCredentials(cfg.Creds))
	}
	if cfg.NKey != "" {
		option, err := signingWith(cfg.NKey)
		if err != nil {
			return nil, fmt.Errorf("fleet.nkey: %s: %w", cfg.NKey, err)
		}
		options = append(options, option)
	}
	if cfg.TLSCA != "" {
		options = append(options, nats.RootCAs(cfg.TLSCA))
	}
	if cfg.TLSCert != "" {
		options = append(options, nats.ClientCert(cfg.TLSCert, cfg.TLSKey))
	}
	return options, nil
}

// signingWith logs in with the seed in a file. The library's own reader finds none after a byte order mark.
func signingWith(path string) (nats.Option, error) {
	seed, err := fileio.Read(path, fileio.Small)
	if err != nil {
		return nil, err
	}
	key, err := nkeys.ParseDecoratedUserNKey(fileio.TrimBOM(seed))
	if err != nil {
		return nil, err
	}
	public, err := key.PublicKey()
	return nats.Nkey(public, key.Sign), err
}

// ErrLogin marks a server's refusal of the credentials, or of their absence.
var ErrLogin = errors.New("authentication failed")

func dialError(addresses []string, err error) error {
	servers := strings.Join(addresses, ", ")
	if errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthExpired) || errors.Is(err, nats.ErrAuthRevoked) {
		return fmt.Errorf("%w at %s: %w", ErrLogin, servers, err)
	}
	return fmt.Errorf("cannot connect to %s: %w", servers, macos.ExplainDial(withoutPorts(err)))
}

// withoutPorts leaves out our end of the connection. It differs at each attempt, which would make
// one outage a new fault in the log every time.
func withoutPorts(err error) error {
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Source != nil {
		return failure.Err
	}
	return err
}

// requestContext returns the context for one request.
func (l *link) requestContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(l.ctx, timeout)
}

// explain replaces the error of a request that was cut short with the reason why.
func (l *link) explain(err error) error {
	if errors.Is(err, context.Canceled) {
		err = cmp.Or(context.Cause(l.ctx), err)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errTimeout
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled):
		return errors.New("JetStream is off on the server, or not ready yet")
	}
	return withoutPorts(err)
}

// keepConnected calls use with one link after another until ctx ends, and calls failed when one ends.
func keepConnected(ctx context.Context, cfg config.Fleet, use func(*link) error, failed func(error)) {
	const least, most = 250 * time.Millisecond, 10 * time.Second
	for pause := least; ; pause = min(2*pause, most) {
		began := time.Now()
		err := connected(ctx, cfg, use)
		if ctx.Err() != nil {
			return
		}
		failed(err)
		if time.Since(began) > most {
			pause = least
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause/2 + rand.N(pause/2)): // so that a whole fleet does not return at once
		}
	}
}
