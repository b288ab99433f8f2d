package setup

import (
	"context"
	"errors"
	"os/exec"

	"reconciler/cmd/reconciler/internal/tmuxsetup"
	"reconciler/install"
	"reconciler/reconcile/agent"
)

func (s *setup) offerControl(ctx context.Context) error {
	if s.cfg.Control.Enabled {
		return s.say("Control is on.")
	}
	if s.asks {
		err := s.say("\nControl lets you answer, prompt and interrupt agents from `reconciler watch` and the web page. " +
			"It adds a plugin to the tools that need one, with a socket that only your user can open.")
		if err != nil {
			return err
		}
		s.request.Control, err = s.in.Confirm("Turn control on?", false)
		if err != nil {
			return err
		}
	}
	if !s.request.Control {
		return s.say("Control is off. `enabled = true` under [control] in %s turns it on.", s.cfg.Path)
	}
	return s.converge(ctx, "Control")
}

func (s *setup) offerTmux(ctx context.Context) error {
	if _, err := exec.LookPath("tmux"); err != nil {
		return nil // without tmux there is nothing to offer
	}
	server, err := s.in.TmuxServer()
	if program, _ := install.Self(s.in.Env, s.in.Release); err != nil || program.Transient {
		return nil // nor without a lasting path to name in the line
	}
	if found := tmuxsetup.FindLines(s.in.Env); len(found) > 0 {
		return s.say("The tmux line is in %s.", found[0].Path)
	}
	path, line := tmuxsetup.ConfigPath(s.in.Env), server.ConfigLine()
	byHand := func() error {
		return s.in.Print("For keys in tmux, add this line to its config:\n  " + agent.Printable(line) + "\n")
	}
	if !s.asks || !tmuxsetup.CanAppend(path) {
		return byHand()
	}
	err = s.say("\nThe tmux line adds four keys after the prefix: `a` jumps to the next agent that needs you, `A` jumps back, " +
		"`g` lists the agents, and `G` shows a sidebar. It replaces no key of yours.")
	if err != nil {
		return err
	}
	if agreed, err := s.in.Confirm(agent.Printable("Add "+line+" to "+s.in.Env.Abbreviate(path)+"?"), false); !agreed {
		return err
	}
	if err := tmuxsetup.AddLine(path, line); err != nil {
		s.failed = true
		s.in.Report(err)
		return byHand()
	}
	warnings, err := server.Apply(ctx, tmuxsetup.DefaultKeys())
	for _, warning := range warnings {
		s.in.Warn(warning)
	}
	switch {
	case errors.Is(err, tmuxsetup.ErrNoServer):
		return s.say("The line is added. The keys work once tmux starts.")
	case err != nil:
		s.failed = true
		s.in.Report(err)
		return s.say("The line is added.")
	}
	return s.say("The line is added, and the keys work now.")
}
