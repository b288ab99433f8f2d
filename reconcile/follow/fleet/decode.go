package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
)

// decode reads what another host wrote under the key of that name. Its errors quote none of the value.
func decode(name string, value []byte) (Entry, error) {
	if len(value) > maxEntry {
		return Entry{}, fmt.Errorf("it is over the limit of %d KiB", maxEntry>>10)
	}
	var e Entry
	// After a field of the wrong type the rest is still decoded, so a newer version is always seen.
	err := json.Unmarshal(value, &e)
	switch {
	case e.Version > 1:
		return Entry{}, fmt.Errorf("it has format version %d, and this reconciler reads 1: upgrade it", e.Version)
	case err != nil || e.Version != 1 || e.Agents == nil:
		return Entry{}, errors.New("it is not a version 1 entry in JSON")
	case e.Host != name:
		return Entry{}, errors.New("it names another host than its key does")
	case len(e.Agents) > maxAgents:
		return Entry{}, fmt.Errorf("it is over the limit of %d agents", maxAgents)
	}
	if field := e.badField(); field != "" {
		return Entry{}, fmt.Errorf("%s is not valid", field)
	}
	return e, nil
}

func (e Entry) badField() string {
	switch {
	case !isHash(e.Machine):
		return "machine"
	case e.LeaseMillis < 0 || e.LeaseMillis > missedBeats*config.MaxHeartbeat.Milliseconds():
		return "lease_ms"
	case e.FailedSources < 0:
		return "failed_sources"
	case e.Omitted < 0:
		return "omitted"
	case len(e.Ended) > maxEnded:
		return "ended"
	}
	seen := make(map[agent.ID]bool, len(e.Agents))
	for i, row := range e.Agents {
		field := row.badField()
		if seen[row.ID] {
			field = "id"
		}
		if field != "" {
			return fmt.Sprintf("agents[%d].%s", i, field)
		}
		seen[row.ID] = true
	}
	return ""
}

func (r Row) badField() string {
	switch {
	case !isHash(string(r.ID)):
		return "id"
	case r.FirstID != "" && !isHash(string(r.FirstID)):
		return "first_id"
	case agent.CheckTool(r.Tool) != nil:
		return "tool"
	case !slices.Contains(agent.States(), r.State):
		return "state"
	case !slices.Contains([]agent.WaitingFor{"", agent.Permission, agent.Question, agent.Dialog}, r.WaitingFor):
		return "waiting_for"
	case !slices.Contains([]agent.LastTurn{"", agent.Completed, agent.Interrupted, agent.Failed}, r.LastTurn):
		return "last_turn"
	case !isTime(r.Since):
		return "since"
	case !isTime(r.StartedAt):
		return "started_at"
	case len(r.Repo) > maxText:
		return "repo"
	case len(r.Branch) > maxText:
		return "branch"
	case r.PR < 0:
		return "pr"
	case r.Parent != "" && !isHash(string(r.Parent)):
		return "parent"
	case r.Subagents < 0:
		return "subagents"
	}
	return ""
}

func isHash(text string) bool { return len(text) == 16 && strings.Trim(text, "0123456789abcdef") == "" }

// isTime keeps out the years that JSON cannot write once they are in UTC, which would fail a whole list.
func isTime(t time.Time) bool { return t.IsZero() || t.Year() >= 1970 && t.Year() < 9999 }

// agent returns a row of a decoded entry as a list shows it.
func (r *Row) agent(host string) agent.Agent {
	a := agent.Agent{
		ID: r.ID, Host: host, Tool: r.Tool, Source: agent.Fleet.Name, Observer: agent.Fleet.Name,
		Status: agent.Status{State: r.State, WaitingFor: r.WaitingFor, LastTurn: r.LastTurn},
		Since:  agent.Stamp(r.Since), Parent: r.Parent,
		Worktree:  agent.Worktree{Repo: agent.Printable(r.Repo), Branch: agent.Printable(r.Branch)},
		Details:   agent.Details{Name: agent.CleanName(r.Name), StartedAt: agent.Stamp(r.StartedAt), PR: r.PR, Subagents: r.Subagents},
		NativeIDs: []string{host + "/" + string(r.ID)}, Finished: r.Finished, PartOfTurn: r.PartOfTurn,
		ProcessOnly: r.State == agent.Unknown,
	}
	r.addTo(&a)
	if r.FirstID != "" { // the tracker recognises a change of id by a shared native id
		a.NativeIDs = append(a.NativeIDs, host+"/"+string(r.FirstID))
	}
	return a
}
