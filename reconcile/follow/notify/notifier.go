package notify

import (
	"context"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

const (
	// maxQueued bounds the alerts that wait for one target.
	maxQueued = 256
	// closeTimeout bounds the wait, at the end, for alerts under way and for withdrawals.
	closeTimeout = 2 * time.Second
)

// Notifier sends the alerts of one daemon.
type Notifier struct {
	// Jump is what a click on a desktop notification does. Set it before the first Follow.
	Jump JumpFunc

	log      *slog.Logger
	rules    rules
	usage    usageRules
	progress progressRules
	checks   checksRules
	queue    chan *alert
	desktop  chan alert
	tmux     chan alert
	commands chan *job
	// pushSlots bounds the pushes that wait, and pushTurn is held by the one that is being sent.
	pushSlots, pushTurn chan struct{}
	closing             chan struct{}
	ctx                 context.Context // ends when the wait at Close is over
	abort               context.CancelFunc
	running             sync.WaitGroup
	// inherited is what the previous daemon left unsent, and this one has not taken up yet.
	inherited []*delivery
	// changed asks for a write of stored. Closing stopped asks for the last one, which closes saved.
	changed, stopped, saved chan struct{}

	mu     sync.Mutex
	cfg    *config.Config
	latest reconcile.Snapshot
	stored stored
	closed bool
}

type job struct {
	alert
	command Command
}

// New starts a notifier, which continues from what the previous one has stored.
func New(env config.Env, log *slog.Logger) *Notifier {
	ctx, abort := context.WithCancel(context.Background())
	n := &Notifier{
		log: log, ctx: ctx, abort: abort, queue: make(chan *alert, maxQueued),
		desktop: make(chan alert, maxQueued), tmux: make(chan alert, maxQueued), commands: make(chan *job, maxQueued),
		pushSlots: make(chan struct{}, maxQueued), pushTurn: make(chan struct{}, 1), closing: make(chan struct{}),
		changed: make(chan struct{}, 1), stopped: make(chan struct{}), saved: make(chan struct{}),
	}
	earlier, err := load(env)
	if err != nil {
		log.Warn("alerts that were waiting may be lost", "error", err)
	}
	n.rules = rules{restarted: earlier.Version != 0, earlier: earlier.Turns}
	n.usage.sessions, n.inherited = earlier.Usage, slices.Clone(earlier.Unsent)
	n.progress.alerted, n.checks.alerted = earlier.Progress, earlier.FailedChecks
	n.stored = earlier
	n.stored.Failures = map[string]Failure{}
	maps.Copy(n.stored.Failures, earlier.Failures)
	go func() {
		defer close(n.saved)
		n.saveAll(env, n.stopped)
	}()
	if runtime.GOOS == "darwin" {
		if err := listenForClicks(ctx, env.StateDir(), func(id agent.ID) { n.jumpTo(ctx, id) }); err != nil {
			log.Warn("a click on an alert will not jump", "error", err)
		}
	}
	n.running.Go(func() { n.dispatchAll(ctx) })
	n.running.Go(func() { n.announceAll(ctx) })
	n.running.Go(func() { n.showAll(ctx, newScreen(env.Get)) })
	n.running.Go(func() { n.runAll(ctx) })
	return n
}

// Configure sets which alerts go where.
func (n *Notifier) Configure(cfg *config.Config) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.cfg != nil {
		n.stored.forgetFailures(n.cfg.Notify, cfg.Notify)
	}
	n.cfg = cfg
}

// Follow queues the alerts that an update calls for. It never waits.
func (n *Notifier) Follow(update reconcile.Update) {
	n.mu.Lock()
	n.latest = update.Snapshot
	n.stored.followRenames(update.Renamed)
	settings := n.cfg.Notify
	n.mu.Unlock()
	alerts := n.rules.alerts(update, settings.MinTurn.Duration())
	n.resend(n.ctx, update)
	alerts = n.usage.alerts(update, settings, alerts)
	alerts = append(alerts, n.rules.reminders(update, time.Duration(settings.RemindAfter))...)
	alerts = append(alerts, n.progress.alerts(update, settings)...)
	alerts = append(alerts, n.checks.alerts(update, settings)...)
	turns := n.rules.turns()
	n.change(func(s *stored) {
		s.Version, s.Turns, s.Usage, s.Progress = 1, turns, n.usage.sessions, n.progress.alerted
		s.FailedChecks = n.checks.alerted
	})
	for _, a := range alerts {
		n.send(a)
	}
}

// send queues an alert, if its kind is on and alerts are not muted. Any goroutine may call it.
func (n *Notifier) send(a alert) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.closed || !slices.Contains(n.cfg.Notify.On, a.kind):
	case !n.latest.MutedUntil.IsZero():
		n.log.Debug("no alert: all are muted", "id", a.ID, "kind", a.kind)
	case !offer(n.queue, &a):
		n.log.Warn("an alert was dropped: too many are waiting")
	}
}

func offer[T any](queue chan<- T, value T) bool {
	select {
	case queue <- value:
		return true
	default:
		return false
	}
}

func (n *Notifier) runAll(ctx context.Context) {
	for job := range n.commands {
		if job.open.Err() == nil {
			n.finish(ctx, OwnCommand, job.command.run(ctx, job.event()), job.alert)
		}
	}
}

// Close withdraws the notices of open prompts, and gives what is queued a moment to go out. It stores the rest.
func (n *Notifier) Close(bool) {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	close(n.closing)
	close(n.queue)
	defer time.AfterFunc(closeTimeout, n.abort).Stop()
	n.running.Wait()
	n.abort()
	close(n.stopped)
	<-n.saved
}

// Trial is the result of a test alert for one target.
type Trial struct {
	Target string
	Err    error
	// IfUnseen is set for a target that cannot tell whether the alert was shown. It says how to allow it.
	IfUnseen string
}

// Try sends a made-up alert through each target that is on, and waits for it.
func Try(ctx context.Context, cfg *config.Config, host string) []Trial {
	settings := cfg.Notify
	event := agent.Transition{
		Version: 1, Time: agent.Stamp(time.Now()), Host: host, ID: agent.NewID("reconciler", "test"), Tool: "reconciler",
		From: agent.Working, To: agent.NeedsInput, WaitingFor: agent.Permission,
		Worktree: agent.Worktree{Repo: "test/alert", Branch: "main"},
	}
	var trials []Trial
	if settings.Desktop {
		screen := newScreen(cfg.Env.Get)
		_, err := screen.show(ctx, notice{title: "reconciler", body: "This is a test alert."})
		screen.close()
		trials = append(trials, Trial{Desktop, err, screen.ifUnseen()})
	}
	if settings.Tmux {
		if reached, err := terminalsOf(cfg).Announce(ctx, "reconciler: This is a test alert."); reached > 0 || err != nil {
			trials = append(trials, Trial{Target: Tmux, Err: err})
		}
	}
	if len(settings.Command) > 0 {
		trials = append(trials, Trial{Target: OwnCommand, Err: commandOf(cfg).run(ctx, event)})
	}
	if settings.Ntfy.URL != "" {
		p := push{Title: "reconciler", Message: "This is a test alert.", Priority: defaultPriority}
		trials = append(trials, Trial{Target: Ntfy, Err: post(ctx, settings.Ntfy, p)})
	}
	return trials
}
