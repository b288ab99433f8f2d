package tmuxsetup

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"reconciler/reconcile/system/terminal"
)

const (
	sidebarWidth = 30
	// layoutOption holds the sidebar's window, its layout before the sidebar came, and its layout just after.
	layoutOption = "@reconciler-layout"
)

// window is a tmux window, as seen from one of its panes.
type window struct {
	id, session, pane, layout string
	panes, paneWidth          int
	zoomed                    bool
}

const windowFormat = "#{window_id} #{session_id} #{pane_id} #{window_layout} #{window_panes} #{pane_width} #{window_zoomed_flag}"

func parseWindow(line string) (w window) {
	if f := strings.Fields(line); len(f) >= 7 {
		w = window{id: f[0], session: f[1], pane: f[2], layout: f[3], zoomed: f[6] == "1"}
		w.panes, _ = strconv.Atoi(f[4])
		w.paneWidth, _ = strconv.Atoi(f[5])
	}
	return w
}

// sidebar returns the window that has the sidebar, or none. A server has one sidebar at most.
func (s Server) sidebar(ctx context.Context) (window, error) {
	listed, err := s.tmux(ctx, "list-panes", "-a", "-f", "#{==:#{pane_id},#{"+terminal.SidebarOption+"}}", "-F", windowFormat)
	return parseWindow(listed), err
}

// current returns the window of the client that was used last, or none.
func (s Server) current(ctx context.Context) (window, error) {
	listed, err := s.tmux(ctx, "list-clients", "-F", "#{client_activity} "+windowFormat)
	_, latest, _ := strings.Cut(slices.Max(strings.Split(listed, "\n")), " ")
	return parseWindow(latest), err
}

// ToggleSidebar opens the sidebar in the current window, or closes it.
func (s Server) ToggleSidebar(ctx context.Context) error {
	from, err := s.sidebar(ctx)
	if err != nil {
		return err
	}
	if from.pane != "" {
		return s.leave(ctx, from, "set-option", "-gu", terminal.SidebarOption, ";", "kill-pane", "-t", from.pane)
	}
	to, err := s.current(ctx)
	if err != nil || to.id == "" {
		return errors.Join(err, errors.New("no terminal is attached to tmux"))
	}
	argv := slices.Concat([]string{s.Program, "watch"}, s.Flags)
	pane, err := s.tmux(ctx, append([]string{"split-window", "-dhbf", "-l", strconv.Itoa(sidebarWidth), "-t", to.pane, "-P", "-F", "#{pane_id}"}, argv...)...)
	if err != nil {
		return err
	}
	return s.arrived(ctx, to, pane)
}

// Follow moves the sidebar to the current window, unless that is zoomed. A sidebar that is all that
// is left of its window moves on to another, or closes, as the window would have without it.
func (s Server) Follow(ctx context.Context) error {
	from, err := s.sidebar(ctx)
	if err != nil {
		return err
	}
	if from.pane == "" { // the user has quit it
		_, err := s.tmux(ctx, "set-option", "-gu", terminal.SidebarOption)
		return err
	}
	width := from.paneWidth
	to, err := s.current(ctx)
	if from.panes == 1 {
		width = sidebarWidth
		if to.id == from.id {
			_, _ = s.tmux(ctx, "last-window", "-t", to.session)
			to, err = s.current(ctx)
		}
		if to.id == from.id {
			_, _ = s.tmux(ctx, "next-window", "-t", to.session)
			to, err = s.current(ctx)
		}
		if err == nil && (to.id == from.id || to.id == "") {
			return s.ToggleSidebar(ctx)
		}
	}
	if err != nil || to.id == "" || to.id == from.id || to.zoomed && from.panes > 1 {
		return err
	}
	if err := s.leave(ctx, from, "join-pane", "-dhbf", "-l", strconv.Itoa(width), "-s", from.pane, "-t", to.pane); err != nil {
		return err
	}
	return s.arrived(ctx, to, from.pane)
}

// arrived records the sidebar's pane, and the layout that its window had before.
func (s Server) arrived(ctx context.Context, before window, pane string) error {
	_, err := s.tmux(ctx, "set-option", "-g", terminal.SidebarOption, pane, ";",
		"set-option", "-gF", "-t", pane, layoutOption, before.id+" "+before.layout+" #{window_layout}")
	return err
}

// leave runs a command that takes the sidebar out of its window. tmux gives all of that room to one
// neighbour, so the earlier layout is put back, unless the user has changed it since.
func (s Server) leave(ctx context.Context, from window, command ...string) error {
	saved, _ := s.tmux(ctx, "show-options", "-gqv", layoutOption)
	if f := strings.Fields(saved); len(f) == 3 && f[0] == from.id && f[2] == from.layout && from.panes > 2 {
		command = append(command, ";", "select-layout", "-t", from.id, f[1])
	}
	_, err := s.tmux(ctx, command...)
	return err
}
