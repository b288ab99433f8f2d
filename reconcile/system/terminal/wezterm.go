package terminal

import (
	"context"
	"errors"
	"slices"
	"strconv"
)

type wezTermPane struct {
	request
	id     int
	window windowPane
}

func wezTermCLI(args ...string) []string {
	return append([]string{"wezterm", "cli", "--no-auto-start"}, args...)
}

func (r request) openWezTerm(ctx context.Context, p place) (pane, error) {
	failure := errors.New("WezTerm lists no pane on its tty; version 20230408 or later is needed")
	for _, socket := range append([]string{p.variables.Get("WEZTERM_UNIX_SOCKET")}, r.processes.Sockets(p.provider.PID)...) {
		if socket == "" {
			continue
		}
		var listed []struct {
			ID    int    `json:"pane_id"`
			TTY   string `json:"tty_name"`
			Title string
		}
		r := r.with("WEZTERM_UNIX_SOCKET=" + socket)
		if err := r.runJSON(ctx, &listed, wezTermCLI("list", "--format", "json")...); err != nil {
			failure = err
		}
		for _, found := range listed {
			if ttyName(found.TTY) == p.tty {
				return wezTermPane{r, found.ID, windowPane{request: r, place: p, title: found.Title}}, nil
			}
		}
	}
	return nil, failure
}

func (w wezTermPane) focus(ctx context.Context) (Arrival, error) {
	if _, err := w.run(ctx, wezTermCLI("activate-pane", "--pane-id", strconv.Itoa(w.id))...); err != nil {
		return Arrival{}, err
	}
	return w.window.raiseOrNote(ctx, "WezTerm"), nil
}

func (w wezTermPane) read(ctx context.Context) (string, error) {
	return w.run(ctx, wezTermCLI("get-text", "--escapes", "--pane-id", strconv.Itoa(w.id))...)
}

func (w wezTermPane) inFront(ctx context.Context) (bool, error) {
	type client struct {
		Pane *int `json:"focused_pane_id"`
	}
	var clients []client
	err := w.runJSON(ctx, &clients, wezTermCLI("list-clients", "--format", "json")...)
	if !slices.ContainsFunc(clients, func(c client) bool { return c.Pane != nil && *c.Pane == w.id }) {
		return false, err
	}
	return w.window.hasFocus(ctx)
}
