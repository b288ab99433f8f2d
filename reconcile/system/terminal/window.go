package terminal

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
)

// window is a window on the desktop. On macOS it is a whole application.
type window struct {
	id      string
	pid     int
	title   string
	focused bool
}

// desktop is a window system.
type desktop interface {
	windows(ctx context.Context) ([]window, error)
	raise(ctx context.Context, id string) error
}

var errNoWindow = errors.New("its terminal is not one that can be focused; set [jump] command for it")

// desktop goes by our own variables, or else by the agent's, since a service may have none.
func (r request) desktop(p place) (desktop, error) {
	if runtime.GOOS == "darwin" {
		return macOS{r, p}, nil
	}
	for _, env := range []interface{ Get(string) string }{r.Env, p.variables} {
		variable := func(name string) string { return name + "=" + env.Get(name) }
		switch {
		case env.Get("SWAYSOCK") != "":
			return sway{r.with(variable("SWAYSOCK"))}, nil
		case env.Get("HYPRLAND_INSTANCE_SIGNATURE") != "":
			return hyprland{r.with(variable("HYPRLAND_INSTANCE_SIGNATURE"))}, nil
		case env.Get("DISPLAY") != "" && env.Get("XAUTHORITY") != "":
			return x11{r.with(variable("DISPLAY"), variable("XAUTHORITY"))}, nil
		case env.Get("DISPLAY") != "":
			return x11{r.with(variable("DISPLAY"))}, nil
		}
	}
	return nil, errNoWindow
}

// windowPane is a terminal of which only the window can be reached, such as an editor's.
type windowPane struct {
	request
	place place
	// id and title tell the window from the others of its process, where the terminal gives them.
	id, title string
	// limit says how to make the terminal's panes reachable, if there is a way.
	limit error
}

// candidates returns the windows of the nearest ancestor that has any.
func (w windowPane) candidates(ctx context.Context) (desktop, []window, error) {
	d, err := w.desktop(w.place)
	if err != nil {
		return nil, nil, err
	}
	all, err := d.windows(ctx)
	if err != nil {
		return nil, nil, err
	}
	for info := range w.processes.Lineage(w.place.provider.PID) {
		if own := slices.DeleteFunc(slices.Clone(all), func(x window) bool { return x.pid != info.PID }); len(own) > 0 {
			return d, own, nil
		}
	}
	return nil, nil, errNoWindow
}

// choose returns the one candidate that is the pane's window.
func (w windowPane) choose(candidates []window) (window, error) {
	titled := func(text string) func(window) bool {
		return func(x window) bool { return text != "" && strings.Contains(x.title, text) }
	}
	for _, fits := range []func(window) bool{
		func(window) bool { return true },
		func(x window) bool { return x.id == w.id },
		func(x window) bool { return x.id == w.place.variables.Get("WINDOWID") },
		titled(w.title),
		titled(w.place.project()),
	} {
		if found := slices.DeleteFunc(slices.Clone(candidates), func(x window) bool { return !fits(x) }); len(found) == 1 {
			return found[0], nil
		}
	}
	return window{}, errors.New("its terminal has several windows, and nothing tells which one it is in")
}

func (w windowPane) raise(ctx context.Context) error {
	d, candidates, err := w.candidates(ctx)
	if err != nil {
		return err
	}
	chosen, err := w.choose(candidates)
	if err != nil {
		return err
	}
	return d.raise(ctx, chosen.id)
}

// raiseOrNote follows the selection of a pane by a terminal that does not raise its own window.
func (w windowPane) raiseOrNote(ctx context.Context, terminal string) Arrival {
	err := w.raise(ctx)
	if err == nil || w.inside(w.place.provider) {
		return Arrival{}
	}
	note := terminal + " now shows it, but its window could not be raised"
	if !errors.Is(err, errNoWindow) {
		note += ": " + err.Error()
	}
	return Arrival{Note: note}
}

func (w windowPane) hasFocus(ctx context.Context) (bool, error) {
	_, candidates, err := w.candidates(ctx)
	if !slices.ContainsFunc(candidates, func(x window) bool { return x.focused }) {
		return false, err
	}
	chosen, err := w.choose(candidates)
	return chosen.focused, err
}

// fillsWindow reports whether the terminal has a window for each of its ttys, and so no tabs.
func (w windowPane) fillsWindow(ctx context.Context) bool {
	_, candidates, err := w.candidates(ctx)
	if err != nil || candidates[0].pid != w.place.provider.PID {
		return false
	}
	ttys := map[string]bool{}
	all, _ := w.processes.All()
	for _, info := range all {
		if info.Parent == w.place.provider.PID && info.TTY != "" && info.TTY != w.place.provider.TTY {
			ttys[info.TTY] = true
		}
	}
	return len(ttys) == len(candidates)
}

func (w windowPane) focus(ctx context.Context) (Arrival, error) {
	err := w.raise(ctx)
	if w.limit != nil && (err != nil || !w.fillsWindow(ctx)) {
		return Arrival{}, w.limit
	}
	return Arrival{}, err
}

func (w windowPane) read(context.Context) (string, error) {
	return "", cmp.Or(w.limit, errors.New("its terminal is not one that can be read"))
}

func (w windowPane) inFront(ctx context.Context) (bool, error) {
	focused, err := w.hasFocus(ctx)
	if focused && !w.fillsWindow(ctx) {
		return false, errors.New("its window has the focus, but may show another tab")
	}
	return focused, err
}
