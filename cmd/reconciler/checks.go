package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/config"
	"reconciler/reconcile/agent"
)

func checksCommand() command {
	return command{
		name:    "checks",
		args:    "ID",
		summary: "Show an agent's pull request and failed checks, or send it those",
		about: `It needs [github] enabled = true, and waits for GitHub unless it has an answer from the last minute.
For failed checks it prints the prompt that --send gives the agent, with their names and links.
It exits 1 if the pull request cannot be read.`,
		examples: `reconciler checks login
reconciler checks --send login`,
		setup: setupChecks,
	}
}

func setupChecks(in *invocation, flags *pflag.FlagSet) runner {
	send := flags.Bool("send", false, "send the agent its failed checks; needs [control]")
	return func(ctx context.Context, args []string) error {
		if len(args) != 1 {
			return usagef("checks takes one id")
		}
		selected, a, err := (&selector{in: in, acts: *send}).selectOne(ctx, args[0])
		if err != nil {
			return err
		}
		if *send {
			return selected.do(ctx, app.Action{Verb: app.SendChecks}, a)
		}
		statuses, err := selected.backend.AwaitPullRequests(ctx, a.Worktree)
		if err != nil {
			return err
		}
		pull := view.PullOf(statuses[0], 0)
		switch {
		case statuses[0].PullRequestError != "":
			return errors.New("pull request " + pull.Text + ": " + pull.Note)
		case pull.Prompt != "":
			return in.print(pull.Prompt + "\n")
		case pull.Text == "":
			return in.print("It has no pull request.\n")
		}
		return in.print(pull.Text + "  " + pull.URL + "\n")
	}
}

const refreshCommandName = "refresh-pull-requests"

// refreshCommand is what [invocation.refreshElsewhere] starts.
func refreshCommand() command {
	return command{
		name: refreshCommandName, args: "CHECKOUT...", summary: "Ask GitHub about some checkouts, each given as JSON", hidden: true,
		examples: `reconciler refresh-pull-requests '{"path": "/src/app", "branch": "fix"}'`,
		setup: func(in *invocation, _ *pflag.FlagSet) runner {
			return func(ctx context.Context, args []string) error {
				due := make([]agent.Worktree, len(args))
				for i, arg := range args {
					if err := json.Unmarshal([]byte(arg), &due[i]); err != nil {
						return usagef("%w", err)
					}
				}
				backend, err := in.backend()
				if err != nil {
					return err
				}
				return backend.RefreshPullRequests(ctx, due)
			}
		},
	}
}

// refreshElsewhere asks GitHub from a process that outlives this command. The next list has the answer.
func (in *invocation) refreshElsewhere(cfg *config.Config, due []agent.Worktree) {
	configPath, _ := filepath.Abs(cfg.Path)
	args := []string{refreshCommandName, "--config=" + configPath}
	for _, tree := range due {
		arg, _ := json.Marshal(tree) // strings always encode
		args = append(args, string(arg))
	}
	program, err := os.Executable()
	if err == nil {
		cmd := exec.Command(program, args...)
		cmd.Dir = "/" // a process in a worktree would keep it from being removed
		cmd.Env, cmd.SysProcAttr = in.env, &syscall.SysProcAttr{Setsid: true}
		err = cmd.Start()
	}
	if err != nil {
		in.warn("cannot ask for pull requests: " + err.Error())
	}
}
