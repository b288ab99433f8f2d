package install

import (
	"slices"

	"reconciler/resources/catalogue"
)

// Status is the state of a tool's hooks or plugin.
type Status string

// The statuses.
const (
	// Installed means on, and converged.
	Installed Status = "installed"
	// Off means turned off, with nothing of ours left.
	Off Status = "off"
	// Absent means on, but the tool has no config folder.
	Absent Status = "absent"
	// Waiting means on, but the tool's version is unknown or too old to have any of our hooks.
	Waiting Status = "waiting"
	// Drifted means that converging would change something.
	Drifted Status = "drifted"
	// Blocked means that a change is needed and cannot be made.
	Blocked Status = "blocked"
)

// Integration is one tool's part of a plan.
type Integration struct {
	Tool    *catalogue.Tool
	On      bool
	Status  Status
	Roots   []string
	Changes []*Change
}

// Integrations returns an Integration for each tool that has hooks or a plugin, by name. It is meant
// for the plan of an ordinary pass.
func (p *Plan) Integrations() []Integration {
	var all []Integration
	for _, tool := range catalogue.All() {
		if !tool.Integrates() {
			continue
		}
		i := Integration{Tool: tool, On: p.Config.HooksOn(tool), Roots: p.Roots[tool.Name]}
		if p.Roots[tool.Name] == nil {
			i.Roots = p.Config.Roots(tool) // a plan that stopped early has none
		}
		i.Changes = slices.DeleteFunc(slices.Clone(p.Changes), func(c *Change) bool { return c.Tool != tool.Name })
		i.Status = i.status(p)
		all = append(all, i)
	}
	return all
}

func (i Integration) status(plan *Plan) Status {
	switch {
	case plan.Err != nil, slices.ContainsFunc(i.Changes, (*Change).failed):
		return Blocked
	case len(i.Changes) > 0:
		return Drifted
	case !i.On:
		return Off
	case len(i.Roots) == 0:
		return Absent
	case NeedsVersion(i.Tool) && len(wantedHooks(i.Tool, plan.Version(i.Tool.Name), false, nil)) == 0 && !plan.WasInstalled(i.Tool.Name):
		return Waiting
	}
	return Installed
}

// WasInstalled reports whether the ledger has a file for a tool.
func (p *Plan) WasInstalled(tool string) bool {
	return slices.ContainsFunc(p.ledger.Files, func(f ledgerFile) bool { return f.Tool == tool })
}
