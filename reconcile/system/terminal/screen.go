package terminal

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"reconciler/reconcile/system/process"
)

// screenPane is a window of GNU Screen. Screen cannot say which window has a tty, so the number is
// the one that the window had when the agent started.
type screenPane struct {
	request
	server          process.Info
	session, number string
}

func (r request) openScreen(p place) (pane, error) {
	// A session is named PID.NAME, and only the name can be changed.
	session, number := strconv.Itoa(p.provider.PID)+".", p.variables.Get("WINDOW")
	if _, err := strconv.ParseUint(number, 10, 16); err != nil || !strings.HasPrefix(p.variables.Get("STY"), session) {
		return nil, errors.New("its window in screen is not known")
	}
	if dir := p.variables.Get("SCREENDIR"); dir != "" {
		r = r.with("SCREENDIR=" + dir)
	}
	return screenPane{r, p.provider, session, number}, nil
}

func (s screenPane) attached(ctx context.Context) bool {
	listed, _ := s.run(ctx, "screen", "-ls", s.session) // some versions exit 1 after a listing
	return strings.Contains(strings.ToLower(listed), "attached)")
}

// client returns a process whose terminal the server has open.
func (s screenPane) client() (process.Info, bool) {
	open := s.processes.OpenFiles(s.server.PID)
	for _, info := range s.running("screen") {
		if info.TTY != "" && (info.PID == s.server.Parent || slices.Contains(open, "/dev/"+info.TTY)) {
			return info, true
		}
	}
	return process.Info{}, false
}

func (s screenPane) focus(ctx context.Context) (Arrival, error) {
	if !s.attached(ctx) {
		return s.attach("screen", "-r", s.session, "-p", s.number)
	}
	if _, err := s.run(ctx, "screen", "-S", s.session, "-X", "select", s.number); err != nil || s.inside(s.server) {
		return Arrival{}, err
	}
	if client, ok := s.client(); ok {
		return s.focusClient(ctx, "screen", client)
	}
	return Arrival{Note: "screen now shows it in the terminal that is attached"}, nil
}

func (s screenPane) read(ctx context.Context) (string, error) {
	text, err := s.runIntoPipe(ctx, "screen", "-S", s.session, "-p", s.number, "-X", "hardcopy")
	// Screen 4 writes only the low byte of each character, which can be any control character.
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' || r == '\uFFFD' {
			return ' '
		}
		return r
	}, text), err
}

func (s screenPane) inFront(ctx context.Context) (bool, error) {
	client, ok := s.client()
	if !ok {
		return false, errors.New("no terminal is known to show its screen session")
	}
	// The @ keeps the answer out of the user's message line.
	current, err := s.run(ctx, "screen", "-S", s.session, "-Q", "@number")
	if !strings.HasPrefix(current, s.number+" ") {
		return false, err
	}
	return s.clientInFront(ctx, client)
}
