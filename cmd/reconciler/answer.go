package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/act/control"
)

func answerCommand() command {
	return command{
		name:    "answer",
		args:    "ID",
		summary: "Approve, deny or answer an agent's request",
		about: `It needs [control] enabled = true. On a terminal with no flags, it shows the request and asks. A
script names the request, with the id that peek gave. An approval is for this once. For several
questions, give one --choice or --text for each, in order.

It exits 0 once the agent has taken the answer, and 1 if the request is no longer open or the agent
cannot be reached. It is refused to any process that descends from an agent.`,
		examples: `reconciler answer 949c7c62
reconciler answer 949c7c62 --request r7f3a09c1d2e4 --approve
reconciler answer 949c7c62 --request r7f3a09c1d2e4 --deny --message 'Use the staging database'
reconciler answer 949c7c62 --request r7f3a09c1d2e4 --choice 2`,
		setup: setupAnswer,
	}
}

func setupAnswer(in *invocation, flags *pflag.FlagSet) runner {
	var answer control.Answer
	flags.StringVar(&answer.Request, "request", "", "the `ID` of the request, from peek")
	flags.BoolVar(&answer.Approve, "approve", false, "allow it this once")
	flags.BoolVar(&answer.Deny, "deny", false, "refuse it")
	flags.StringVar(&answer.Message, "message", "", "with --deny, `TEXT` that tells the agent why")
	flags.Func("choice", "answer a question with choice `N`, from 1; 1,3 where it takes several", func(value string) error {
		choices, err := parseChoices(value)
		answer.Replies = append(answer.Replies, control.Reply{Choices: choices})
		return err
	})
	flags.Func("text", "answer a question with `TEXT`", func(value string) error {
		answer.Replies = append(answer.Replies, control.Reply{Text: value})
		return nil
	})
	return func(ctx context.Context, args []string) error {
		given := answer.Approve || answer.Deny || answer.Message != "" || len(answer.Replies) > 0
		switch {
		case len(args) != 1:
			return usagef("answer takes one id, but got %d", len(args))
		case !given && !in.hasTerminal():
			return usagef("with no terminal to ask on, answer needs --request and one of --approve, --deny, --choice and --text")
		case given && answer.Request == "":
			return usagef("--request is required, so that the answer reaches only the request that you saw; `reconciler peek %s` gives its id", args[0])
		case given && answer.Check() != nil:
			return usagef("%w", answer.Check())
		}
		selected, a, err := in.selectControlled(ctx, args[0])
		if err != nil {
			return err
		}
		if !given {
			if answer, err = askForAnswer(in, selected.backend.Control.Peek(ctx, a), answer.Request); err != nil {
				return err
			}
		}
		return selected.do(ctx, app.Action{Verb: app.Answer, Answer: answer}, a)
	}
}

func parseChoices(text string) ([]int, error) {
	var choices []int
	for word := range strings.SplitSeq(text, ",") {
		choice, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil {
			return nil, errors.New("a choice is a number, counted from 1")
		}
		choices = append(choices, choice)
	}
	return choices, nil
}

var errUnanswered = errors.New("left unanswered")

// askForAnswer shows the request with that id, or else the oldest, and reads an answer to it.
func askForAnswer(in *invocation, peek control.Peek, id string) (control.Answer, error) {
	requests := peek.Requests()
	i := slices.IndexFunc(requests, func(r control.Request) bool { return r.ID != "" && r.ID == cmp.Or(id, r.ID) })
	switch {
	case i < 0 && peek.WhyNot != "":
		return control.Answer{}, errors.New(peek.WhyNot)
	case i < 0 && id != "":
		return control.Answer{}, control.ErrStale
	case i < 0:
		return control.Answer{}, errors.New("the agent has no open request")
	case peek.Hidden:
		return control.Answer{}, errors.New("the request cannot be shown, because [privacy] show_text is false")
	}
	request := requests[i]
	// A key that was pressed before the request was on screen is no answer to it.
	discardTypedInput(os.Stdin)
	fmt.Fprintln(in.stdout, formatRequest(request))
	lines := bufio.NewReader(os.Stdin)
	ask := func(prompt string) string {
		fmt.Fprint(in.stdout, prompt)
		line, _ := lines.ReadString('\n') // the end of input is an empty answer
		return strings.TrimSpace(line)
	}
	if request.Kind == control.KindQuestion {
		return askForReplies(request, ask)
	}
	switch strings.ToLower(ask("\nApprove this once? y approves, n denies, Enter leaves it: ")) {
	case "y", "yes":
		return control.Answer{Request: request.ID, Approve: true}, nil
	case "n", "no":
		return control.Answer{Request: request.ID, Deny: true, Message: ask("Why? (optional): ")}, nil
	}
	return control.Answer{}, errUnanswered
}

func askForReplies(request control.Request, ask func(prompt string) string) (control.Answer, error) {
	answer := control.Answer{Request: request.ID}
	for _, question := range request.Questions {
		first, _, _ := strings.Cut(question.Text, "\n")
		line := ask("\n" + first + "\nType a choice's number or your own words; Enter leaves it: ")
		if line == "" {
			return answer, errUnanswered
		}
		reply := control.Reply{Text: line}
		if choices, err := parseChoices(line); err == nil && len(question.Choices) > 0 {
			reply = control.Reply{Choices: choices}
		}
		answer.Replies = append(answer.Replies, reply)
	}
	return answer, nil
}
