package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/subprocess"
	"reconciler/resources/catalogue"
)

// Config reports on the config file. cause is the error from loading it.
func Config(cfg *config.Config, cause error) Check {
	if cause != nil {
		return Check{"config", Error, cause.Error() + "; the checks below use the defaults", "correct the file"}
	}
	if _, err := os.Stat(cfg.Path); err != nil {
		return Check{"config", OK, "no " + cfg.Env.Abbreviate(cfg.Path) + ", so the defaults apply", ""}
	}
	return Check{"config", OK, cfg.Env.Abbreviate(cfg.Path), ""}
}

// StateFolder checks that hooks can write their records, since they fail silently.
func StateFolder(env config.Env) Check {
	const name = "state folder"
	dir := env.Abbreviate(env.StateDir())
	info, err := os.Stat(env.StateDir())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Check{name, OK, dir + " will be made when there is something to keep", ""}
	case err != nil || !info.IsDir() || unix.Access(env.StateDir(), unix.W_OK) != nil:
		return Check{name, Error, dir + " is no folder that you can write to, so hooks record nothing", "make it one, or set XDG_STATE_HOME"}
	case info.Mode().Perm()&0o077 != 0:
		return Check{name, Warning, dir + " is open to other users", "chmod 700 " + dir}
	}
	return Check{name, OK, dir, ""}
}

// Git checks for the program that `who --long` and unusual checkouts need.
func Git(ctx context.Context) Check {
	output, err := subprocess.Command{Argv: []string{"git", "--version"}, Timeout: 3 * time.Second}.Output(ctx)
	if err != nil {
		detail := fmt.Sprintf("git does not run (%v): ordinary checkouts are still read, but `who --long` has no counts", err)
		return Check{"git", Warning, detail, "install git, or put it on PATH"}
	}
	return Check{"git", OK, strings.TrimSpace(output), ""}
}

// Roots lists the tools' config folders that were found, and warns of a configured one that was not.
func Roots(cfg *config.Config) Check {
	var lines []string
	for _, tool := range catalogue.All() {
		roots, hung := cfg.FindRoots(tool)
		if hung != nil {
			return Check{"roots", Error, errors.Join(hung...).Error(), "repair or unmount it; until then it is skipped"}
		}
		for _, root := range roots {
			lines = append(lines, tool.Name+": "+cfg.Env.Abbreviate(root))
		}
		for _, root := range cfg.ExtraRoots(tool.Name) {
			info, err := fileio.Stat(root)
			if err != nil || !info.IsDir() {
				return Check{"roots", Warning, cfg.Env.Abbreviate(root) + " is not a folder", "correct " + tool.Name + ".extra_roots in the config"}
			}
		}
	}
	if len(lines) == 0 {
		return Check{"roots", Skipped, "no tool's config folder was found", ""}
	}
	return Check{"roots", OK, strings.Join(lines, "\n"), ""}
}
