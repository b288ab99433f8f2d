package reconcile

import (
	"cmp"
	"slices"
	"time"

	"reconciler/reconcile/agent"
)

// Snapshot is the result of one pass. Its JSON form is `who --json`, a public contract.
type Snapshot struct {
	Version    int           `json:"version"`
	Host       string        `json:"host"`
	ObservedAt time.Time     `json:"observed_at"`
	Agents     []agent.Agent `json:"agents"`
	// Ended are the agents that died, whose run failed or that were closed with a result, until the user has seen that.
	Ended []agent.Agent `json:"ended,omitempty"`
	// Lost are the sessions that ended without their owner quitting or stopping them, and can be resumed.
	Lost    []agent.Agent `json:"lost,omitempty"`
	Dropped int           `json:"dropped"`
	Errors  []SourceError `json:"errors"`
	Hosts   []Host        `json:"hosts,omitempty"` // only in a fleet's list
	// MutedUntil is set while all alerts are muted.
	MutedUntil time.Time `json:"muted_until,omitzero"`
	// Quotas and UsageErrors are set by the step that reads usage, in the views that have it.
	Quotas      []agent.Quota `json:"quotas,omitempty"`
	UsageErrors []SourceError `json:"usage_errors,omitempty"`

	// HowEnded has a row for each agent that is Gone and whose sources still tell how. It is for looking
	// up an end; the ones to show are in Ended.
	HowEnded []agent.Agent `json:"-"`
	// DroppedFailures is how many of Dropped died or failed, and so need no other mention.
	DroppedFailures int `json:"-"`
	// Rewriting means that a file is empty or half written, and may show another agent in a moment.
	Rewriting bool          `json:"-"`
	Actions   []Action      `json:"-"`
	Verdicts  []Verdict     `json:"-"`
	Folders   []string      `json:"-"` // where a change is worth an early pass
	Took      time.Duration `json:"-"`
}

// Rows returns a new list of Agents and Ended together, in order of urgency.
func (s Snapshot) Rows() []agent.Agent {
	rows := slices.Concat(s.Agents, s.Ended)
	if len(s.Ended) > 0 {
		slices.SortStableFunc(rows, agent.ByUrgency)
	}
	return rows
}

// Host is one machine of a fleet.
type Host struct {
	Name  string    `json:"name"`
	State HostState `json:"state"`
	// Local marks this machine, whose rows come from the pass itself.
	Local    bool      `json:"local,omitempty"`
	LastSeen time.Time `json:"last_seen,omitzero"` // by the server's clock
	Error    string    `json:"error,omitempty"`    // why its rows may be missing or wrong
}

// HostState says whether a host's agents can be seen.
type HostState string

// The agents of a host that is Unreachable are listed as unknown. One that has SignedOff has none.
const (
	Live        HostState = "live"
	Unreachable HostState = "unreachable"
	SignedOff   HostState = "signed_off"
)

// HostsThatAre returns the hosts in that state.
func (s Snapshot) HostsThatAre(state HostState) []Host {
	var hosts []Host
	for i := range s.Hosts {
		if s.Hosts[i].State == state {
			hosts = append(hosts, s.Hosts[i])
		}
	}
	return hosts
}

// SourceError says what could not be read, so that some agents may be missing or stale.
type SourceError struct {
	Source string `json:"source"`
	Error  string `json:"error"`
	// Minor means that the source answered, and only single files or folders could not be read.
	Minor bool `json:"-"`
}

func (e SourceError) compare(other SourceError) int {
	return cmp.Or(cmp.Compare(e.Source, other.Source), cmp.Compare(e.Error, other.Error))
}

// Failed reports whether the source of that name is among the errors.
func (s Snapshot) Failed(source string) bool {
	return slices.ContainsFunc(s.Errors, func(e SourceError) bool { return e.Source == source })
}

// SourceFailed reports whether any of the errors is more than Minor.
func (s Snapshot) SourceFailed() bool {
	return slices.ContainsFunc(s.Errors, func(e SourceError) bool { return !e.Minor })
}

// Action is one change that converging made, or would make, or could not make.
type Action struct {
	Tool   string `json:"tool"`
	Path   string `json:"path"`
	Action string `json:"action"` // create, update or remove
	Error  string `json:"error,omitempty"`
}

// Ruling is what became of an observation.
type Ruling string

// The rulings.
const (
	Listed    Ruling = "listed"
	Outranked Ruling = "outranked"
	Dropped   Ruling = "dropped"
)

// Verdict explains one observation.
type Verdict struct {
	*agent.Observation
	// Agent is the id of the row that it is part of, or its own if it was dropped.
	Agent  agent.ID
	Ruling Ruling
	Reason string
	// Disallowed means that it is alive, and was dropped only because [allow] excludes its folder.
	Disallowed bool
}

func verdicts(candidates []*candidate) []Verdict {
	all := make([]Verdict, len(candidates))
	for i, c := range candidates {
		all[i] = c.Verdict
	}
	return all
}

// countDropped counts the agents that were dropped, once each however many sources reported them.
// It also counts those of them that died or failed.
func countDropped(candidates []*candidate, agents []agent.Agent) (dropped, explained int) {
	missing := map[agent.ID]bool{}
	for _, c := range candidates {
		if c.Ruling == Dropped && !c.expected {
			missing[c.Agent] = missing[c.Agent] || c.explained
		}
	}
	for _, a := range agents {
		delete(missing, a.ID)
	}
	for _, is := range missing {
		if is {
			explained++
		}
	}
	return len(missing), explained
}
