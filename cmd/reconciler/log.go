package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/transcript"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
)

func logCommand() command {
	return command{
		name:    "log",
		args:    "ID",
		summary: "Show an agent's conversation, running or ended",
		about: `It prints the prompts, replies and errors, and one line for each tool call, from the agent's own files.
A terminal gets replies drawn as Markdown, in $PAGER if they do not fit. A pipe gets them as they were written.
An id outlasts its agent if that ran in a terminal, with hooks or the daemon on. Otherwise use its label.
--follow ends when the agent does. With --json it prints an object for each batch of messages.`,
		examples: `reconciler log login
reconciler log 949c7c62 --last 1 --follow
reconciler log login --json | jq -r '.messages[] | select(.role == "user").text'`,
		setup: setupLog,
	}
}

func setupLog(in *invocation, flags *pflag.FlagSet) runner {
	last := flags.Int("last", 0, "only the last `N` turns")
	follow := flags.BoolP("follow", "f", false, "keep printing what is added")
	asJSON := flags.Bool("json", false, "print JSON")
	noPager := flags.Bool("no-pager", false, "never use a pager")
	return func(ctx context.Context, args []string) error {
		if len(args) != 1 {
			return usagef("log takes one id, but got %d; `reconciler search` lists recent sessions", len(args))
		}
		if flags.Changed("last") && *last < 1 {
			return usagef("--last must be at least 1")
		}
		selected, a, err := (&selector{in: in}).selectSession(ctx, args[0])
		if err != nil {
			return err
		}
		if !*asJSON && !selected.backend.Config.Privacy.ShowText {
			in.warn(app.ErrTextHidden.Error())
		}
		printer := logPrinter{in: in, agent: a, asJSON: *asJSON, paged: !*noPager && !*follow}
		part := conversation.Range{Turns: *last}
		if *follow {
			return printer.follow(ctx, selected.backend, part)
		}
		log, failure := selected.backend.Log(ctx, a, part)
		switch {
		case len(log.Messages) > 0:
		case failure != nil:
			return failure
		case !*asJSON:
			in.warn("no conversation of " + a.Label + " is stored")
		}
		return errors.Join(printer.print(ctx, log), failure)
	}
}

type logPrinter struct {
	in            *invocation
	agent         agent.Agent
	asJSON, paged bool
	previous      *conversation.Message
}

func (p *logPrinter) follow(ctx context.Context, backend *app.Backend, first conversation.Range) error {
	for log, failure := range backend.FollowLog(ctx, p.agent, first) {
		var err error
		if len(log.Messages) > 0 {
			err = p.print(ctx, log)
		}
		if err != nil || failure != nil {
			return errors.Join(err, failure)
		}
	}
	return nil
}

func (p *logPrinter) print(ctx context.Context, log app.Log) error {
	if p.asJSON {
		return p.in.printJSON(log)
	}
	const widest = 120 // longer lines are hard to read
	screen := p.in.screen()
	layout := transcript.Layout{Tool: p.agent.Tool, Width: min(screen.Width, widest)}
	var text strings.Builder
	for i := range log.Messages {
		text.WriteString(transcript.Paint(screen, layout.Message(&log.Messages[i], p.previous)))
		p.previous = &log.Messages[i]
	}
	if p.paged {
		return p.in.page(ctx, text.String())
	}
	return p.in.print(text.String())
}

// page prints text, through the user's pager if it is longer than the terminal.
func (in *invocation) page(ctx context.Context, text string) error {
	_, height, err := term.GetSize(int(in.stdout.Fd()))
	pager := strings.Fields(cmp.Or(in.env.Get("PAGER"), "less"))
	if err != nil || height == 0 || strings.Count(text, "\n") < height || in.env.Get("TERM") == "dumb" || len(pager) == 0 {
		return in.print(text)
	}
	if _, err := exec.LookPath(pager[0]); err != nil {
		return in.print(text)
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", cmp.Or(in.env.Get("PAGER"), "less"))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(text), in.stdout, in.stderr
	// less shows colours only with -R.
	cmd.Env = append(slices.Clone(in.env), "LESS="+cmp.Or(in.env.Get("LESS"), "FX")+" -R")
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is the pager's
	return cmd.Run()
}
