package sessions

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/resources/catalogue"
)

// Command is what is kept of the command that a session ran under: only what the catalogue lists.
type Command struct {
	// Program is the tool's name on PATH, where it has several.
	Program string `json:"program,omitempty"`
	// Flags are each a flag with its values. FlagsKnown tells none from unknown.
	Flags      [][]string `json:"flags,omitempty"`
	FlagsKnown bool       `json:"flags_known,omitempty"`
	// Omitted names the flags whose values could hold a secret. Limiting names those of them, and any
	// sandbox, without which the agent could do more than before.
	Omitted  []string `json:"omitted,omitempty"`
	Limiting []string `json:"limiting,omitempty"`
	// Needs names the variables that it had, and that may have limited it.
	Needs []string `json:"needs,omitempty"`
	// Folders are the variables that name its config folders, as NAME=VALUE.
	Folders []string `json:"folders,omitempty"`
}

// Sandbox is in Limiting for a session that ran in a container or a sandbox.
const Sandbox = "a sandbox"

// maxValue bounds a stored value. A longer one is more likely a text than a name or a path.
const maxValue = 4096

// FolderVariables returns the names of the variables that can move a tool's folders.
func FolderVariables(tool *catalogue.Tool) (names []string) {
	for _, dir := range slices.Concat(tool.Home.Dirs, tool.Home.Sessions) {
		first, _, _ := strings.Cut(dir, "/")
		if name, ok := strings.CutPrefix(first, "$"); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// commandOf reads the command of a running agent.
func commandOf(table *process.Table, pid int, tool *catalogue.Tool) Command {
	c := Command{Folders: table.Environ(pid, FolderVariables(tool)...)}
	if names := tool.Session.LimitVariables; len(names) > 0 {
		env := config.Env(table.Environ(pid, names...))
		c.Needs = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return env.Get(name) == "" })
	}
	argv := table.Args(pid)
	for _, word := range argv[:min(len(argv), 2)] {
		if slices.Contains(tool.Process.Names, filepath.Base(word)) {
			c.Program = filepath.Base(word)
		}
	}
	if len(argv) > 0 && !tool.Session.HidesArgs {
		c.SetFlags(tool, argv[1:])
	}
	if table.Sandboxed(pid) {
		c.Limiting = append(c.Limiting, Sandbox)
	}
	return c
}

// SetFlags keeps the flags of a command line that the catalogue lists.
func (c *Command) SetFlags(tool *catalogue.Tool, args []string) {
	c.Flags, c.FlagsKnown, c.Omitted = nil, true, nil
	c.Limiting = slices.DeleteFunc(slices.Clone(c.Limiting), func(what string) bool { return what != Sandbox })
	listed, _ := SplitFlags(tool, args)
	for _, flag := range listed {
		name, values := FlagName(flag), flag[1:]
		if _, joined, ok := strings.Cut(flag[0], "="); ok {
			values = append([]string{joined}, values...)
		}
		switch {
		case canStore(tool.Session, name, values):
			// A launcher of the user's may add a flag that we pass too.
			if !slices.ContainsFunc(c.Flags, func(other []string) bool { return slices.Equal(other, flag) }) {
				c.Flags = append(c.Flags, flag)
			}
		case slices.ContainsFunc(tool.Session.Limits, func(word string) bool { return strings.Contains(strings.Join(values, " "), `"`+word) }):
			c.Limiting = append(c.Limiting, name)
		default:
			c.Omitted = append(c.Omitted, name)
		}
	}
}

// FlagName returns the flag of one of [Command.Flags], without a value.
func FlagName(flag []string) string {
	name, _, _ := strings.Cut(flag[0], "=")
	return name
}

func canStore(launch catalogue.Launch, flag string, values []string) bool {
	for _, value := range values {
		key, _, _ := strings.Cut(value, "=")
		isListed := slices.ContainsFunc(launch.SettingKeys, func(pattern string) bool {
			matches, _ := path.Match(pattern, strings.ReplaceAll(strings.TrimSpace(key), "/", "_"))
			return matches
		})
		_, address, _ := strings.Cut(value, "://")
		hasLogin := strings.ContainsAny(address, "@?")
		if len(value) > maxValue || hasLogin || strings.HasPrefix(strings.TrimSpace(value), "{") || slices.Contains(launch.Settings, flag) && !isListed {
			return false
		}
	}
	return true
}

// SplitFlags divides arguments into the flags that the catalogue lists, each with its values, and the rest.
func SplitFlags(tool *catalogue.Tool, args []string) (listed [][]string, rest []string) {
	launch := tool.Session
	for len(args) > 0 && args[0] != "--" {
		name, _, joined := strings.Cut(args[0], "=")
		takesOne := slices.Contains(launch.Values, name) || slices.Contains(launch.Settings, name)
		if short := args[0][:min(2, len(args[0]))]; !takesOne && len(name) > 2 && len(launch.Settings) > 0 &&
			(slices.Contains(launch.Values, short) || slices.Contains(launch.Settings, short)) {
			// A parser that has settings also takes a value right after a short flag, as in -sread-only.
			listed, args = append(listed, []string{short, args[0][2:]}), args[1:]
			continue
		}
		isList := slices.Contains(launch.Lists, name)
		takesMore := isList && (!joined || !launch.JoinedEndsList)
		n := 1
		if !joined && (takesOne || isList || slices.Contains(tool.Process.ValueFlags, name)) && len(args) > 1 && !strings.HasPrefix(args[1], "-") {
			n++
		}
		for takesMore && n < len(args) && isListItem(args[n]) {
			n++
		}
		if takesOne || isList || slices.Contains(launch.Switches, name) {
			listed = append(listed, slices.Clone(args[:n]))
		} else {
			rest = append(rest, args[:n]...)
		}
		args = args[n:]
	}
	return listed, append(rest, args...)
}

// isListItem tells a further path or tool, such as "Bash(git log)", from a prompt that follows the list.
func isListItem(word string) bool {
	if strings.HasPrefix(word, "-") {
		return false
	}
	outside, _, _ := strings.Cut(word, "(")
	words := strings.Fields(outside)
	isPlainWord := func(word string) bool { return unicode.IsLower(rune(word[0])) && !strings.Contains(word, "_") }
	return len(words) < 2 || filepath.IsAbs(word) || strings.HasPrefix(word, "{") || !slices.ContainsFunc(words, isPlainWord)
}

// IDInArgs returns the id of the session that a command line opens, or "".
func IDInArgs(tool *catalogue.Tool, args []string) string {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	for i, arg := range args {
		name, id, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			id = args[i+1]
		}
		if slices.Contains(tool.Session.IDFlags, name) && IsNativeID(id) && len(id) > len("latest") && !slices.Contains(args, "--fork") {
			return id
		}
	}
	return ""
}

// IsNativeID reports whether a word looks like a tool's own id. Such a word is no flag, path or text.
func IsNativeID(word string) bool {
	isOther := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	return word != "" && len(word) <= agent.MaxNativeID && !strings.ContainsFunc(word, isOther) && word[0] != '-' && word[0] != '.'
}
