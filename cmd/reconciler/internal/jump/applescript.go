package jump

import (
	"context"
	"slices"
	"strings"

	"reconciler/reconcile/process"
)

// The tty reaches a script as its argument, and is never part of its text.
const (
	iTermScript = `on run argv
	tell application "iTerm2"
		repeat with aWindow in windows
			repeat with aTab in tabs of aWindow
				repeat with aSession in sessions of aTab
					if tty of aSession is item 1 of argv then
						select aWindow
						select aTab
						select aSession
						activate
						return "found"
					end if
				end repeat
			end repeat
		end repeat
	end tell
end run`

	terminalScript = `on run argv
	tell application "Terminal"
		repeat with aWindow in windows
			repeat with aTab in tabs of aWindow
				if tty of aTab is item 1 of argv then
					set selected of aTab to true
					set miniaturized of aWindow to false
					set index of aWindow to 1
					activate
					return "found"
				end if
			end repeat
		end repeat
	end tell
end run`
)

// focusMacTerminal asks only the applications that are running, since a script would start the others.
func (j Jumper) focusMacTerminal(ctx context.Context, processes *process.Table, tty string) error {
	if tty == "" {
		return errElsewhere
	}
	all, _ := processes.All()
	failure := errElsewhere
	for _, app := range []struct{ name, script string }{{"iTerm2", iTermScript}, {"Terminal", terminalScript}} {
		if !slices.ContainsFunc(all, func(info process.Info) bool { return info.Name == app.name && processes.Mine(info.PID) }) {
			continue
		}
		answer, err := j.run(ctx, nil, "osascript", "-e", app.script, "/dev/"+tty)
		if strings.TrimSpace(answer) == "found" {
			return nil
		}
		// A refusal to be scripted must not keep the user's own command from running.
		if err != nil && len(j.Command) == 0 {
			failure = err
		}
	}
	return failure
}
