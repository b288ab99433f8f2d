package app

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"

	"reconciler/reconcile"
)

// UsageInChild runs `usage --json`. In a process that stays, the database would keep its memory for good.
func (b *Backend) UsageInChild(ctx context.Context, filter reconcile.Filter, key, day string) (json.RawMessage, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args := []string{"usage", "--json", "--by", key, "--since", day}
	if _, err := os.Stat(b.Config.Path); err == nil {
		args = append(args, "--config", b.Config.Path)
	}
	for _, tool := range filter.Tools {
		args = append(args, "--tool", tool)
	}
	for _, repo := range filter.Repos {
		args = append(args, "--repo", repo)
	}
	output, err := exec.CommandContext(ctx, self, args...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return output, err
}
