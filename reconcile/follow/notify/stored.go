package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

// stored is alerts.json: what the next daemon needs in order to lose no alert and repeat none, and
// what doctor needs in order to say that they are not being delivered.
type stored struct {
	Version int `json:"version"`
	// Turns has the agents that are in a turn.
	Turns map[agent.ID]storedTurn `json:"turns,omitempty"`
	Usage map[agent.ID]usageState `json:"usage,omitempty"`
	// Progress has the turns and the sessions whose stuck or budget alert has been sent.
	Progress alerted `json:"progress,omitzero"`
	// FailedChecks has the commits whose failed checks have been alerted.
	FailedChecks []failedChecks `json:"failed_checks,omitempty"`
	// Conflicts has the pairs of checkouts whose conflict has been alerted, and is not known to be over.
	Conflicts [][2]string        `json:"conflicts,omitempty"`
	Unsent    []*delivery        `json:"unsent,omitempty"`
	Failures  map[string]Failure `json:"failures,omitempty"` // by target
}

type storedTurn struct {
	Began  time.Time     `json:"began"`
	Prompt *storedPrompt `json:"prompt,omitempty"`
}

type storedPrompt struct {
	Time       time.Time        `json:"time"`
	WaitingFor agent.WaitingFor `json:"waiting_for,omitempty"`
	Sent       bool             `json:"sent,omitempty"`
	RemindedAt time.Time        `json:"reminded_at,omitzero"`
}

// delivery is an alert that one target has yet to take.
type delivery struct {
	Target string `json:"target"`
	Kind   string `json:"kind"`
	Dir    string `json:"dir,omitempty"`
	Label  string `json:"label,omitempty"`
	Event  event  `json:"event"`
	// Due is when a push is to be sent. The rest is from the agent's row at the time of the alert.
	Due         time.Time `json:"due,omitzero"`
	Unseen      bool      `json:"unseen,omitempty"`
	ResultAt    time.Time `json:"result_at,omitzero"`
	TurnBeganAt time.Time `json:"turn_began_at,omitzero"`
}

// event is what the command gets: the transition, and what else the alert is about.
type event struct {
	agent.Transition
	Conflict       *checkouts.Collision `json:"conflict,omitempty"`
	Reminder       bool                 `json:"reminder,omitempty"`
	LimitedUntil   time.Time            `json:"limited_until,omitzero"`
	LimitLifted    bool                 `json:"limit_lifted,omitempty"`
	ContextPercent int                  `json:"context_percent,omitempty"`
	Stuck          *stuckCause          `json:"stuck,omitempty"`
	CostUSD        float64              `json:"cost_usd,omitempty"`
	ChecksFailed   *failedChecks        `json:"checks_failed,omitempty"`
}

func (a alert) event() event {
	return event{a.Transition, a.collision, a.reminder, a.limitedUntil, a.kind == LimitLifted, a.contextPercent, a.stuck, a.costUSD, a.checks}
}

func (a alert) deliveryTo(target string) *delivery {
	return &delivery{Target: target, Kind: a.kind, Dir: a.dir, Label: a.Label, Event: a.event()}
}

func (d *delivery) alert() alert {
	e := d.Event
	e.Label = d.Label
	return alert{
		Transition: e.Transition, kind: d.Kind, dir: d.Dir, open: context.Background(),
		collision: e.Conflict, reminder: e.Reminder, limitedUntil: e.LimitedUntil, contextPercent: e.ContextPercent,
		stuck: e.Stuck, costUSD: e.CostUSD, checks: e.ChecksFailed,
	}
}

// isUnseenIn reports whether a row still has the result that the delivery is about, and that is unseen.
// The time of a death, and of some results, is corrected after the alert.
func (d *delivery) isUnseenIn(row agent.Agent) bool {
	sameTurn := !row.TurnBeganAt.IsZero() && row.TurnBeganAt.Equal(d.TurnBeganAt)
	return row.Unseen && (row.ResultAt.Equal(d.ResultAt) || sameTurn || row.Died && d.Kind == died)
}

