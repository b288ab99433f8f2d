package install

import (
	"maps"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/install/edit"
	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// configTool is what a change to config.toml is listed under in a plan.
const configTool = "config"

// Verb is the kind of request.
type Verb int

// The verbs.
const (
	// Pass converges to the config as it stands.
	Pass Verb = iota
	// Install turns toggles on, and points the launcher at this program.
	Install
	// Uninstall turns toggles off.
	Uninstall
	// Purge removes everything, whatever the toggles say, and leaves config.toml as it is.
	Purge
)

// Request says what to plan. The zero value is an ordinary pass.
type Request struct {
	Verb Verb
	// Tools limits the plan to these tools of the catalogue. None means everything.
	Tools []string
	// KeepOff makes a bare install leave off the tools that were turned off by name before a bare uninstall.
	KeepOff bool
	// Control makes an install turn control on too.
	Control bool
}

func (r Request) covers(tool string) bool {
	return len(r.Tools) == 0 || tool == LauncherTool || slices.Contains(r.Tools, tool)
}

// settings returns the keys of config.toml that the request sets.
func (p *planner) settings(cfg *config.Config) map[string]bool {
	r := p.request
	on := r.Verb == Install
	keys := map[string]bool{}
	if r.Control {
		keys["control.enabled"] = true
	}
	for _, tool := range r.Tools {
		keys[config.ToggleKey(tool)] = on
	}
	// While hooks are on, a toggle that is off is a choice about one tool, and a bare install
	// respects it. A tool with no toggle follows `hooks`, so it needs none written.
	if len(r.Tools) > 0 || on && cfg.Hooks {
		return keys
	}
	keys["hooks"] = on
	if !on {
		keys["wrappers"] = false
	}
	for tool := range cfg.Toggles {
		keptOff := r.KeepOff && !slices.Contains(p.ledger.Uninstalled, tool)
		if !on || !keptOff && !catalogue.Lookup(tool).Hooks.OptIn {
			keys[config.ToggleKey(tool)] = on
		}
	}
	return keys
}

// noteUninstalled keeps the ledger's list of the toggles that only a bare uninstall has turned off.
// before is the settings without the request's change.
func (p *planner) noteUninstalled(before *config.Config) {
	tools := slices.DeleteFunc(slices.Clone(catalogue.Names()), func(tool string) bool {
		on, set := p.Config.Toggles[tool]
		return on || !set || slices.Contains(p.request.Tools, tool) || !before.Toggles[tool] && !slices.Contains(p.ledger.Uninstalled, tool)
	})
	p.dirty = !slices.Equal(tools, p.ledger.Uninstalled)
	p.ledger.Uninstalled = tools
}

// allOff returns the settings with hooks, every toggle and wrappers off.
func allOff(cfg *config.Config) *config.Config {
	off := *cfg
	off.Hooks, off.Wrappers, off.Toggles = false, false, nil
	return &off
}

// toggle plans the change to config.toml, and makes the plan use the resulting settings. It reports
// false if they cannot be stored, since the next pass would then undo whatever else was done.
func (p *planner) toggle() bool {
	env, path := p.Config.Env, p.Config.Path
	var stored *config.Config
	t := target{tool: configTool, path: path, resolved: resolve(path), wanted: true, mode: 0o644, limit: fileio.Small}
	t.converge = func(held []byte, _ edit.Memo) (result edit.Result, err error) {
		stored, err = config.Parse(env, path, held)
		if err != nil {
			return result, err
		}
		result.Content, err = withSettings(held, p.settings(stored))
		if err != nil {
			return result, err
		}
		updated, err := config.Parse(env, path, result.Content)
		if err == nil {
			p.Config = updated
		}
		return result, err
	}
	t.snippet = func() (edit.Result, error) {
		lines, err := withSettings(nil, p.settings(stored))
		return edit.Result{Content: lines}, err
	}
	change := p.compare(t)
	if stored != nil && (change == nil || change.Err == nil) {
		p.noteUninstalled(stored)
	}
	if change == nil {
		return true
	}
	// A read-only config, such as one that Nix manages, is no failure if it already has the same effect.
	if change.Err != nil && change.After != nil && sameToggles(stored, p.Config) {
		return true
	}
	p.Changes = append(p.Changes, change)
	return change.Err == nil
}

func withSettings(text []byte, keys map[string]bool) (_ []byte, err error) {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if table, name, inTable := strings.Cut(key, "."); inTable {
			text, err = edit.SetTOMLTableBool(text, table, name, keys[key])
		} else {
			text, err = edit.SetTOMLBool(text, key, keys[key])
		}
		if err != nil {
			return nil, err
		}
	}
	return text, nil
}

// reloadToggles returns cfg, or the settings on disk if their toggles have changed. An uninstall must not
// be undone by a pass that read them just before it.
func reloadToggles(cfg *config.Config) *config.Config {
	if stored, err := config.Load(cfg.Env, cfg.Path); err == nil && !sameToggles(cfg, stored) {
		return stored
	}
	return cfg
}

func sameToggles(a, b *config.Config) bool {
	return a.Wrappers == b.Wrappers && a.Control == b.Control && !slices.ContainsFunc(catalogue.All(), func(tool *catalogue.Tool) bool {
		return a.HooksOn(tool) != b.HooksOn(tool)
	})
}
