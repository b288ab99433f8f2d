package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

const tagline = "start coding agents, see which need you, and review and land their work"

func helpCommand() command {
	return command{
		name:     "help",
		args:     "[COMMAND]",
		summary:  "Explain a command",
		examples: "reconciler help who\nreconciler help --all",
		setup: func(in *invocation, flags *pflag.FlagSet) runner {
			all := flags.Bool("all", false, "explain every command in a line")
			return func(_ context.Context, args []string) error {
				if len(args) == 0 {
					return in.print(overview(*all))
				}
				cmd, err := findCommand(args[0])
				if err != nil {
					return err
				}
				return printHelp(in, cmd)
			}
		},
	}
}

// overview has the daily commands, and only names the others unless all is set.
func overview(all bool) string {
	var others []string
	var out strings.Builder
	out.WriteString("reconciler: " + tagline + "\n\nUsage: reconciler [COMMAND] [FLAGS]\n")
	for _, g := range groups() {
		if all || g.brief {
			fmt.Fprintf(&out, "\n%s:\n", g.title)
		}
		for _, cmd := range g.commands {
			const column = 11
			switch {
			case cmd.hidden:
			case !all && !g.brief:
				others = append(others, cmd.name)
			case len(cmd.name) > column:
				fmt.Fprintf(&out, "  %s\n  %*s %s\n", cmd.name, column, "", cmd.summary)
			default:
				fmt.Fprintf(&out, "  %-*s %s\n", column, cmd.name, cmd.summary)
			}
		}
	}
	if !all {
		out.WriteString("\n" + fillLines("`reconciler help --all` also explains: "+strings.Join(others, ", ")+".", helpWidth) + "\n")
	}
	out.WriteString(`
Examples:
  reconciler             # who is working, and who waits for you
  reconciler setup       # hooks, the service and a test alert; it asks first
  reconciler help who    # a command's flags, with examples
`)
	return out.String()
}

// helpWidth is the longest line of a command's help.
const helpWidth = 100

// fillLines fills lines of that width with the words of a text. A line that ends a sentence keeps its break.
func fillLines(text string, width int) string {
	var out strings.Builder
	column := 0
	for line := range strings.Lines(text) {
		for word := range strings.FieldsSeq(line) {
			if column > 0 && column+1+len(word) > width {
				out.WriteByte('\n')
				column = 0
			} else if column > 0 {
				out.WriteByte(' ')
				column++
			}
			out.WriteString(word)
			column += len(word)
		}
		if strings.HasSuffix(line, ".\n") {
			column = width
		}
	}
	return out.String()
}

func printHelp(in *invocation, cmd command) error {
	flags, _ := cmd.bind(&invocation{})
	const onEverySwitch = "[=true|false]"
	usages := strings.ReplaceAll(flags.FlagUsagesWrapped(helpWidth), onEverySwitch, strings.Repeat(" ", len(onEverySwitch)))
	var out strings.Builder
	fmt.Fprintf(&out, "Usage: %s\n\n%s.\n", strings.TrimSpace("reconciler "+cmd.name+" [FLAGS] "+cmd.args), cmd.summary)
	if cmd.about != "" {
		fmt.Fprintf(&out, "%s\n", fillLines(cmd.about, helpWidth))
	}
	fmt.Fprintf(&out, "\nFlags:\n%s\nExamples:\n", usages)
	for line := range strings.SplitSeq(cmd.examples, "\n") {
		fmt.Fprintf(&out, "  %s\n", line)
	}
	return in.print(out.String())
}
