package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// application is a macOS terminal that has an AppleScript dictionary. Its script takes a verb (focus,
// read or front), the tty and a folder as arguments, so none of them is ever part of a script's text.
// It returns "found:" and the answer, or nothing if no pane has that tty.
type application struct{ bundleID, script string }

// scriptedPane is a pane of an application.
type scriptedPane struct {
	request
	place place
	app   application
}

var (
	errNoSuchPane = errors.New("its terminal does not say which pane has that tty")
	errNotAllowed = errors.New("allow it under System Settings > Privacy & Security > Automation")
)

// folder is where the terminal last saw its shell. Behind a multiplexer or an editor, that is not the agent's.
func (s scriptedPane) folder() string {
	if s.place.folder != "" && !s.place.wrapped {
		return s.place.folder
	}
	return s.processes.Dir(s.place.pid)
}

func (s scriptedPane) ask(ctx context.Context, verb string) (string, error) {
	output, err := s.runWithin(ctx, promptTimeout, "", "osascript", "-e", s.app.script, verb, "/dev/"+s.place.tty, s.folder())
	if err != nil {
		const notPermitted = "-1743"
		if strings.Contains(err.Error(), notPermitted) {
			err = fmt.Errorf("%w; %w", err, errNotAllowed)
		}
		return "", err
	}
	answer, found := strings.CutPrefix(output, "found:")
	if !found {
		return "", errNoSuchPane
	}
	return answer, nil
}

// permissionScript prints 0 if we may send any Apple event to an application. It never asks the user.
const permissionScript = `ObjC.import("Foundation");
ObjC.import("CoreServices");
ObjC.bindFunction("AEDeterminePermissionToAutomateTarget", ["int", ["void *", "unsigned int", "unsigned int", "bool"]]);
function run(argv) {
	const wildcard = 0x2a2a2a2a;
	const app = $.NSAppleEventDescriptor.descriptorWithBundleIdentifier(argv[0]);
	return $.AEDeterminePermissionToAutomateTarget(app.aeDesc, wildcard, wildcard, false);
}`

func (s scriptedPane) focus(ctx context.Context) (Arrival, error) {
	_, err := s.ask(ctx, "focus")
	return Arrival{}, err
}

func (s scriptedPane) read(ctx context.Context) (string, error) { return s.ask(ctx, "read") }

// inFront is asked for each alert, so it must not make macOS ask for a permission. Until the user
// has granted that for a jump, it goes by whether the application is in front.
func (s scriptedPane) inFront(ctx context.Context) (bool, error) {
	status, _ := s.run(ctx, "osascript", "-l", "JavaScript", "-e", permissionScript, s.app.bundleID)
	if strings.TrimSpace(status) != "0" {
		return windowPane{request: s.request, place: s.place}.inFront(ctx)
	}
	answer, err := s.ask(ctx, "front")
	return strings.TrimSpace(answer) == "true", err
}
