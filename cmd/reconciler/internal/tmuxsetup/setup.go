// Package tmuxsetup adds our keys and hooks to a running tmux server, and moves the sidebar.
package tmuxsetup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"reconciler/reconcile/system/terminal"
)

// Server is the tmux server that the environment names.
type Server struct {
	Terminals terminal.Controller
	// Program is the path of this program, and Flags are given to each of its commands.
	Program string
	Flags   []string
}

// Keys are the keys to bind after the prefix. An empty one is left out.
type Keys struct{ Jump, Back, Popup, Sidebar string }

// DefaultKeys returns the keys that apply unless the user chooses others.
func DefaultKeys() Keys { return Keys{Jump: "a", Back: "A", Popup: "g", Sidebar: "G"} }

// ErrNoServer says that no tmux server answers.
var ErrNoServer = errors.New("cannot reach a tmux server")

const (
	// mark starts the note of each of our bindings. A key that the user binds again loses its note.
	mark = "reconciler: "
	// firstHookIndex leaves the usual indexes of a hook to the user.
	firstHookIndex = 100
	// hookMark ends the shell line of each of our hooks, as a command that does nothing.
	hookMark = ": reconciler-"
)

func (s Server) tmux(ctx context.Context, args ...string) (string, error) {
	return s.Terminals.Tmux(ctx, "", args...)
}

// shell returns the shell line for one of our commands.
func (s Server) shell(args ...string) string {
	return terminal.ShellLine(slices.Concat([]string{s.Program}, args, s.Flags)...)
}

// format is shell for run-shell, which expands formats first.
func (s Server) format(args ...string) string { return strings.ReplaceAll(s.shell(args...), "#", "##") }

// Lines returns the tmux commands that set the server up, and a warning for each key that is taken.
// Without a server, it returns those for one with no bindings or hooks of the user's.
func (s Server) Lines(ctx context.Context, keys Keys) (lines, warnings []string) {
	lines, warnings = s.bindings(ctx, keys)
	return append(lines, s.hooks(ctx)...), warnings
}

// Apply runs the commands of Lines.
func (s Server) Apply(ctx context.Context, keys Keys) (warnings []string, err error) {
	if _, err := s.tmux(ctx, "show-options", "-s", "exit-empty"); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoServer, err)
	}
	lines, warnings := s.Lines(ctx, keys)
	if output, err := s.Terminals.Tmux(ctx, strings.Join(lines, "\n")+"\n", "source-file", "-"); err != nil {
		return warnings, fmt.Errorf("setting up tmux, which must be version 3.2 or later: %w %s", err, output)
	}
	return warnings, nil
}

// Remove takes our keys and hooks out of the server, if one runs.
func (s Server) Remove(ctx context.Context) error {
	lines, _ := s.bindings(ctx, Keys{})
	for _, scope := range []string{"-g", "-gw"} {
		listed, _ := s.tmux(ctx, "show-hooks", scope)
		for line := range strings.Lines(listed) {
			if slot, command, _ := strings.Cut(line, " "); strings.Contains(command, hookMark) {
				lines = append(lines, terminal.ShellLine("set-hook", "-gu", slot))
			}
		}
	}
	if len(lines) == 0 {
		return nil
	}
	if output, err := s.Terminals.Tmux(ctx, strings.Join(lines, "\n")+"\n", "source-file", "-"); err != nil {
		return fmt.Errorf("removing our keys from tmux: %w %s", err, output)
	}
	return nil
}

func (s Server) bindings(ctx context.Context, keys Keys) (lines, warnings []string) {
	notes, _ := s.tmux(ctx, "list-keys", "-N", "-P", "", "-T", "prefix")
	var ours []string
	for line := range strings.Lines(notes) {
		if key, note, _ := strings.Cut(line, " "); strings.HasPrefix(strings.TrimSpace(note), mark) {
			ours = append(ours, key)
			lines = append(lines, terminal.ShellLine("unbind-key", "--", key))
		}
	}
	for _, b := range []struct {
		name, key, note string
		command         []string
	}{
		{"jump", keys.Jump, "jump to the next agent that needs you", []string{"run-shell", s.format("tmux", "jump")}},
		{"back", keys.Back, "jump back", []string{"run-shell", s.format("tmux", "back")}},
		{"popup", keys.Popup, "list the agents", []string{"display-popup", "-E", "-w", "90%", "-h", "80%", s.shell("watch", "--quit-on-jump")}},
		{"sidebar", keys.Sidebar, "show or hide the sidebar", []string{"run-shell", s.format("tmux", "sidebar")}},
	} {
		if b.key == "" {
			continue
		}
		if s.taken(ctx, b.key) {
			warnings = append(warnings, fmt.Sprintf("the key %s is already bound, and stays as it is; choose another with --%s-key", b.key, b.name))
			continue
		}
		if i := slices.Index(ours, b.key); i >= 0 {
			ours, lines = slices.Delete(ours, i, i+1), slices.Delete(lines, i, i+1) // binding it again is enough
		}
		lines = append(lines, terminal.ShellLine(append([]string{"bind-key", "-N", mark + b.note, "--", b.key}, b.command...)...))
	}
	return lines, warnings
}

// taken reports whether a key has a binding that is not ours. tmux is asked, since a key has several names.
func (s Server) taken(ctx context.Context, key string) bool {
	key = strings.ReplaceAll(key, ";", `\;`)
	if binding, _ := s.tmux(ctx, "list-keys", "-T", "prefix", "--", key); binding == "" {
		return false
	}
	note, _ := s.tmux(ctx, "list-keys", "-N", "-T", "prefix", "--", key)
	return !strings.Contains(note, mark)
}

func (s Server) hooks(ctx context.Context) []string {
	// Output or a failure would open over the user's pane.
	run := func(name, flag, line string) string {
		return "run-shell " + flag + terminal.ShellLine(line+" >/dev/null 2>&1; "+hookMark+name)
	}
	commands := map[string]string{
		"seen": "if-shell -F '#{&&:#{session_attached},#{window_active}}' { " + run("seen", "-b ", s.format("seen")+" --pane #{pane_id}") + " }",
		// Not in the background, so that two moves cannot overlap.
		"follow": "if-shell -F '#{" + terminal.SidebarOption + "}' { " + run("follow", "", s.format("tmux", "follow")) + " }",
	}
	var lines []string
	// pane-focus-in needs focus-events, which is the user's to set. The other hooks do not.
	for _, h := range []struct {
		hook  string
		names []string
	}{
		{"pane-focus-in", []string{"seen"}},
		{"window-pane-changed", []string{"seen"}},
		{"session-window-changed", []string{"seen", "follow"}},
		{"client-session-changed", []string{"seen", "follow"}},
		{"pane-exited", []string{"follow"}},
		{"after-kill-pane", []string{"follow"}},
	} {
		listed, _ := s.tmux(ctx, "show-hooks", "-g", h.hook)
		for _, name := range h.names {
			slot := hookSlot(listed, h.hook, name)
			listed += "\n" + slot + " "
			lines = append(lines, "set-hook -g '"+slot+"' { "+commands[name]+" }")
		}
	}
	return lines
}

// hookSlot returns the entry of a hook that already has our command of that name, or else a free one.
func hookSlot(listed, hook, name string) string {
	used := map[string]bool{}
	for line := range strings.Lines(listed) {
		slot, command, _ := strings.Cut(line, " ")
		used[slot] = true
		if strings.Contains(command, hookMark+name) {
			return slot
		}
	}
	for index := firstHookIndex; ; index++ {
		if slot := fmt.Sprintf("%s[%d]", hook, index); !used[slot] {
			return slot
		}
	}
}
