// Package watch is the live full-screen view. Its tabs, and whatever opens over them, are each a [panel].
//
// Each message changes the model, draws a frame, and then starts and stops the polls that read what
// that frame shows. Nothing that waits on a file, a socket or a process runs on that goroutine.
//
// It is drawn with package table's styles and not with Lip Gloss, whose package initialiser probes
// the terminal, and within tmux runs a program. Every other command would pay for that.
package watch

import (
	"context"
	"errors"
	"iter"
	"reflect"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/install"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Options are the view's dependencies.
type Options struct {
	Screen     table.Screen
	Backend    *app.Backend
	Query      app.Query
	QuitOnJump bool
	TTY        string // the view's own terminal, such as pts/4
	// Installer reads the settings afresh, since a toggle changes them.
	Installer func() (*install.Installer, error)
}

// frameRate is half of Bubble Tea's, which goes on ticking for half a second after each message.
const frameRate = 30

// Run shows the view until the user quits.
func Run(ctx context.Context, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	profile := colorprofile.ANSI256
	if !options.Screen.Colour {
		profile = colorprofile.ASCII
	}
	m := newModel(ctx, options)
	program := tea.NewProgram(m, tea.WithFPS(frameRate), tea.WithColorProfile(profile))
	m.send = program.Send
	defer m.polls.wait(cancel)
	go feed(options.Backend.Updates(ctx, options.Query), options.Query.Filter, program.Send)
	if _, err := program.Run(); !errors.Is(err, tea.ErrInterrupted) {
		return err
	}
	return nil
}

// updateMsg is a pass that changed something.
type updateMsg struct {
	reconcile.Update
	local       []agent.Agent // this machine's, live and ended
	selected    []agent.Agent // those that the command line's filters select
	anyListed   bool          // before the filters
	unreachable []string
}

func newUpdateMsg(update reconcile.Update, filter reconcile.Filter) updateMsg {
	rows := update.Agents
	if len(update.Ended) > 0 {
		rows = update.Rows()
	}
	n := updateMsg{Update: update, selected: rows, anyListed: len(rows) > 0}
	if !filter.IsZero() {
		n.selected = filter.Select(rows)
	}
	if len(update.Hosts) == 0 {
		n.local = slices.Clip(rows)
		return n
	}
	for i := range rows {
		if !view.IsRemote(&rows[i]) {
			n.local = append(n.local, rows[i])
		}
	}
	for _, host := range update.HostsThatAre(reconcile.Unreachable) {
		n.unreachable = append(n.unreachable, host.Name)
	}
	return n
}

// feed sends the view only the passes that change what it shows or keeps. Most passes change nothing.
func feed(updates iter.Seq[reconcile.Update], filter reconcile.Filter, send func(tea.Msg)) {
	var last *viewState
	var spare []agent.Agent // of a state that is no longer needed
	for update := range updates {
		n := newUpdateMsg(update, filter)
		// Comparing the rows of a fleet would take longer than showing them.
		if len(update.Hosts) > 1 {
			last = nil
			send(n)
			continue
		}
		now := new(n.viewState(spare))
		spare = now.agents
		if len(update.Transitions) > 0 || !reflect.DeepEqual(now, last) {
			last, spare = now, nil
			send(n)
		}
	}
}

// viewState is what the view shows of a pass.
type viewState struct {
	agents      []agent.Agent
	reasons     []string
	errors      []reconcile.SourceError
	unreachable []string
	anyListed   bool
	lost        []agent.Agent
	mutedUntil  time.Time
	quotas      []agent.Quota
}

func (n updateMsg) viewState(buffer []agent.Agent) viewState {
	g := viewState{
		agents: append(buffer[:0], n.selected...), anyListed: n.anyListed, lost: n.Lost,
		errors: slices.Concat(n.Errors, n.UsageErrors), unreachable: n.unreachable, mutedUntil: n.MutedUntil, quotas: n.Quotas,
	}
	for i := range g.agents {
		g.agents[i].StartedAt = time.Time{}
	}
	for _, v := range n.Verdicts {
		if v.Ruling != reconcile.Dropped {
			g.reasons = append(g.reasons, v.Reason+string(v.State))
		}
	}
	slices.Sort(g.reasons) // they come in the order of their updates, which a refresh changes
	return g
}
