package catalogue

import (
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
	// Servers lists the subcommands and flags of daemons, spares, workers and viewers.
	Servers []string `toml:"servers"`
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
)

// Role judges a tool's arguments, the program's own name left out.
func (s Shape) Role(args []string) Role {
	seenWord := false
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		isFlag := strings.HasPrefix(args[i], "-")
		if !isFlag && seenWord || args[i] == "" {
			continue
		}
		word, _, _ := strings.Cut(args[i], "=")
		switch {
		case slices.Contains(s.Servers, word):
			return Server
		case slices.Contains(s.Management, word), word == "--help", word == "-h", word == "--version":
			return Management
		case slices.Contains(s.ValueFlags, args[i]):
			i++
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
	return isVersion || isRuntime(name) || name == "MainThread" || named(name) != nil
}

// Recognise returns the tool that a process runs, or nil, with the arguments given to that tool.
// A tool's name among an editor's or a pager's arguments makes it no agent.
func Recognise(name string, argv []string) (*Tool, []string) {
	if len(argv) == 0 {
		return named(plainName(name)), nil
	}
	program := plainName(path.Base(argv[0]))
	if isRuntime(program) || isShell(program) {
		return scripted(argv[1:])
	}
	if tool := named(program); tool != nil {
		return tool, argv[1:]
	}
	// A process may have put its subcommand in its title, as in "claude bg-spare".
	title := strings.Fields(argv[0])
	if len(title) > 1 && named(title[0]) != nil {
		return named(title[0]), slices.Concat(title[1:], argv[1:])
	}
	return named(plainName(name)), argv[1:]
}

// scripted finds the tool among an interpreter's arguments: the first that is not a flag.
func scripted(args []string) (*Tool, []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-c" || arg == "-e" || arg == "--eval":
			return nil, nil
		case arg == "-r" || arg == "--require" || arg == "--import":
			i++
		case !strings.HasPrefix(arg, "-"):
			if strings.Contains(arg, "/node_modules/") {
				if tool := byScript(arg); tool != nil {
					return tool, args[i+1:]
				}
			}
			// With its extension, a script such as pi.py is more likely the user's own.
			return named(plainName(path.Base(arg))), args[i+1:]
		}
	}
	return nil, nil
}

func byScript(script string) *Tool {
	_, inPackage, _ := strings.Cut(script[strings.LastIndex(script, "/node_modules/")+1:], "/")
	return mentioning(inPackage, func(s Shape) []string { return s.Scripts })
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
	if hidden, ok := strings.CutPrefix(name, "."); ok {
		name, _, _ = strings.Cut(hidden, "-wr")
		name, _, _ = strings.Cut(name, "-unwr")
	}
	return strings.TrimSuffix(name, ".exe")
}

func isRuntime(name string) bool {
	return slices.Contains([]string{"node", "nodejs", "node-MainThread", "bun", "deno", "Python"}, name) ||
		strings.HasPrefix(name, "python")
}

func isShell(name string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "ash", "fish"}, name)
}

// IsShellCommand reports whether a command line is a shell that runs one command for its parent.
func IsShellCommand(argv []string) bool {
	return len(argv) > 2 && isShell(path.Base(argv[0])) && slices.ContainsFunc(argv[1:len(argv)-1], func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.HasSuffix(arg, "c")
	})
}
