package terminal

import (
	"context"
	"errors"
	"fmt"
	"runtime"
)

// ghostty 1.3 gives no tty, so there the folder decides if just one terminal is in it.
// «property Gtty» is the tty's code, which compiles in both.
var ghostty = application{"com.mitchellh.ghostty", `on run {verb, device, agentFolder}
	tell application "Ghostty"
		set matches to {}
		repeat with aTerminal in terminals
			try
				if («property Gtty» of aTerminal) is device then set end of matches to contents of aTerminal
			on error
				if working directory of aTerminal is agentFolder then set end of matches to contents of aTerminal
			end try
		end repeat
		if (count of matches) is not 1 then return ""
		set wanted to item 1 of matches
		if verb is "front" then return "found:" & (frontmost and (id of focused terminal of selected tab of front window is id of wanted))
		focus wanted
		activate
		return "found:"
	end tell
end run`}

type ghosttyPane struct{ scriptedPane }

// openGhostty has only the window to go by on Linux, where Ghostty cannot be scripted.
func (r request) openGhostty(p place) pane {
	if runtime.GOOS != "darwin" {
		return windowPane{request: r, place: p}
	}
	return ghosttyPane{scriptedPane{r, p, ghostty}}
}

func (g ghosttyPane) focus(ctx context.Context) (Arrival, error) {
	arrival, err := g.scriptedPane.focus(ctx)
	switch {
	case err == nil:
		return arrival, nil
	case errors.Is(err, errNoSuchPane):
		err = fmt.Errorf("this Ghostty names no tty, and not exactly one of its terminals is in %s", g.Env.Abbreviate(g.folder()))
	case !errors.Is(err, errNotAllowed):
		err = fmt.Errorf("%w; it takes Ghostty 1.3 or later, with `macos-applescript = true`", err)
	}
	return windowPane{request: g.request, place: g.place, limit: err}.focus(ctx)
}

func (ghosttyPane) read(context.Context) (string, error) {
	return "", errors.New("the screen of Ghostty cannot be read")
}
