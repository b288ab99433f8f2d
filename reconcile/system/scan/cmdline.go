package scan

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"reconciler/resources/catalogue"
)

// RoleOf reads a tool's arguments, which do not include the program's own name.
func RoleOf(s catalogue.Shape, args []string) catalogue.Role {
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
			return catalogue.Server
		case slices.Contains(s.Viewers, word):
			return catalogue.Viewer
		case slices.Contains(s.Management, word), word == "--help", word == "-h", word == "--version":
			return catalogue.Management
		case slices.Contains(s.ManagementGroups, word) && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			return catalogue.Management
		case slices.Contains(s.ValueFlags, args[i]):
			// Some take their value or leave it, as in claude --resume --bg.
			if i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				i++
			}
		case !isFlag && len(s.Sessions) > 0 && !slices.Contains(s.Sessions, word):
			return catalogue.Management
		case !isFlag:
			seenWord = true
		}
	}
	return catalogue.Session
}

// sharedLink is a name that the installers of several tools give a link to their program.
const sharedLink = "agent"

// mayBeTool reports whether a process of this name is worth the cost of reading its arguments.
func mayBeTool(name string) bool {
	name = plainName(name)
	if name == "" {
		return false
	}
	return isVersion(name) || isRuntime(name) || name == sharedLink || catalogue.WithProcessName(name) != nil
}

func isVersion(name string) bool { return name != "" && strings.Trim(name, "0123456789.") == "" }

// byProcessName returns the tool that a process's name alone suggests, or nil.
func byProcessName(name string) *catalogue.Tool { return catalogue.WithProcessName(plainName(name)) }

// parseCommand returns the tool that a process runs, or nil, with the arguments given to that tool.
// A tool's name among an editor's or a pager's arguments makes it no agent.
func parseCommand(name string, argv []string) (*catalogue.Tool, []string) {
	if len(argv) == 0 {
		return byProcessName(name), nil
	}
	program := plainName(path.Base(argv[0]))
	if isRuntime(program) || isShell(program) {
		script, args := splitScript(argv[1:])
		if code, args, ok := splitCode(argv[1:]); ok && script == "" && isPython(program) {
			return cmp.Or(byCode(code), byProcessName(name)), args
		}
		// With its extension, a script such as pi.py is more likely the user's own.
		return cmp.Or(byScript(script), byVersionedPath(script), byProcessName(path.Base(script)), byProcessName(name)), args
	}
	tool, args := cmp.Or(catalogue.WithProcessName(program), byVersionedPath(argv[0])), argv[1:]
	if program == sharedLink {
		tool = byProcessName(name)
	}
	// A launcher that says `exec -a NAME node SCRIPT` leaves the script among the arguments.
	script, scriptArgs := splitScript(args)
	if isRuntime(name) && strings.HasSuffix(script, ".js") {
		tool, args = cmp.Or(tool, byVersionedPath(script)), scriptArgs
	}
	if tool != nil {
		return tool, args
	}
	// A process may have put its subcommand in its title, as in "claude bg-spare".
	title := strings.Fields(argv[0])
	if len(title) > 1 && catalogue.WithProcessName(title[0]) != nil {
		return catalogue.WithProcessName(title[0]), slices.Concat(title[1:], argv[1:])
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

// splitCode finds the code that Python was given with -c, and the arguments that follow it.
func splitCode(args []string) (code string, rest []string, ok bool) {
	i := slices.Index(args, "-c")
	if i < 0 || i+1 == len(args) {
		return "", nil, false
	}
	return args[i+1], args[i+2:], true
}

// byCode returns the tool whose main module a piece of Python names.
func byCode(code string) *catalogue.Tool {
	isSeparator := func(r rune) bool { return r != '.' && r != '_' && !unicode.IsLetter(r) }
	for word := range strings.FieldsFuncSeq(code, isSeparator) {
		if tool := catalogue.WithScript(word); tool != nil {
			return tool
		}
	}
	return nil
}

// byVersionedPath knows a program that is named after its version, or is the index.js in such a folder,
// by the two folders above that.
func byVersionedPath(program string) *catalogue.Tool {
	program = strings.TrimSuffix(program, "/index.js")
	version, _, _ := strings.Cut(path.Base(program), "-")
	if !isVersion(version) {
		return nil
	}
	dir := path.Dir(program)
	return catalogue.WithScript(path.Base(path.Dir(dir)) + "/" + path.Base(dir) + "/*")
}

func byScript(script string) *catalogue.Tool {
	const packages = "node_modules/"
	script = path.Clean(script) // pnpm's shims name theirs by way of .bin/..
	i := strings.LastIndex(script, packages)
	if i < 0 {
		return nil
	}
	return catalogue.WithScript(script[i+len(packages):])
}

// plainName undoes what packagers do to a name: Nix's .claude-wrapped (which the kernel may have
// cut short), npm's claude.exe, a release's codex-aarch64-apple-darwin, grok-1.0.41 or grok-macos-aarch64.
func plainName(name string) string {
	if !strings.HasPrefix(name, ".") {
		return withoutBuild(strings.TrimSuffix(name, ".exe"))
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

// withoutBuild cuts a platform or a version, or both, off a name.
func withoutBuild(name string) string {
	program, build, _ := strings.Cut(name, "-")
	first, rest, _ := strings.Cut(build, "-")
	isPlatform := slices.Contains([]string{"aarch64", "x86_64"}, first) ||
		slices.Contains([]string{"linux", "macos", "darwin"}, first) && rest != "" && slices.ContainsFunc([]string{"aarch64", "arm64", "x86_64", "x64", "amd64"}, func(arch string) bool {
			return isStartOf(rest, arch) || isStartOf(arch, rest)
		})
	if isPlatform || isVersion(first) && strings.Count(first, ".") == 2 {
		return program
	}
	return name
}

func isStartOf(cut, whole string) bool { return strings.HasPrefix(whole, cut) }

func isRuntime(name string) bool {
	return slices.Contains([]string{"node", "nodejs", "node-MainThread", "MainThread", "bun", "deno"}, name) || isPython(name)
}

func isPython(name string) bool { return name == "Python" || strings.HasPrefix(name, "python") }

func isShell(name string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "ash", "fish"}, name)
}

// IsShell reports whether a command line is a shell's, whether with a script, a command or a prompt.
func IsShell(argv []string) bool {
	return len(argv) > 0 && isShell(strings.TrimPrefix(path.Base(argv[0]), "-")) // a login shell has the dash
}

// IsShellCommand reports whether a command line is a shell that runs one command for its parent.
func IsShellCommand(argv []string) bool {
	return len(argv) > 2 && IsShell(argv) && slices.ContainsFunc(argv[1:len(argv)-1], func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.HasSuffix(arg, "c")
	})
}
