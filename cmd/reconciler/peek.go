package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/observers"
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
and works with [control] off. With [privacy] show_text = false it shows no text.`,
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
		target, err := findControlTarget(ctx, in, args[0], false)
		if err != nil {
			return err
		}
		peek := target.Peek(ctx, target.agent)
		peek.Screen = target.Screen(ctx, target.agent, target.caller.Agents, false)
		if *asJSON {
			return in.printJSON(peek)
		}
		return in.print(formatPeek(target.agent, peek))
	}
}

func newController(cfg *config.Config) *control.Controller {
	return observers.Controller(cfg, version)
}

// controlTarget is the agent that a command names, with what it takes to reach it.
type controlTarget struct {
	*control.Controller
	agent  agent.Agent
	caller control.Caller
}

func findControlTarget(ctx context.Context, in *invocation, id string, acts bool) (controlTarget, error) {
	f, err := (&followFlags{in: in, filters: &filterFlags{}}).follower(ctx, []string{id})
	if err != nil {
		return controlTarget{}, err
	}
	controller := newController(f.cfg)
	if err := controller.CheckOn(); err != nil && acts {
		return controlTarget{}, err
	}
	all := f.pass(ctx, time.Now())
	selected, err := f.narrow(all)
	if err != nil {
		return controlTarget{}, err
	}
	rows := selected.Rows()
	if len(rows) == 0 {
		return controlTarget{}, errNoMatch
	}
	return controlTarget{controller, rows[0], control.Caller{Interface: "cli", Agents: all.Agents}}, nil
}

// controlError makes an answer or a prompt that cannot be used a usage error.
func controlError(err error) error {
	if errors.Is(err, control.ErrInvalid) {
		return usagef("%w", err)
	}
	return err
}

func formatPeek(a agent.Agent, peek control.Peek) string {
	heading := []string{a.ID.Short(), a.Name, a.Tool, table.AgentState(a), peek.Title}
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
	if peek.WhyNot != "" && a.NeedsPerson() {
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
	return strings.Join(lines, "\n")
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
