package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// scriptedPane is a pane of a macOS terminal that has an AppleScript dictionary. Its script takes
// a verb (focus, read or front), the tty and the agent's folder as arguments, so none of them is ever
// part of a script's text. It returns "found:" and the answer, or nothing if no pane has that tty.
type scriptedPane struct {
	request
	place  place
	script string
}

func (s scriptedPane) ask(ctx context.Context, verb string) (string, error) {
	output, err := s.runWithin(ctx, promptTimeout, "", "osascript", "-e", s.script, verb, "/dev/"+s.place.tty, s.place.folder)
	if err != nil {
		const notPermitted = "-1743"
		if strings.Contains(err.Error(), notPermitted) {
			err = fmt.Errorf("%w; allow it under System Settings > Privacy & Security > Automation", err)
		}
		return "", err
	}
	answer, found := strings.CutPrefix(output, "found:")
	if !found {
		return "", errors.New("its terminal does not say which pane has that tty")
	}
	return answer, nil
}

func (s scriptedPane) focus(ctx context.Context) (Arrival, error) {
	_, err := s.ask(ctx, "focus")
	return Arrival{}, err
}

func (s scriptedPane) read(ctx context.Context) (string, error) { return s.ask(ctx, "read") }

func (s scriptedPane) inFront(ctx context.Context) (bool, error) {
	answer, err := s.ask(ctx, "front")
	return strings.TrimSpace(answer) == "true", err
}