// followRenames gives each delivery its agent's new id.
func (s *stored) followRenames(renamed map[agent.Key]agent.Key) {
	for _, d := range s.Unsent {
		if key, ok := renamed[agent.Key{ID: d.Event.ID}]; ok {
			d.Event.ID = key.ID
		}
	}
}

// maxStored bounds the file that is read.
const maxStored = 16 << 20

// load returns a Version of 0 if there is no file, or none that can be used.
func load(env config.Env) (stored, error) {
	path := statedir.Alerts.In(env.StateDir())
	data, err := fileio.Read(path, maxStored)
	if errors.Is(err, fs.ErrNotExist) {
		return stored{}, nil
	}
	if err != nil {
		return stored{}, err
	}
	var s stored
	if json.Unmarshal(data, &s) != nil || s.Version != 1 || slices.ContainsFunc(s.Unsent, damaged) {
		return stored{}, fmt.Errorf("%s is damaged, or from a later version", path)
	}
	return s, nil
}

func damaged(d *delivery) bool {
	return d == nil || d.Event.Conflict != nil && (len(d.Event.Conflict.Worktrees) < 2 || len(d.Event.Conflict.Files) == 0)
}

// change edits what is stored. It never waits for the disk, and any goroutine may call it.
func (n *Notifier) change(edit func(*stored)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	edit(&n.stored)
	offer(n.changed, struct{}{})
}

// saveAll writes each change, and once more when done is closed.
func (n *Notifier) saveAll(env config.Env, done <-chan struct{}) {
	var saved []byte
	for last := false; !last; {
		select {
		case <-n.changed:
		case <-done:
			last = true
		}
		n.mu.Lock()
		data, err := json.Marshal(n.stored)
		known := n.stored.Version != 0 // it is not before the first pass
		n.mu.Unlock()
		if err == nil && known && !bytes.Equal(data, saved) {
			err = statedir.WriteUnsynced(statedir.Alerts.In(env.StateDir()), data)
		}
		saved = data
		if err != nil {
			n.log.Warn("alerts that are waiting would not outlive a restart", "error", err)
			saved = nil
		}
	}
}

// keep stores a delivery until it is passed to forget.
func (n *Notifier) keep(d *delivery) {
	n.change(func(s *stored) { s.Unsent = append(s.Unsent, d) })
}

func (n *Notifier) forget(d *delivery) {
	n.change(func(s *stored) {
		s.Unsent = slices.DeleteFunc(s.Unsent, func(other *delivery) bool { return other == d })
	})
}

// Failure is why a target did not take the latest alert that the daemon had for it.
type Failure struct {
	Time  time.Time `json:"time"`
	Error string    `json:"error"`
}

// Failures returns the daemon's failures by target.
func Failures(env config.Env) map[string]Failure {
	s, _ := load(env) // the daemon logs that, and replaces the file
	return s.Failures
}

// report notes how an attempt to deliver has ended.
func (n *Notifier) report(target string, err error) {
	if err == nil {
		n.change(func(s *stored) { delete(s.Failures, target) })
		return
	}
	n.log.Warn("an alert was not sent", "target", target, "error", err)
	n.change(func(s *stored) { s.Failures[target] = Failure{agent.Stamp(time.Now()), err.Error()} })
}

// forgetFailures drops the failures of the targets whose settings have changed.
func (s *stored) forgetFailures(old, now config.Notify) {
	changed := map[string]bool{
		Desktop: old.Desktop != now.Desktop, Tmux: old.Tmux != now.Tmux, Ntfy: old.Ntfy != now.Ntfy,
		OwnCommand: !slices.Equal(old.Command, now.Command) || old.Timeout != now.Timeout,
	}
	maps.DeleteFunc(s.Failures, func(target string, _ Failure) bool { return changed[target] })
}
