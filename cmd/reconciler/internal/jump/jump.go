// Package jump brings an agent's terminal to the front. It goes by the agent's tty, and never guesses.
package jump

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/process"
)

// Pick returns the agent that has waited longest for a person, or else the latest to finish.
func Pick(agents []agent.Agent) (picked agent.Agent, ok bool) {
	for _, a := range slices.SortedFunc(slices.Values(agents), agent.ByUrgency) {
		switch {
		case a.NeedsPerson():
			return a, true
		case a.Finished && !a.PartOfTurn && (!ok || a.Since.After(picked.Since)):
			picked, ok = a, true
		}
	}
	return picked, ok
}

// Jumper jumps from the terminal that its environment describes.
type Jumper struct {
	Env config.Env
	// Command is for the terminals that we cannot focus ourselves. It may be empty.
	Command []string
	// HasTerminal says that we have one to attach tmux in.
	HasTerminal bool
}

// Arrival is what a jump leaves to say or to do.
type Arrival struct {
	// Note tells where to look, if the terminal may not be in front.
	Note string
	// Attach is set if no terminal shows the agent's tmux server. It does so in ours.
	Attach *exec.Cmd
}

// errElsewhere means that a way of jumping does not know the terminal, so the next may try.
var errElsewhere = errors.New("its terminal is not one that can be focused; set [jump] command for it")

// To focuses the terminal of one of the agents. Its error says where that agent is.
func (j Jumper) To(ctx context.Context, target agent.Agent, agents []agent.Agent) (Arrival, error) {
	target = withParentsTerminal(target, agents)
	arrival, err := j.focus(ctx, target, agents)
	if err != nil {
		return arrival, fmt.Errorf("cannot jump to %s %s (%s): %w", target.Tool, target.ID.Short(), j.whereabouts(target), err)
	}
	return arrival, nil
}

func (j Jumper) focus(ctx context.Context, a agent.Agent, agents []agent.Agent) (Arrival, error) {
	if a.Terminal.Guessed {
		return Arrival{}, errors.New("several terminals in that folder could be its own")
	}
	processes := process.NewTable()
	arrival, err := j.focusTmux(ctx, processes, a, agents)
	if errors.Is(err, errElsewhere) {
		err = j.focusMacTerminal(ctx, processes, a.Terminal.TTY)
	}
	switch {
	case !errors.Is(err, errElsewhere):
	case len(j.Command) > 0:
		input, _ := json.Marshal(a) // an agent always encodes
		_, err = j.run(ctx, append(input, '\n'), j.Command...)
	case a.Terminal.TTY == "":
		err = errors.New("no terminal here is known to show it")
	}
	return arrival, err
}

// withParentsTerminal serves a subagent, which a person answers where its parent is.
func withParentsTerminal(a agent.Agent, agents []agent.Agent) agent.Agent {
	parent := a
	for range agents { // bounded, because another host's rows could make a cycle
		i := slices.IndexFunc(agents, func(p agent.Agent) bool { return p.Host == a.Host && p.ID == parent.Parent })
		if i < 0 || a.Terminal.TTY != "" {
			break
		}
		parent = agents[i]
		a.Terminal = cmp.Or(parent.Terminal, a.Terminal)
	}
	return a
}

func (j Jumper) whereabouts(a agent.Agent) string {
	parts := []string{a.Host, a.Terminal.TTY, j.Env.Abbreviator()(cmp.Or(a.Dir, a.Worktree.Repo))}
	return cmp.Or(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", "), "place unknown")
}

// patience leaves a person time to answer the question that macOS asks before the first script.
const patience = 30 * time.Second

// run returns a program's output, or an error with its last words.
func (j Jumper) run(ctx context.Context, input []byte, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = j.Env, bytes.NewReader(input), &stdout, &stderr
	// A command that opens a window may leave it running, with our pipes.
	cmd.WaitDelay = 200 * time.Millisecond
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s did not answer in time", argv[0])
	case stderr.Len() == 0:
		return "", fmt.Errorf("%s: %w", argv[0], err)
	default:
		said := strings.TrimSpace(stderr.String())
		return "", fmt.Errorf("%s: %w: %.200s", argv[0], err, said[strings.LastIndexByte(said, '\n')+1:])
	}
}
