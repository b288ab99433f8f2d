package install

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/install/edit"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/subprocess"
	"reconciler/resources"
	"reconciler/resources/catalogue"
)

const (
	// LauncherTool is what the launcher is listed under in a plan, as it serves every tool.
	LauncherTool = "launcher"
	// launcherWord names the launcher in text that is the same on every machine.
	launcherWord   = `"$HOME/.local/share/reconciler/hook"`
	launcherHeader = "# binary %q release %q state %q"
	maxBinary      = 256 << 20
)

// launcherPath returns where the launcher goes.
func launcherPath(env config.Env) string { return filepath.Join(env.ShareDir(), "hook") }

// copyPath is where a binary with no stable path is kept.
func copyPath(env config.Env) string { return filepath.Join(env.ShareDir(), programName) }

// LauncherTarget is what the launcher script runs.
type LauncherTarget struct {
	Binary, Release string
	// StateHome is the XDG_STATE_HOME that hooks get, whatever the agent's own environment holds.
	StateHome string
}

// StateDir returns the folder in which hooks keep their records.
func (a LauncherTarget) StateDir() string { return filepath.Join(a.StateHome, programName) }

// HasLauncher reports whether a launcher of ours is installed.
func HasLauncher(env config.Env) bool { return readLauncher(env) != LauncherTarget{} }

// HookEnv returns the environment with the state folder that the launcher gives to hooks.
func HookEnv(env config.Env) config.Env {
	if home := readLauncher(env).StateHome; home != "" {
		return append(slices.Clone(env), "XDG_STATE_HOME="+home)
	}
	return env
}

// readLauncher returns the zero LauncherTarget unless a launcher of ours is there.
func readLauncher(env config.Env) LauncherTarget {
	script, _ := fileio.ReadOptional(launcherPath(env), fileio.Small)
	for line := range strings.Lines(string(script)) {
		var a LauncherTarget
		if _, err := fmt.Sscanf(line, launcherHeader, &a.Binary, &a.Release, &a.StateHome); err == nil {
			return a
		}
	}
	return LauncherTarget{}
}

func (a LauncherTarget) script() []byte {
	return []byte(strings.NewReplacer(
		"__HEADER__", fmt.Sprintf(launcherHeader, a.Binary, a.Release, a.StateHome),
		"__BINARY__", Quote(a.Binary),
		"__STATE_HOME__", Quote(a.StateHome),
	).Replace(resources.Launcher))
}

// chooseLauncherTarget says where the launcher should point, and whether that is at this program. Unless
// the user asks, a working launcher is only ever pointed at a newer release, so that two copies do
// not keep rewriting it.
func (p Program) chooseLauncherTarget(env config.Env, asked bool) (chosen LauncherTarget, isSelf bool) {
	own := LauncherTarget{Binary: p.Path, Release: p.Release, StateHome: filepath.Dir(env.StateDir())}
	if p.Transient {
		own.Binary = copyPath(env)
	}
	held := readLauncher(env)
	if asked || held == (LauncherTarget{}) {
		return own, true
	}
	own.StateHome = held.StateHome
	// After a downgrade in place, the release that the launcher names is no longer there.
	pointsHere := held.Binary == p.Path && fileio.StampAt(p.Path) == p.started
	if pointsHere || !isProgram(held.Binary) || catalogue.CompareVersions(held.Release, p.Release) < 0 {
		// The daemon's own binary may have been deleted.
		if isProgram(p.Path) {
			return own, true
		}
	}
	return held, false
}

// launcherTargets are the launcher and, before it, the copy of the binary that it may need.
func (p *planner) launcherTargets(needed bool) []target {
	env := p.Config.Env
	launcher, binary := unwanted(LauncherTool, launcherPath(env)), p.copyTarget()
	if needed {
		launcher = Owned{LauncherTool, launcherPath(env), p.Launcher.script(), 0o755}.target()
	}
	usesCopy := needed && p.Launcher.Binary == binary.path
	switch {
	case !usesCopy && p.ledger.has(LauncherTool, resolve(binary.path)):
		return []target{launcher, binary}
	case usesCopy && p.launchesSelf && p.program.Transient:
		binary.wanted = true
		binary.converge = func([]byte, edit.Memo) (edit.Result, error) {
			content, err := fileio.Read(p.program.Path, maxBinary)
			return edit.Result{Content: content}, err
		}
		return []target{binary, launcher}
	}
	return []target{launcher}
}

// copyTarget removes the copy of the binary. It has no marker, so only the ledger shows that it is ours.
func (p *planner) copyTarget() target {
	return target{
		tool: LauncherTool, path: copyPath(p.Config.Env), owned: true, mode: 0o755, limit: maxBinary,
		converge: func([]byte, edit.Memo) (edit.Result, error) { return edit.Result{}, nil },
	}
}

// TryLauncher runs the launcher as a hook does, and reports why it did not reach a reconciler. It
// asks for the hook command's help, so nothing is recorded.
func TryLauncher(ctx context.Context, env config.Env) error {
	output, err := subprocess.Command{Argv: []string{"/bin/sh", "-c", launcherWord + " --help"}, Env: env, Timeout: probeTimeout}.Output(ctx)
	if err != nil {
		return errors.Unwrap(err) // without the shell's name
	}
	if !strings.Contains(output, "reconciler hook") {
		return fmt.Errorf("it finds no reconciler at %s or on PATH", env.Abbreviate(readLauncher(env).Binary))
	}
	return nil
}
