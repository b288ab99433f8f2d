package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/act/control"
)

func sendCommand() command {
	return command{
		name:    "send",
		args:    "ID TEXT",
		summary: "Give an agent a prompt",
		about: `It needs [control] enabled = true. With - as TEXT, it reads standard input, up to 1 MiB. The prompt
is text even if it starts with ! or /, the session keeps its mode, and a draft in its input box stays.
It exits 0 once the agent has taken the prompt, and 1 while a request is open.`,
		examples: `reconciler send 949c7c62 'Now add a test for it'
git diff | reconciler send 949c7c62 -`,
		setup: func(in *invocation, _ *pflag.FlagSet) runner {
			return func(ctx context.Context, args []string) error { return runSend(ctx, in, args) }
		},
	}
}

func runSend(ctx context.Context, in *invocation, args []string) error {
	if len(args) != 2 {
		return usagef("send takes an id and one text; put a text of several words in quotes")
	}
	text := args[1]
	if text == "-" {
		data, err := io.ReadAll(io.LimitReader(os.Stdin, control.MaxPrompt+1))
		if err != nil {
			return err
		}
		text = string(data)
	}
	selected, a, err := in.selectControlled(ctx, args[0])
	if err != nil {
		return err
	}
	return selected.do(ctx, app.Action{Verb: app.Send, Text: text}, a)
}
