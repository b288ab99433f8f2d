package main

import (
	"os"

	"golang.org/x/term"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/reconcile/agent"
)

// invocation is what a command gets from the outside world.
type invocation struct {
	env            config.Env
	stdout, stderr *os.File
	configFlag     string
}

// config loads the settings. A bad file is bad usage.
func (in *invocation) config() (*config.Config, error) {
	cfg, err := config.Load(in.env, in.configFlag)
	if err != nil {
		return nil, usagef("%w", err)
	}
	return cfg, nil
}

// screen describes standard output. A pipe has no width to fit, and gets no colour.
func (in *invocation) screen() table.Screen {
	width, _, err := term.GetSize(int(in.stdout.Fd()))
	return table.Screen{
		Width:  max(width, 0),
		Colour: err == nil && in.env.Get("NO_COLOR") == "" && in.env.Get("TERM") != "dumb",
		Path:   in.env.Abbreviator(),
	}
}

func (in *invocation) print(text string) error {
	_, err := in.stdout.WriteString(text)
	return err
}

// printJSON writes a value as one line.
func (in *invocation) printJSON(value any) error {
	data, err := agent.JSON(value)
	if err != nil {
		return err
	}
	_, err = in.stdout.Write(append(data, '\n'))
	return err
}
