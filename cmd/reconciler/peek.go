package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

func peekCommand() command {
	return command{
		name:    "peek",
		args:    "ID",
		summary: "Show what an agent asks, or its last reply",
		about: `It prints the open request or, at rest, the last reply, and then the agent's screen where its
terminal can be read. Hidden and direction characters are written as <U+202E>. It changes nothing,
and works with [control] off, and for an agent that has ended.
With [privacy] show_text = false it shows no text.`,
		examples: `reconciler peek 949c7c62
reconciler peek 949c7c62 --json | jq -r .request.id`,
		setup: setupPeek,
	}
}

func setupPeek(in *invocation, flags *pflag.FlagSet) runner {
	asJSON := flags.Bool("json", false, "print JSON")
	return func(ctx context.Context, args []string) error {
		if len(args) != 1 {
			return usagef("peek takes one id, but got %d", len(args))
		}
		selected, a, err := (&selector{in: in}).selectSession(ctx, args[0])
		if err != nil {
			return err
		}
		peek := selected.backend.Control.Peek(ctx, a)
		if a.State != agent.Gone { // Its terminal shows another program by now.
			peek.Screen = selected.backend.Control.Screen(ctx, a, selected.All.Agents, false)
		}
		if *asJSON {
			return in.printJSON(peek)
		}
		return in.print(formatPeek(a, peek))
	}
}

// selectControlled is selectOne for a command that needs [control]. That it is off is the first thing to say.
func (in *invocation) selectControlled(ctx context.Context, word string) (selection, agent.Agent, error) {
	selected, a, err := (&selector{in: in, acts: true}).selectOne(ctx, word)
	if selected.backend != nil {
		err = cmp.Or(selected.backend.Control.CheckOn(), err)
	}
	return selected, a, err
}

func formatPeek(a agent.Agent, peek control.Peek) string {
	heading := []string{a.ID.Short(), a.Label, a.Tool, new(view.RowOf(&a)).StateWithMarks(), peek.Title}
	sections := []string{strings.Join(slices.DeleteFunc(heading, func(part string) bool { return part == "" }), "  ")}
	for _, request := range peek.Requests() {
		sections = append(sections, formatRequest(request))
	}
	if peek.Reply != "" {
		sections = append(sections, "Last reply:\n"+indent(peek.Reply))
	}
	if peek.Screen != "" {
		sections = append(sections, "Screen:\n"+indent(squeezeBlankLines(peek.Screen)))
	}
	if peek.Hidden {
		sections = append(sections, "Text is hidden, because [privacy] show_text is false.")
	}
	if len(peek.Can) > 0 {
		sections = append(sections, "Can: "+strings.Trim(fmt.Sprint(peek.Can), "[]"))
	}
	if peek.WhyNot != "" && peek.Reached {
		sections = append(sections, peek.WhyNot)
	} else if peek.WhyNot != "" && a.NeedsPerson() {
		sections = append(sections, "Cannot answer: "+peek.WhyNot)
	}
	return strings.Join(sections, "\n\n") + "\n"
}

func formatRequest(r control.Request) string {
	about := string(r.Kind)
	if r.Tool != about {
		about += " " + r.Tool
	}
	lines := []string{strings.Join(strings.Fields(fmt.Sprintf("Request %s (%s", r.ID, about)), " ") + "):"}
	if len(r.Questions) == 0 && r.Text != "" {
		lines = append(lines, indent(r.Text))
	}
	for _, question := range r.Questions {
		lines = append(lines, formatQuestion(question))
	}
	return strings.Join(append(lines, r.Notes()...), "\n")
}

func formatQuestion(q control.Question) string {
	text := q.Text
	for i, choice := range q.Choices {
		text += fmt.Sprintf("\n  %d. %s", i+1, choice)
		if note := q.Notes[i]; note != "" && note != choice {
			text += ": " + note
		}
	}
	return indent(text)
}

// squeezeBlankLines drops the empty rows of a screen, but for one between its parts, so that they do
// not push the request out of sight.
func squeezeBlankLines(screen string) string {
	lines := slices.CompactFunc(strings.Split(screen, "\n"), func(a, b string) bool { return strings.TrimSpace(a+b) == "" })
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// indent keeps an agent's text from passing for a line of ours.
func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
