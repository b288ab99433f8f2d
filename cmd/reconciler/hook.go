package main

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"reconciler/config"
	"reconciler/observers"
	"reconciler/observers/hooks"
	"reconciler/observers/logs"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/worktree"
)

func hookCommand() command {
	return command{
		name:    "hook",
		args:    "TOOL EVENT",
		summary: "Record an event from an agent's hook",
		about: `Installed hooks call this. It reads JSON from standard input, prints nothing and always exits 0.
To connect a tool by hand, send any of session-start, prompt-submit, pre-tool-use, post-tool-use,
notification, stop and session-end. Without session_id and cwd, the calling process and the
current folder stand in. A shell does not count as the calling process.`,
		examples: `echo '{"session_id": "run-7", "cwd": "/src/app"}' | reconciler hook mytool prompt-submit
echo '{}' | reconciler hook mytool stop`,
		setup: func(*invocation, *pflag.FlagSet) runner {
			return func(_ context.Context, args []string) error {
				runHook(args)
				return nil
			}
		},
	}
}

const (
	// hookTimeout bounds a hook whose input never comes, or whose disk hangs.
	hookTimeout = 4 * time.Second
	// drainTimeout bounds the wait for the input's end, once the event is recorded.
	drainTimeout = 100 * time.Millisecond
)

// runHook is silent whatever happens. Agents show a hook's output, and take exit code 2, which a
// Go panic gives, as a veto.
func runHook(args []string) {
	defer func() { _ = recover() }()
	timeout := time.AfterFunc(hookTimeout, func() { os.Exit(0) })
	// An agent that is still writing its payload must not get a broken pipe.
	defer func() { _, _ = io.Copy(io.Discard, os.Stdin) }()

	env := config.Env(os.Environ())
	if len(args) < 2 || env.Check() != nil {
		return
	}
	began := time.Now()
	dir, _ := os.Getwd()
	// A hook reads no config, and most events need no log.
	logged := sync.OnceValue(func() *logs.Observer { return observers.Logs(config.Default(env)) })
	err := hooks.Receive(records.Open(env.StateDir(), agent.Hooks), hooks.Call{
		Tool: args[0], Event: args[1], Input: os.Stdin, Now: began, Getenv: env.Get, Parent: os.Getppid(), Dir: dir,
		Ending: func(r *records.Record) agent.Status { return logged().Ending(r) },
		Name:   func(r *records.Record) string { return logged().ChosenName(r) },
		Quotas: records.OpenQuotas(env.StateDir()), Env: env,
		Changed: func(before, after *records.Record, agentArgs []string) {
			if sessions.Concerns(before, after) {
				recorder := sessions.Recorder{Store: sessions.NewStore(env.StateDir()), Env: env, Worktrees: worktree.NewResolver(env)}
				_ = recorder.RecordHook(context.Background(), args[0], after, agentArgs, began)
			}
		},
	})
	if err == nil {
		timeout.Reset(drainTimeout)
	}
}
