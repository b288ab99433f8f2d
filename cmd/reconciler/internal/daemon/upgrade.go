package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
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
	ctx, cancel := context.WithTimeout(u.ctx, 10*time.Second)
	defer cancel()
	if err := exec.CommandContext(ctx, u.path, "version").Run(); err != nil {
		u.log.Warn("the binary was replaced by one that does not run", "error", fmt.Errorf("%s version: %w", u.path, err))
		return
	}
	u.log.Info("restarting as the new binary")
	u.stop(errUpgraded)
}

func (*upgrader) Close(bool) {}
