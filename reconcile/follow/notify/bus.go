package notify

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

// From the Desktop Notifications Specification.
const (
	service = "org.freedesktop.Notifications"
	object  = "/org/freedesktop/Notifications"

	serverDecides, neverExpires = int32(-1), int32(0)
)

// bus shows notices through the session's D-Bus. It connects on first use, and stays connected,
// since some servers tie a notice to the connection that sent it.
type bus struct {
	getenv     func(string) string
	conn       *dbus.Conn
	clicks     clicks
	disconnect context.CancelFunc
}

func (b *bus) close() {
	if b.conn != nil {
		b.disconnect()
		b.conn = nil
	}
}

// connect looks only where the environment points. The library would also start a bus of its own.
func (b *bus) connect(ctx context.Context) error {
	if b.conn != nil && b.conn.Connected() {
		return nil
	}
	b.close()
	address := b.getenv("DBUS_SESSION_BUS_ADDRESS")
	if dir := b.getenv("XDG_RUNTIME_DIR"); address == "" && dir != "" {
		address = "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(dir, "bus"))
	}
	if address == "" {
		return errors.New("no session bus: neither DBUS_SESSION_BUS_ADDRESS nor XDG_RUNTIME_DIR is set")
	}
	life, disconnect := context.WithCancel(ctx)
	defer time.AfterFunc(desktopTimeout, disconnect).Stop()
	conn, err := dbus.Connect(address, dbus.WithContext(life))
	if err != nil {
		disconnect()
		return fmt.Errorf("no session bus: %w", err)
	}
	b.conn, b.disconnect = conn, disconnect
	// Without this rule notices still show, and only a click does nothing.
	_ = conn.AddMatchSignal(dbus.WithMatchInterface(service), dbus.WithMatchMember("ActionInvoked"))
	signals := make(chan *dbus.Signal, 1)
	conn.Signal(signals)
	go b.clicks.listen(signals)
	return nil
}

func (*bus) ifUnseen() string { return "" }

func (b *bus) available(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, desktopTimeout)
	defer cancel()
	return b.connect(ctx) == nil && b.conn.Object(service, object).CallWithContext(ctx, service+".GetCapabilities", 0).Err == nil
}

func (b *bus) show(ctx context.Context, n notice) (func(context.Context), error) {
	if err := b.connect(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, desktopTimeout)
	defer cancel()
	var capabilities []string
	err := b.conn.Object(service, object).CallWithContext(ctx, service+".GetCapabilities", 0).Store(&capabilities)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("no notification server answered within %s", desktopTimeout)
	case err != nil:
		return nil, fmt.Errorf("no notification server: %w", err)
	}
	// An id means something else to a server that has been restarted, so this one is asked by name.
	var owner string
	if err := b.conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetNameOwner", 0, service).Store(&owner); err != nil {
		return nil, fmt.Errorf("no notification server: %w", err)
	}
	server := b.conn.Object(owner, object)

	// The title is always plain text.
	if slices.Contains(capabilities, "body-markup") {
		n.body = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(n.body)
	}
	expiry := serverDecides
	if n.stays {
		expiry = neverExpires
	}
	actions := []string{}
	if n.click != nil && slices.Contains(capabilities, "actions") {
		actions = []string{defaultAction, "Jump"}
	}
	var id uint32
	call := server.CallWithContext(ctx, service+".Notify", 0,
		"reconciler", uint32(0), "utilities-terminal", n.title, n.body, actions, map[string]dbus.Variant{}, expiry)
	if err := call.Store(&id); err != nil {
		return nil, fmt.Errorf("the notification server: %w", err)
	}
	if n.click != nil {
		b.clicks.add(clickable{owner, id, n.click})
	}
	return func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, desktopTimeout)
		defer cancel()
		server.CallWithContext(ctx, service+".CloseNotification", 0, id) // fails if it was dismissed
	}, nil
}
