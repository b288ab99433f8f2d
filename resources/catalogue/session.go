package catalogue

import (
	"slices"
	"strings"
)

// Launch says how a tool starts and resumes a session. A tool with no Resume can do neither. In the
// arguments, {id}, {dir}, {name} and {prompt} stand for those values.
type Launch struct {
	Resume []string `toml:"resume"`
	Name   []string `toml:"name"`
	// Prompt is empty for a tool that takes its first prompt on standard input and stays interactive.
	Prompt []string `toml:"prompt"`
	// FileMark starts an argument that the tool takes for a file. Such a prompt gets a space before it.
	FileMark string `toml:"file_mark"`
	// IDFlags are followed by the id of the session that a command line opens.
	IDFlags []string `toml:"id_flags"`
	// ServerKeepsDir says that the first session starts a shared server, which outlives it in the folder of
	// its process. Such a tool is started outside a linked worktree, and given it with one of DirFlags.
	ServerKeepsDir bool `toml:"server_keeps_dir"`

	// The flags that are stored and passed again: with no value, with one, and with several.
	Switches []string `toml:"switches"`
	Values   []string `toml:"values"`
	Lists    []string `toml:"lists"`
	// JoinedEndsList says that one of Lists takes no further value after FLAG=VALUE.
	JoinedEndsList bool `toml:"joined_ends_list"`
	// Settings are flags with a KEY=VALUE. One is kept if its key matches one of SettingKeys.
	Settings    []string `toml:"settings"`
	SettingKeys []string `toml:"setting_keys"`
	// Limits are words in a JSON value that show it to limit the agent. JSON can hold a secret and is
	// never stored, so such a session is not resumed.
	Limits []string `toml:"limits"`
	// LimitVariables can limit the agent. Only their names are stored, and a resume needs them set again.
	LimitVariables []string `toml:"limit_variables"`
	// HidesArgs says that the process blanks its command line, so that only its plugin knows the flags.
	HidesArgs bool `toml:"hides_args"`
	// Cautious are passed in place of flags that are not known.
	Cautious []string `toml:"cautious"`
	// Widening are flags, as FLAG or FLAG=VALUE, that grant what the user can take back during a session.
	// They are not passed again, since only Modes tell what still held at the end.
	Widening []string `toml:"widening"`
	// Modes are the flags whose value can change during a session.
	Modes []Mode `toml:"modes"`

	// SavesEmpty says that a session has a transcript before its first prompt.
	SavesEmpty bool `toml:"saves_empty"`
	// QuitIsCertain says that its hook for a session's end tells a quit from a signal.
	QuitIsCertain bool `toml:"quit_is_certain"`
	// Continues says when it goes on by itself after a limit: "always", or "while-open" if a resume ends that.
	Continues string `toml:"continues"`
	// Interrupt are the arguments that end a turn which its server would carry on with.
	Interrupt []string `toml:"interrupt"`
	// PIDVariable names a variable in which it gives its pid to the commands that it runs.
	PIDVariable string `toml:"pid_variable"`
	// Private are patterns for the variables that it sets for its commands, which another agent must not inherit.
	Private []string `toml:"private"`
}

// Mode is a flag whose value the user can change during a session. The transcript has the latest.
type Mode struct {
	// Field is a dotted path in a line of the transcript. Only one of Values counts.
	Field  string   `toml:"field"`
	Values []string `toml:"values"`
	Flag   string   `toml:"flag"`
	// Replaces are the other flags that set the same thing.
	Replaces []string `toml:"replaces"`
	// Narrowest is the value for a tool that records none, and so has no Field. The user may have
	// switched to it, so any other could allow more than the session had.
	Narrowest string `toml:"narrowest"`
}

// Resumes reports whether the tool can be started and resumed. It may be nil.
func (t *Tool) Resumes() bool { return t != nil && len(t.Session.Resume) > 0 }

// Resumable returns the names of the tools that can be started and resumed.
func Resumable() []string {
	return slices.DeleteFunc(Names(), func(name string) bool { return !Lookup(name).Resumes() })
}

// sharedPrograms serve the user, whichever agent happened to start them.
var sharedPrograms = []string{
	"reconciler", "systemd", "dbus-daemon", "ssh-agent", "gpg-agent", "keyboxd", "dirmngr", "git-credential-", "watchman",
	"dockerd", "containerd", "conmon", "sshd", "sshd-session", "abduco", "dtach", "mosh-server",
	"code", "Code", "code-insiders", "codium", "cursor", "Cursor", "windsurf", "Electron", "zed", "zed-editor", "idea", "goland", "pycharm",
	"sublime_text", "emacs", "Emacs", "gvim", "vim", "nvim", "hx", "kate", "gedit",
	"xterm", "alacritty", "foot", "gnome-terminal-", "xfce4-terminal", "ptyxis", "tilix",
}

var browsers = []string{"firefox", "firefox-bin", "firefox-esr", "chrome", "chromium", "chromium-browse", "Google Chrome", "brave", "msedge", "Safari"}

// IsShared reports whether a process is the user's own, such as a terminal, an editor or a key agent.
// It and what runs in it belong to no agent. args is called only where the name does not tell.
func IsShared(name string, args func() []string) bool {
	has := func(parts ...string) bool {
		line := strings.Join(args(), " ")
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(line, part) })
	}
	switch {
	case slices.Contains(browsers, name):
		return !has("-headless", "--remote-debugging", "--type=", "-contentproc")
	case name == "ssh":
		return has("[mux]")
	}
	return TerminalKind(name) != "" || slices.Contains(sharedPrograms, name)
}
