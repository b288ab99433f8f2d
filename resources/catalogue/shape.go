package catalogue

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Shape says how to recognise a tool's processes, and which of them are sessions.
type Shape struct {
	// Names are what its executable or script may be called.
	Names []string `toml:"names"`
	// Scripts are path endings that identify it when its script has a common name, such as cli.js.
	Scripts []string `toml:"scripts"`
	// Management lists the subcommands and flags that start no session.
	Management []string `toml:"management"`
	// Sessions, if set, lists the only subcommands that do start one.
	Sessions []string `toml:"sessions"`
	// Servers lists the subcommands and flags of daemons, spares, workers and session browsers.
	Servers []string `toml:"servers"`
	// Viewers lists the subcommands that show a server's session for their own folder.
	Viewers []string `toml:"viewers"`
	// ValueFlags take the next word as their value, so that word is no subcommand.
	ValueFlags []string `toml:"value_flags"`
}

// Role is what a process of a tool is there for.
type Role int

// The roles.
const (
	Session Role = iota
	Management
	Server
	Viewer
)

// Role judges a tool's arguments, the program's own name left out.
func (s Shape) Role(args []string) Role {
	seenWord := false
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		isFlag := strings.HasPrefix(args[i], "-")
		if !isFlag && seenWord || args[i] == "" {
			continue
		}
		word := args[i]
		if isFlag {
			word, _, _ = strings.Cut(word, "=")
		}
		switch {
		case slices.Contains(s.Servers, word):
			return Server
		case slices.Contains(s.Viewers, word):
			return Viewer
		case slices.Contains(s.Management, word), word == "--help", word == "-h", word == "--version":
			return Management
		case slices.Contains(s.ValueFlags, args[i]):
			// Some take their value or leave it, as in claude --resume --bg.
			if i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				i++
			}
		case !isFlag && len(s.Sessions) > 0 && !slices.Contains(s.Sessions, word):
			return Management
		case !isFlag:
			seenWord = true
		}
	}
	return Session
}

// MayBeTool reports whether a process of this name is worth the cost of reading its arguments.
func MayBeTool(name string) bool {
	if name = plainName(name); name == "" {
		return false
	}
	// Claude's own installer names the executable after its version.
	isVersion := strings.Trim(name, "0123456789.") == ""
	return isVersion || isRuntime(name) || named(name) != nil
}

// ByProcessName returns the tool that a process's name alone suggests, or nil.
func ByProcessName(name string) *Tool { return named(plainName(name)) }

// Recognise returns the tool that a process runs, or nil, with the arguments given to that tool.
// A tool's name among an editor's or a pager's arguments makes it no agent.
func Recognise(name string, argv []string) (*Tool, []string) {
	if len(argv) == 0 {
		return ByProcessName(name), nil
	}
	program := plainName(path.Base(argv[0]))
	if isRuntime(program) || isShell(program) {
		script, args := splitScript(argv[1:])
		// With its extension, a script such as pi.py is more likely the user's own.
		return cmp.Or(byScript(script), ByProcessName(path.Base(script)), ByProcessName(name)), args
	}
	if tool := named(program); tool != nil {
		// A launcher that says `exec -a NAME node SCRIPT` leaves the script among the arguments.
		if script, args := splitScript(argv[1:]); isRuntime(name) && strings.HasSuffix(script, ".js") {
			return tool, args
		}
		return tool, argv[1:]
	}
	// A process may have put its subcommand in its title, as in "claude bg-spare".
	title := strings.Fields(argv[0])
	if len(title) > 1 && named(title[0]) != nil {
		return named(title[0]), slices.Concat(title[1:], argv[1:])
	}
	// The name alone is not enough: Claude and Codex run their own binary as rg or apply_patch.
	return nil, nil
}

// splitScript finds the script among an interpreter's arguments: the first that is not a flag.
func splitScript(args []string) (script string, rest []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains([]string{"-c", "-e", "--eval", "-p", "--print"}, arg):
			return "", nil
		case slices.Contains([]string{"-r", "--require", "--import", "--loader", "-X", "-W"}, arg):
			i++
		case !strings.HasPrefix(arg, "-"):
			return arg, args[i+1:]
		}
	}
	return "", nil
}

func byScript(script string) *Tool {
	const packages = "node_modules/"
	script = path.Clean(script) // pnpm's shims name theirs by way of .bin/..
	i := strings.LastIndex(script, packages)
	if i < 0 {
		return nil
	}
	return mentioning(script[i+len(packages):], func(s Shape) []string { return s.Scripts })
}

func named(name string) *Tool { return mentioning(name, func(s Shape) []string { return s.Names }) }

// mentioning finds the tool that has a word in one of its lists. It parses only the files whose
// text has the word, since it is asked about every process on the machine.
func mentioning(word string, list func(Shape) []string) *Tool {
	for _, e := range quoted()[word] {
		if tool := e.tool(); slices.Contains(list(tool.Process), word) {
			return tool
		}
	}
	return nil
}

// plainName undoes what packagers do to a name: Nix's .claude-wrapped (which the kernel may have
// cut short), npm's claude.exe.
func plainName(name string) string {
	if !strings.HasPrefix(name, ".") {
		return strings.TrimSuffix(name, ".exe")
	}
	name = strings.TrimRight(strings.TrimLeft(name, "."), "_") // each further wrapping adds one of them
	for i := strings.LastIndex(name, "-"); i > 0; i = strings.LastIndex(name, "-") {
		if !isStartOf(name[i:], "-wrapped") && !isStartOf(name[i:], "-unwrapped") {
			break
		}
		name = name[:i]
	}
	return name
}

func isStartOf(cut, whole string) bool { return strings.HasPrefix(whole, cut) }

func isRuntime(name string) bool {
	return slices.Contains([]string{"node", "nodejs", "node-MainThread", "MainThread", "bun", "deno", "Python"}, name) ||
		strings.HasPrefix(name, "python")
}

func isShell(name string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "ash", "fish"}, name)
}

// IsShell reports whether a command line is a shell's, be it with a script, a command or a prompt.
func IsShell(argv []string) bool {
	return len(argv) > 0 && isShell(strings.TrimPrefix(path.Base(argv[0]), "-")) // a login shell has the dash
}

// IsShellCommand reports whether a command line is a shell that runs one command for its parent.
func IsShellCommand(argv []string) bool {
	return len(argv) > 2 && IsShell(argv) && slices.ContainsFunc(argv[1:len(argv)-1], func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.HasSuffix(arg, "c")
	})
}
