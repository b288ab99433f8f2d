package launch

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/reconcile/enrich/proctree"
	"reconciler/resources/catalogue"
)

// Environment says what variables an agent gets.
type Environment struct {
	// Caller is that of whoever starts it.
	Caller []string
	// Login means that the launcher runs in the user's login shell, whose variables fill in the caller's.
	// With Unattended they come first, since the caller is a service or a cron job.
	Login, Unattended bool
	// Folders replace the variables that FolderNames lists, whether or not they set each.
	Folders, FolderNames []string
}

// ofTerminal describe one terminal, so they come from the new one.
var ofTerminal = []string{
	"TERM", "TERM_PROGRAM*", "TERMINFO", "COLORTERM", "COLUMNS", "LINES", "TMUX", "TMUX_PANE", "STY", "WINDOW", "WINDOWID", "ZELLIJ*", "KITTY_*",
	"WEZTERM_*", "KONSOLE_*", "ALACRITTY_*", "ITERM_SESSION_ID", "TERM_SESSION_ID", "VTE_VERSION", "GPG_TTY", "SSH_TTY", "NVIM", "INSIDE_EMACS",
}

// ofCaller describe the caller's service or shell.
var ofCaller = []string{
	"NOTIFY_SOCKET", "WATCHDOG_*", "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "MANAGERPID", "MEMORY_PRESSURE_*", "XPC_SERVICE_NAME",
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "RECONCILER_*_PID", proctree.LaunchVariable, "OLDPWD", "_",
}

func isAmong(patterns []string) func(variable string) bool {
	return func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name)
			return matches
		})
	}
}

// Inheritable leaves out the variables that belong to the caller, or to an agent that runs it. With
// those, a new agent would pass for that agent's command.
func Inheritable(env []string) []string {
	private := slices.Clone(ofCaller)
	for _, tool := range catalogue.All() {
		private = append(append(private, tool.Session.Private...), tool.Process.SessionVariable, tool.Session.PIDVariable)
	}
	return slices.DeleteFunc(slices.Clone(env), isAmong(private))
}

// in returns the agent's environment, given that of the terminal in which it starts. Later entries win.
func (e Environment) in(terminal []string) []string {
	caller := slices.DeleteFunc(Inheritable(e.Caller), isAmong(ofTerminal))
	first, second := config.Env(Inheritable(terminal)), config.Env(caller)
	if e.Unattended {
		first, second = second, first
	}
	env := slices.Concat(first, second)
	if e.Login {
		dirs := slices.Concat(filepath.SplitList(second.Get("PATH")), filepath.SplitList(first.Get("PATH")))
		env = append(env, "PATH="+strings.Join(withoutRepeats(dirs), string(filepath.ListSeparator)))
	} else {
		isOwn := isAmong(ofTerminal)
		env = append(slices.DeleteFunc(slices.Clone(terminal), func(variable string) bool { return !isOwn(variable) }), caller...)
	}
	return append(slices.DeleteFunc(env, isAmong(e.FolderNames)), e.Folders...)
}

func withoutRepeats(words []string) (unique []string) {
	for _, word := range words {
		if !slices.Contains(unique, word) {
			unique = append(unique, word)
		}
	}
	return unique
}
