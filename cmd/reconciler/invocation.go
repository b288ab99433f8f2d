package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/reconcile"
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
	return json.NewEncoder(agent.JSONWriter{Out: in.stdout}).Encode(value)
}

// exitAfterSignal is for a command that catches signals in order to stop cleanly. It ends the process
// at a second signal, or if the command is still running after the grace period, as when its output
// is blocked.
func exitAfterSignal(grace time.Duration, signals ...os.Signal) {
	received := make(chan os.Signal, 2)
	signal.Notify(received, signals...)
	go func() {
		first := <-received
		select {
		case <-received:
		case <-time.After(grace):
		}
		os.Exit(128 + int(first.(syscall.Signal)))
	}()
}

func (in *invocation) warn(text string) {
	fmt.Fprintln(in.stderr, "reconciler: "+agent.Printable(text))
}

func (in *invocation) warnOfEach(texts []string) {
	for _, text := range texts {
		in.warn(text)
	}
}

// backend loads the settings, and returns the backend for them.
func (in *invocation) backend() (*app.Backend, error) {
	cfg, err := in.config()
	if err != nil {
		return nil, err
	}
	return app.New(cfg, version), nil
}

// caller describes this command to the backend. all is the snapshot in which it found its agents.
func (in *invocation) caller(all reconcile.Snapshot) app.Caller {
	return app.Caller{Interface: "cli", HasTerminal: in.hasTerminal(), Agents: all.Rows()}
}
