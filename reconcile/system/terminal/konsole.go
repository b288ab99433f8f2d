package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/godbus/dbus/v5"
)

// konsolePane is what Konsole calls a session. Each method finds it afresh over D-Bus.
type konsolePane struct {
	request
	place place
}

// konsoleSession is a session and the window that has it.
type konsoleSession struct {
	id              int32
	session, window dbus.BusObject
}

// find connects to the session bus until the context ends.
func (k konsolePane) find(ctx context.Context) (konsoleSession, error) {
	fallback := "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(k.Env.Get("XDG_RUNTIME_DIR"), "bus"))
	conn, err := dbus.Connect(cmp.Or(k.Env.Get("DBUS_SESSION_BUS_ADDRESS"), fallback), dbus.WithContext(ctx))
	if err != nil {
		return konsoleSession{}, fmt.Errorf("no session bus to reach Konsole by: %w", err)
	}
	// The second name is for Konsole's mode with one process for all windows.
	for _, service := range []string{"org.kde.konsole-" + strconv.Itoa(k.place.provider.PID), "org.kde.konsole"} {
		var description string
		_ = konsoleCall(ctx, conn.Object(service, "/Windows"), "org.freedesktop.DBus.Introspectable.Introspect").Store(&description)
		for _, node := range strings.Split(description, `<node name="`)[1:] {
			name, _, _ := strings.Cut(node, `"`)
			window := conn.Object(service, dbus.ObjectPath("/Windows/"+name))
			var ids []string
			_ = konsoleCall(ctx, window, "org.kde.konsole.Window.sessionList").Store(&ids)
			for _, id := range ids {
				session := conn.Object(service, dbus.ObjectPath("/Sessions/"+id))
				var pid int
				if konsoleCall(ctx, session, "org.kde.konsole.Session.processId").Store(&pid) == nil && pid == k.place.shell.PID {
					number, err := strconv.ParseInt(id, 10, 32)
					return konsoleSession{int32(number), session, window}, err
				}
			}
		}
	}
	return konsoleSession{}, errors.New("its session in Konsole is not on the session bus")
}

func konsoleCall(ctx context.Context, object dbus.BusObject, method string, args ...any) *dbus.Call {
	return object.CallWithContext(ctx, method, dbus.FlagNoAutoStart, args...)
}

// desktopWindow goes by the session's title, which the window takes when the session is current.
func (k konsolePane) desktopWindow(ctx context.Context, s konsoleSession) windowPane {
	const displayedTitle = int32(1)
	window := windowPane{request: k.request, place: k.place}
	_ = konsoleCall(ctx, s.session, "org.kde.konsole.Session.title", displayedTitle).Store(&window.title)
	return window
}

func (k konsolePane) focus(ctx context.Context) (Arrival, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	s, err := k.find(ctx)
	if err != nil {
		return Arrival{}, err
	}
	if err := konsoleCall(ctx, s.window, "org.kde.konsole.Window.setCurrentSession", s.id).Err; err != nil {
		return Arrival{}, fmt.Errorf("selecting its session in Konsole: %w", err)
	}
	return k.desktopWindow(ctx, s).raiseOrNote(ctx, "Konsole"), nil
}

func (k konsolePane) read(ctx context.Context) (text string, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	s, err := k.find(ctx)
	if err != nil {
		return "", err
	}
	if err := konsoleCall(ctx, s.session, "org.kde.konsole.Session.getAllDisplayedText").Store(&text); err != nil {
		return "", fmt.Errorf("this version of Konsole cannot be read: %w", err)
	}
	return text, nil
}

func (k konsolePane) inFront(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	s, err := k.find(ctx)
	if err != nil {
		return false, err
	}
	var current int32
	if err := konsoleCall(ctx, s.window, "org.kde.konsole.Window.currentSession").Store(&current); err != nil || current != s.id {
		return false, err
	}
	return k.desktopWindow(ctx, s).hasFocus(ctx)
}
