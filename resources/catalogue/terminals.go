package catalogue

import "strings"

// terminals lists the terminals whose panes can be focused, each with the beginnings of the names
// that its process can have.
var terminals = []struct {
	kind      string
	processes []string
}{
	{"tmux", []string{"tmux"}},
	{"screen", []string{"screen", "SCREEN"}},
	{"zellij", []string{"zellij"}},
	{"kitty", []string{"kitty"}},
	{"wezterm", []string{"wezterm"}},
	{"konsole", []string{"konsole"}},
	{"ghostty", []string{"ghostty"}},
	{"iterm2", []string{"iTerm"}},
	{"terminal.app", []string{"Terminal"}},
}

// TerminalKind returns the kind of terminal that a process of that name is, or "".
func TerminalKind(process string) string {
	process = strings.TrimPrefix(process, ".") // Nix runs kitty as .kitty-wrapped
	for _, terminal := range terminals {
		for _, prefix := range terminal.processes {
			if strings.HasPrefix(process, prefix) {
				return terminal.kind
			}
		}
	}
	return ""
}

// TerminalVariables returns the variables that are read from an agent's environment to find its
// terminal. docs/privacy.md lists them.
func TerminalVariables() []string {
	return []string{
		"TMUX", "STY", "WINDOW", "SCREENDIR", "ZELLIJ_PANE_ID", "KITTY_LISTEN_ON", "WEZTERM_UNIX_SOCKET",
		"WINDOWID", "DISPLAY", "XAUTHORITY", "SWAYSOCK", "HYPRLAND_INSTANCE_SIGNATURE",
	}
}
