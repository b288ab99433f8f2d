package terminal

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// DetachedSession is the tmux session for windows that are opened from outside tmux.
	DetachedSession = "reconciler"
	// restoredOption holds the Key of the window that a window replaces.
	restoredOption = "@reconciler-restored"
)

// Opening is a command to run in a new tmux pane.
type Opening struct {
	// Argv has at least two words, or tmux would give it to a shell.
	Argv      []string
	Dir, Name string
	// Former is the window to bring back. If it is zero the pane opens in the caller's session or,
	// from outside tmux, in [DetachedSession].
	Former Window
	// Detach goes before a command that may start a server, so that the server outlives the caller's service.
	Detach []string
}

// Pane is a tmux pane that has been opened.
type Pane struct {
	server tmuxServer
	id     string
}

// OpenPane opens a pane without selecting it.
func (c Controller) OpenPane(ctx context.Context, o Opening) (Pane, error) {
	pane, err := c.openPane(ctx, o)
	if _, refused := errors.AsType[*exec.ExitError](err); refused {
		// The session's last pane, and the server with it, may have closed since the windows were listed.
		time.Sleep(200 * time.Millisecond)
		return c.openPane(ctx, o)
	}
	return pane, err
}

func (c Controller) openPane(ctx context.Context, o Opening) (Pane, error) {
	server, session := tmuxServer{socket: o.Former.Socket}, "="+cmp.Or(o.Former.Session, DetachedSession)
	own, ownSession := parseTmuxVariable(c.Env.Get("TMUX"))
	if server.socket == "" && own.socket != "" && !(Window{Socket: own.socket}).ServerIsGone() {
		server, session = own, ownSession
	}
	tmux := []string{"tmux", "-u"}
	if server.socket != "" {
		tmux = append(tmux, "-S", server.socket)
		// A reboot may have emptied /tmp.
		if err := os.MkdirAll(filepath.Dir(server.socket), 0o700); err != nil {
			return Pane{}, err
		}
	}
	windows, noSession := c.run(ctx, append(tmux, "list-windows", "-t", session+":", "-F", "#{window_index}\t#{"+restoredOption+"}")...)
	create := o.command(session, windows, noSession != nil)
	if noSession != nil {
		tmux = slices.Concat(o.Detach, tmux)
	}
	const format = "#{pane_id}\t#{window_index}\t#{socket_path}"
	argv := slices.Concat(tmux, create, []string{"-d", "-P", "-F", format, "-c", tmuxText(o.Dir), "--"})
	for _, word := range o.Argv {
		argv = append(argv, tmuxWord(word))
	}
	opened, err := c.runWithin(ctx, promptTimeout, "", argv...) // a server that starts runs its plugins first
	fields := strings.SplitN(strings.TrimSuffix(opened, "\n"), "\t", 3)
	if err != nil || len(fields) < 3 {
		return Pane{}, cmp.Or(err, errors.New("tmux opened no pane"))
	}
	pane := Pane{tmuxServer{socket: fields[2]}, fields[0]}
	if o.Former.Key != "" {
		// The agent runs already, so a failure here costs only the layout.
		_, _ = c.tmux(ctx, pane.server, "set-option", "-w", "-t", pane.id, restoredOption, o.Former.Key)
		if index := strconv.Itoa(o.Former.Index); noSession != nil && fields[1] != index {
			_, _ = c.tmux(ctx, pane.server, "move-window", "-s", pane.id, "-t", session+":"+index)
		}
	}
	return pane, nil
}

// command picks the tmux command, given the session's windows.
func (o Opening) command(session, windows string, noSession bool) []string {
	name := tmuxText(cmp.Or(o.Former.Name, o.Name))
	if noSession {
		return []string{"new-session", "-s", tmuxText(strings.TrimPrefix(session, "=")), "-n", name, "-x", "200", "-y", "50"}
	}
	index := ""
	if o.Former.Key != "" {
		index = strconv.Itoa(o.Former.Index)
	}
	for line := range strings.Lines(windows) {
		used, key, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if key != "" && key == o.Former.Key {
			return []string{"split-window", "-h", "-t", session + ":" + used}
		}
		if used == index {
			index = ""
		}
	}
	return []string{"new-window", "-t", session + ":" + index, "-n", name}
}

// tmuxText escapes text for an argument in which tmux expands formats, and so could run a command.
func tmuxText(text string) string { return tmuxWord(strings.ReplaceAll(text, "#", "##")) }

// tmuxWord escapes the semicolon with which an argument would end tmux's command.
func tmuxWord(word string) string {
	if before, ok := strings.CutSuffix(word, ";"); ok {
		return before + `\;`
	}
	return word
}

// LastLines returns the end of what a pane shows, on one line, or "".
func (c Controller) LastLines(ctx context.Context, pane Pane) string {
	screen, _ := c.tmux(ctx, pane.server, "capture-pane", "-p", "-J", "-t", pane.id)
	lines := slices.DeleteFunc(strings.Split(screen, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return strings.Join(strings.Fields(strings.Join(lines[max(0, len(lines)-3):], " ")), " ")
}
