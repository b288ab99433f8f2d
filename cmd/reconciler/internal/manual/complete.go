package manual

import (
	"cmp"
	"embed"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

//go:embed reconciler.bash reconciler.zsh reconciler.fish
var scripts embed.FS

// Script returns a shell's completion script. It only hands the words to [Completer.Complete], so it
// stays right after an upgrade.
func Script(shell string) (script string, ok bool) {
	data, err := scripts.ReadFile("reconciler." + shell)
	return string(data), err == nil
}

// Completer completes a command line.
type Completer struct {
	Commands []Command
	// Agents is called only if the word can name something about a running agent.
	Agents func() []agent.Agent
}

type candidate struct{ word, description string }

// These results tell the shell to use its own completion.
const (
	files    = ":files\n"
	folders  = ":folders\n"
	programs = ":programs\n"
)

// Complete takes the words after the program's name, the last of which is being typed. It returns a
// line for each candidate, with a tab before its description.
func (c Completer) Complete(words []string) string {
	words = joinAtEquals(words)
	before, word := words[:len(words)-1], words[len(words)-1]
	cmd, named, args, flag := c.parse(before)
	var prefix string // the start of the word, which every candidate repeats
	if name, value, ok := strings.Cut(word, "="); ok && flag == nil && strings.HasPrefix(name, "--") {
		if flag = cmd.Flags.Lookup(name[2:]); flag == nil {
			return ""
		}
		prefix, word = name+"=", value
	}
	switch {
	case strings.HasPrefix(cmd.Args, "-- COMMAND") && args > 0:
		return files
	case flag != nil:
		if comma := strings.LastIndex(word, ",") + 1; strings.HasSuffix(flag.Value.Type(), "Slice") {
			prefix, word = prefix+word[:comma], word[comma:]
		}
		return c.flagValue(flag, prefix, word)
	case strings.HasPrefix(word, "-"):
		return formatMatches(flagNames(cmd.Flags), "", word)
	case !named:
		return formatMatches(c.commandNames(), "", word)
	case strings.HasPrefix(cmd.Args, "-- COMMAND"):
		return programs
	case args > 0 && !strings.Contains(cmd.Args, "..."):
		return ""
	}
	return formatMatches(c.arguments(cmd, word), "", word)
}

// joinAtEquals allows for bash, which makes three words of --state=idle and replaces only the last.
func joinAtEquals(words []string) []string {
	if len(words) == 0 || words[len(words)-1] == "=" {
		words = append(slices.Clone(words), "")
	}
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "=" })
}

// parse reads the finished words. With no command named, the flags are those of the first, as in
// running it. pending is the flag whose value comes next.
func (c Completer) parse(words []string) (cmd Command, named bool, args int, pending *pflag.Flag) {
	cmd = c.Commands[0]
	for _, word := range words {
		switch {
		case pending != nil:
			pending = nil
		case strings.HasPrefix(word, "-"):
			if flag := cmd.Flags.Lookup(strings.TrimPrefix(word, "--")); flag != nil && flag.NoOptDefVal == "" {
				pending = flag
			}
		case named:
			args++
		default:
			named = true
			if i := slices.IndexFunc(c.Commands, func(cmd Command) bool { return cmd.Name == word }); i >= 0 {
				cmd = c.Commands[i]
			}
		}
	}
	return cmd, named, args, pending
}

func (c Completer) commandNames() (names []candidate) {
	for _, cmd := range c.Commands {
		names = append(names, candidate{cmd.Name, cmd.Summary})
	}
	return names
}

func flagNames(flags *pflag.FlagSet) []candidate {
	names := []candidate{{"--help", "explain this command"}}
	flags.VisitAll(func(flag *pflag.Flag) {
		if _, usage := pflag.UnquoteUsage(flag); !flag.Hidden {
			names = append(names, candidate{"--" + flag.Name, usage})
		}
	})
	return names
}

// arguments chooses candidates by the first name in the usage line.
func (c Completer) arguments(cmd Command, typed string) []candidate {
	switch name, _, _ := strings.Cut(cmd.Args, " "); strings.Trim(name, "[].") {
	case "ID":
		var candidates []candidate
		for _, a := range c.Agents() {
			candidates = append(candidates, candidate{a.Label, describe(a)})
			if typed != "" || strings.ContainsFunc(a.Label, needsQuotes) { // else it would be listed twice
				candidates = append(candidates, candidate{a.ID.Short(), describe(a)})
			}
		}
		return candidates
	case "TOOL":
		return toolNames()
	case "COMMAND":
		return c.commandNames()
	default:
		return plainWords(strings.Split(name, "|"))
	}
}

// flagValue chooses candidates by the flag's help: the name of its value, or else the choices after a colon.
func (c Completer) flagValue(flag *pflag.Flag, prefix, word string) string {
	var candidates []candidate
	switch name, usage := pflag.UnquoteUsage(flag); name {
	case "FILE":
		return files
	case "DIR":
		return folders
	case "TOOL":
		candidates = append(toolNames(), c.fromAgents(func(a agent.Agent) candidate { return candidate{word: a.Tool} })...)
	case "OWNER/NAME":
		candidates = c.fromAgents(func(a agent.Agent) candidate { return candidate{word: a.Worktree.Repo} })
	case "BRANCH":
		candidates = c.fromAgents(func(a agent.Agent) candidate { return candidate{word: a.Worktree.Branch} })
	case "PID":
		candidates = c.fromAgents(func(a agent.Agent) candidate {
			return candidate{strings.TrimPrefix(strconv.Itoa(a.PID), "0"), describe(a)}
		})
	default:
		_, choices, _ := strings.Cut(usage, ": ")
		choices, _, _ = strings.Cut(choices, " (")
		candidates = plainWords(strings.Split(strings.ReplaceAll(choices, " or ", ", "), ", "))
	}
	return formatMatches(candidates, prefix, word)
}

func plainWords(words []string) (candidates []candidate) {
	for _, word := range words {
		if word == strings.ToLower(word) {
			candidates = append(candidates, candidate{word: word})
		}
	}
	return candidates
}

func toolNames() (names []candidate) {
	for _, tool := range catalogue.All() {
		names = append(names, candidate{tool.Name, tool.Title})
	}
	return names
}

func (c Completer) fromAgents(name func(agent.Agent) candidate) (candidates []candidate) {
	for _, a := range c.Agents() {
		candidates = append(candidates, name(a))
	}
	return candidates
}

func describe(a agent.Agent) string {
	return strings.TrimSpace(a.Tool + ", " + view.BadgeOf(&a).Word + " " + cmp.Or(a.Worktree.Branch, a.Worktree.Repo))
}

// formatMatches formats the candidates that match. It leaves out a word that a shell would need quoted,
// since bash inserts it as it is.
func formatMatches(candidates []candidate, prefix, typed string) string {
	var out strings.Builder
	offered := map[string]bool{"": true}
	for _, c := range candidates {
		if strings.HasPrefix(c.word, typed) && !strings.ContainsFunc(c.word, needsQuotes) && !offered[c.word] {
			offered[c.word] = true
			out.WriteString(strings.TrimSuffix(prefix+c.word+"\t"+agent.Printable(c.description), "\t") + "\n")
		}
	}
	return out.String()
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-", r)
}
