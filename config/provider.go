package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reconciler/reconcile/agent"
)

// Provider is a [[provider]] block: where a tool keeps JSON about its runs, and which field is which.
type Provider struct {
	Name     string `toml:"name" doc:"the source is provider:NAME"`
	Tool     string `toml:"tool" doc:"what its agents are listed as; the name unless set"`
	Root     string `toml:"root" doc:"a folder of <id>.json files, or the single file"`
	Layout   string `toml:"layout" doc:"file_per_agent or single_file"`
	List     string `toml:"list" doc:"single_file: the path to its array or id-keyed object"`
	Priority *int   `toml:"priority" doc:"the highest source supplies the state"`

	Time struct {
		Format string `toml:"format" doc:"rfc3339, unix_ms or unix_s"`
	} `toml:"time"`
	Fields   ProviderFields `toml:"fields"`
	RunState ProviderStates `toml:"run_state"`
	Liveness struct {
		Kind string   `toml:"kind" doc:"ttl or pid"`
		TTL  *Seconds `toml:"ttl_secs" doc:"ttl: counted from updated_at, else from the file's last change"`
	} `toml:"liveness"`
}

// The values of a provider's layout, time.format and liveness.kind.
const (
	FilePerAgent = "file_per_agent"
	SingleFile   = "single_file"

	RFC3339 = "rfc3339"
	UnixMS  = "unix_ms"
	UnixS   = "unix_s"

	ByTTL = "ttl"
	ByPID = "pid"
)

// ProviderFields holds dotted paths into the JSON of one run.
type ProviderFields struct {
	WorkDir   string `toml:"work_dir" doc:"required"`
	RunState  string `toml:"run_state" doc:"required"`
	StartedAt string `toml:"started_at" doc:"required"`
	UpdatedAt string `toml:"updated_at"`
	ID        string `toml:"id" doc:"required in an array; else the file's name or the key"`
	PID       string `toml:"pid" doc:"required when liveness.kind is pid"`
	Name      string `toml:"name" doc:"a name that a person chose; never a prompt, since names are stored and sent"`
	Branch    string `toml:"branch"`
	PR        string `toml:"pr"`
	Tasks     string `toml:"tasks" doc:"text such as 2/5, an object with done and total, or a list of objects with a status"`
}

// ProviderStates holds the tool's own words for each state.
type ProviderStates struct {
	Working    []string `toml:"working"`
	Idle       []string `toml:"idle"`
	NeedsInput []string `toml:"needs_input"`
	Done       []string `toml:"done"`
}

// Meanings returns the states that a word is listed under, whatever its case or padding. In a
// config that has loaded there is at most one.
func (s ProviderStates) Meanings(word string) []agent.State {
	var states []agent.State
	add := func(state agent.State, words []string) {
		if slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(strings.TrimSpace(w), strings.TrimSpace(word)) }) {
			states = append(states, state)
		}
	}
	add(agent.Working, s.Working)
	add(agent.Idle, s.Idle)
	add(agent.NeedsInput, s.NeedsInput)
	add(agent.Done, s.Done)
	return states
}

func (s ProviderStates) check() error {
	const maxWords = 200
	words := slices.Concat(s.Working, s.Idle, s.NeedsInput, s.Done)
	if len(words) > maxWords {
		return fmt.Errorf("provider.run_state: more than %d words", maxWords)
	}
	for _, word := range words {
		if states := s.Meanings(word); len(states) > 1 {
			return fmt.Errorf("provider.run_state: %.40q is under both %s and %s; keep one", word, states[0], states[1])
		}
	}
	return nil
}

func (c *Config) normalizeProviders() error {
	taken := map[string]bool{}
	for i := range c.Providers {
		p := &c.Providers[i]
		if err := agent.CheckTool(p.Name); err != nil {
			return fmt.Errorf("[[provider]] number %d: provider.name: %w", i+1, err)
		}
		if taken[p.Name] {
			return fmt.Errorf("provider.name: two blocks are named %q; rename one, and give it tool = %[1]q", p.Name)
		}
		taken[p.Name] = true
		p.fillDefaults()
		if err := cmp.Or(p.check(), p.checkPaths(), c.expandPath("provider.root", &p.Root)); err != nil {
			return fmt.Errorf("[[provider]] %q: %w", p.Name, err)
		}
	}
	return nil
}

func (p *Provider) fillDefaults() {
	p.Tool = cmp.Or(p.Tool, p.Name)
	p.Layout = cmp.Or(p.Layout, FilePerAgent)
	p.Priority = cmp.Or(p.Priority, new(150))
	p.Time.Format = cmp.Or(p.Time.Format, RFC3339)
	p.Liveness.Kind = cmp.Or(p.Liveness.Kind, ByTTL)
	p.Liveness.TTL = cmp.Or(p.Liveness.TTL, new(Seconds(900)))
}

func (p *Provider) check() error {
	if err := agent.CheckTool(p.Tool); err != nil {
		return fmt.Errorf("provider.tool: %w", err)
	}
	return cmp.Or(
		require("provider.root", p.Root != "", "is required"),
		require("provider.root", !strings.Contains(p.Root, "*"), "is one folder or file, never a pattern"),
		checkChoice("provider.layout", p.Layout, FilePerAgent, SingleFile),
		require("provider.list", p.List == "" || p.Layout == SingleFile, `needs layout = "single_file"`),
		require("provider.priority", *p.Priority >= 0, "must not be negative"),
		checkChoice("provider.time.format", p.Time.Format, RFC3339, UnixMS, UnixS),
		checkChoice("provider.liveness.kind", p.Liveness.Kind, ByTTL, ByPID),
		p.Liveness.TTL.check("provider.liveness.ttl_secs", 1),
		require("provider.fields.pid", p.Fields.PID == "" || p.Liveness.Kind == ByPID, `needs liveness.kind = "pid"`),
		p.RunState.check(),
	)
}

func (p *Provider) checkPaths() error {
	return cmp.Or(
		checkDotted("provider.list", p.List, false),
		checkDotted("provider.fields.work_dir", p.Fields.WorkDir, true),
		checkDotted("provider.fields.run_state", p.Fields.RunState, true),
		checkDotted("provider.fields.started_at", p.Fields.StartedAt, true),
		checkDotted("provider.fields.updated_at", p.Fields.UpdatedAt, false),
		checkDotted("provider.fields.id", p.Fields.ID, false),
		checkDotted("provider.fields.pid", p.Fields.PID, p.Liveness.Kind == ByPID),
		checkDotted("provider.fields.name", p.Fields.Name, false),
		checkDotted("provider.fields.branch", p.Fields.Branch, false),
		checkDotted("provider.fields.pr", p.Fields.PR, false),
		checkDotted("provider.fields.tasks", p.Fields.Tasks, false),
	)
}

func checkChoice(key, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s: %.40q is not one of %s%s", key, value, strings.Join(choices, ", "), Suggest(value, choices))
}

// checkDotted refuses what looks like jq or JSONPath, which would load and then never match.
func checkDotted(key, path string, required bool) error {
	const maxParts = 16
	names := strings.Split(path, ".")
	switch {
	case path == "":
		return require(key, !required, "is required")
	case slices.Contains(names, ""), names[0] == "$", strings.ContainsAny(path, "*?[](){}|=<>!+`"):
		return fmt.Errorf(`%s: %.60q is not a dotted path such as "git.branch"; there are no patterns, indexes or expressions`, key, path)
	}
	return require(key, len(names) <= maxParts, fmt.Sprintf("has more than %d parts", maxParts))
}
