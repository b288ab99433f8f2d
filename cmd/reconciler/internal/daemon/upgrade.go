package daemon

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/system/subprocess"
)

var errUpgraded = errors.New("the binary was replaced")

// upgrader stops the loop with errUpgraded once a different, working program is at path.
type upgrader struct {
	ctx  context.Context
	path string
	seen fs.FileInfo
	log  *slog.Logger
	stop func(error)
}

func (*upgrader) Configure(*config.Config) {}

func (u *upgrader) Follow(reconcile.Update) {
	info, _ := os.Stat(u.path)
	if info == nil || os.SameFile(info, u.seen) && info.ModTime().Equal(u.seen.ModTime()) && info.Mode() == u.seen.Mode() {
		return
	}
	u.seen = info
	trial := subprocess.Command{Argv: []string{u.path, "version"}, Timeout: 10 * time.Second}
	if err := trial.Run(u.ctx); err != nil {
		u.log.Warn("the binary was replaced by one that does not run", "error", err)
		return
	}
	u.log.Info("restarting as the new binary")
	u.stop(errUpgraded)
}

func (*upgrader) Close(bool) {}
