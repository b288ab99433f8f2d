package daemon

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/observers"
	"reconciler/reconcile"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/subprocess"
)

const (
	// A look at the transcripts' sizes and times takes at most this share of the time.
	lookShare = 2000
	// The wait after a look or an update, in passes. With the default interval that is 4 s and 30 s.
	passesAfterLook, passesAfterUpdate = 2, 15
	// maxUsageWait is the longest wait, and the one after a failure.
	maxUsageWait = 10 * time.Minute
)

// usageIndexer runs `reconciler usage --update` when a transcript has changed. In a process of its
// own, SQLite and the readers' buffers add nothing to the daemon's memory.
type usageIndexer struct {
	ctx        context.Context
	program    string
	configFlag string
	log        *slog.Logger

	cfg     *config.Config
	next    time.Time
	indexed uint64 // the fingerprint of the transcripts at the last update
	warning string
}

func (u *usageIndexer) Configure(cfg *config.Config) { u.cfg, u.next = cfg, time.Time{} }

func (u *usageIndexer) Follow(reconcile.Update) {
	began := time.Now()
	if !u.cfg.Usage.Background || began.Before(u.next) {
		return
	}
	fingerprint := usage.Fingerprint(u.cfg, observers.UsageFormats(u.cfg))
	interval := time.Duration(u.cfg.Interval)
	wait := max(time.Since(began)*lookShare, passesAfterLook*interval)
	if fingerprint != u.indexed {
		wait = max(wait, passesAfterUpdate*interval)
		if u.update() {
			u.indexed = fingerprint
		} else {
			wait = maxUsageWait
		}
	}
	u.next = time.Now().Add(min(wait, maxUsageWait))
}

func (u *usageIndexer) update() (ok bool) {
	var stderr strings.Builder
	err := subprocess.Command{
		Argv: []string{u.program, "usage", "--update", "--config=" + u.configFlag},
		Env:  append([]string{"GOMAXPROCS=1"}, u.cfg.Env...), Stderr: &stderr, Nice: 10, Terminal: subprocess.Foreground,
	}.Run(u.ctx)
	if u.ctx.Err() != nil {
		return false
	}
	warning, _, _ := strings.Cut(strings.TrimPrefix(stderr.String(), "reconciler: "), "\n")
	if warning == "" {
		warning = errorText(err)
	}
	if warning != "" && warning != u.warning {
		u.log.Warn("the usage index is not up to date", "error", warning)
	}
	u.warning = warning
	return err == nil
}

func (*usageIndexer) Close(bool) {}
