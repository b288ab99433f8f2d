package hooks

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/records"
	"reconciler/resources/catalogue"
)

const usageEvent = "usage"

// usageReport is what Claude Code's usage plugin sends. Its JSON form is a promise, as a report's is.
type usageReport struct {
	Version       int    `json:"version"`
	SessionID     string `json:"session_id"`
	Model         string `json:"model"`
	ContextTokens int64  `json:"context_tokens"`
	ContextWindow int64  `json:"context_window"`
	Quotas        []struct {
		Kind        string    `json:"kind"`
		UsedPercent float64   `json:"used_percent"`
		ResetsAt    time.Time `json:"resets_at"`
	} `json:"quotas"`
	// QuotasChanged says that the quotas come from a new response. Otherwise another session may have later ones.
	QuotasChanged bool `json:"quotas_changed"`
}

// receiveUsage records figures, and leaves the agent's state and times alone.
func receiveUsage(store records.Store, call Call) error {
	var rep usageReport
	if err := decode(call.Input, fileio.Small, &rep); err != nil || rep.Version != 1 || rep.SessionID == "" || len(rep.SessionID) > agent.MaxNativeID {
		return err
	}
	quotas := rep.quotas(call)
	var quotaErr error
	if rep.QuotasChanged && len(quotas) > 0 {
		quotaErr = call.Quotas.Set(call.Tool, quotas)
	}
	// The report must reach the record of the tool's hooks, which find their agent by a variable. A
	// plugin's child does not get that variable, but is the agent's own child.
	tool, getenv := catalogue.Lookup(call.Tool), call.Getenv
	if tool == nil {
		return quotaErr
	}
	call.Getenv = func(name string) string {
		if name == tool.Hooks.PIDVariable {
			return strconv.Itoa(call.Parent)
		}
		return getenv(name)
	}
	from, ok := findSender(store, call, tool.Hooks, true)
	if !ok {
		return quotaErr
	}
	return cmp.Or(quotaErr, from.update(store, call, rep.SessionID, func(r *records.Record) records.Outcome {
		if differ(r.SessionID, rep.SessionID) || r.State == "" && r.Ended != nil && !differ(r.Ended.SessionID, rep.SessionID) {
			return records.Leave
		}
		r.SessionID, r.Window, r.ExhaustedUntil = rep.SessionID, max(rep.ContextWindow, 0), agent.ExhaustedUntil(quotas)
		r.Usage = agent.Usage{Model: rep.Model, ContextTokens: rep.ContextTokens}.Valid()
		if r.Usage.ContextTokens > 0 {
			r.Usage.ContextPercent = agent.Percent(r.Usage.ContextTokens, r.Window)
		}
		return records.Write
	}))
}

func (rep *usageReport) quotas(call Call) (quotas []agent.Quota) {
	for _, q := range rep.Quotas {
		quota := agent.QuotaOfKind(q.Kind)
		quota.Tool, quota.UsedPercent, quota.ResetsAt, quota.SeenAt = call.Tool, q.UsedPercent, agent.Stamp(q.ResetsAt), agent.Stamp(call.Now)
		quotas = append(quotas, quota)
	}
	return slices.DeleteFunc(quotas, func(q agent.Quota) bool { return q.WindowMinutes == 0 || q.UsedPercent < 0 })
}
