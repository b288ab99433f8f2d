package terminal

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const kittySettings = "add `allow_remote_control socket-only` and `listen_on unix:${HOME}/.kitty-socket` to kitty.conf, and restart kitty"

// kittyPane is what kitty calls a window. Its own windows are "OS windows".
type kittyPane struct {
	request
	address, match string
	focused        bool
	window         windowPane
}

// openKitty falls back on the desktop's window where remote control is off.
func (r request) openKitty(ctx context.Context, p place) pane {
	addresses := []string{p.variables.Get("KITTY_LISTEN_ON"), r.Env.Get("KITTY_LISTEN_ON")}
	for _, socket := range r.processes.Sockets(p.provider.PID) {
		addresses = append(addresses, "unix:"+socket)
	}
	failure := errors.New("kitty's remote control is off: " + kittySettings)
	for _, address := range addresses {
		if !strings.HasPrefix(address, "unix:") && !strings.HasPrefix(address, "tcp:") {
			continue
		}
		k, err := r.findInKitty(ctx, address, p)
		if err != nil {
			failure = fmt.Errorf("%w; %s", err, kittySettings)
		} else if k.match != "" {
			return k
		}
	}
	return windowPane{request: r, place: p, limit: failure}
}

func (r request) findInKitty(ctx context.Context, address string, p place) (kittyPane, error) {
	// kitty lists each pane's environment too, which has no field here.
	var listed []struct {
		Focused bool `json:"is_focused"`
		X11     int  `json:"platform_window_id"`
		Tabs    []struct {
			Focused bool `json:"is_focused"`
			Windows []struct {
				ID, PID int
				Title   string
				Focused bool `json:"is_focused"`
			}
		}
	}
	err := r.runJSON(ctx, &listed, "kitty", "@", "--to", address, "ls")
	for _, outer := range listed {
		for _, tab := range outer.Tabs {
			for _, w := range tab.Windows {
				if w.PID == p.shell.PID {
					window := windowPane{request: r, place: p, id: strconv.Itoa(outer.X11), title: w.Title}
					return kittyPane{r, address, "id:" + strconv.Itoa(w.ID), outer.Focused && tab.Focused && w.Focused, window}, nil
				}
			}
		}
	}
	return kittyPane{}, err
}

func (k kittyPane) focus(ctx context.Context) (Arrival, error) {
	_, err := k.run(ctx, "kitty", "@", "--to", k.address, "focus-window", "--match", k.match)
	if err == nil {
		_ = k.window.raise(ctx) // kitty asks for this itself, but a Wayland compositor may refuse it
	}
	return Arrival{}, err
}

func (k kittyPane) read(ctx context.Context) (string, error) {
	return k.run(ctx, "kitty", "@", "--to", k.address, "get-text", "--ansi", "--match", k.match)
}

func (k kittyPane) inFront(context.Context) (bool, error) { return k.focused, nil }
