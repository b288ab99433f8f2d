package fleet

import (
	"strings"
	"time"

	"reconciler/reconcile/agent"
)

// Figures are the part of a Row that is published only with [fleet] usage. Readers from before it
// ignore these fields.
type Figures struct {
	Usage        Usage       `json:"usage,omitzero"`
	Tasks        agent.Tasks `json:"tasks,omitzero"`
	LimitedUntil time.Time   `json:"limited_until,omitzero"`
}

// Usage is agent.Usage as published. A field that is added there fails to compile until it is added here.
type Usage struct {
	Model          string  `json:"model,omitempty"`
	ContextTokens  int64   `json:"context_tokens,omitempty"`
	ContextPercent *int    `json:"context_percent,omitempty"`
	Input          int64   `json:"input,omitempty"`
	Output         int64   `json:"output,omitempty"`
	CacheRead      int64   `json:"cache_read,omitempty"`
	CacheWrite     int64   `json:"cache_write,omitempty"`
	CostUSD        float64 `json:"cost_usd,omitempty"`
	CostPartial    bool    `json:"cost_partial,omitempty"`
}

func figuresOf(a agent.Agent) Figures {
	usage := Usage(a.Usage)
	// A local model's name can be a path, and a hosted one's can begin with an account.
	usage.Model = usage.Model[strings.LastIndexByte(usage.Model, '/')+1:]
	return Figures{usage, a.Tasks, agent.Stamp(a.LimitedUntil)}
}

// addTo takes from another host only what can be right.
func (f Figures) addTo(a *agent.Agent) {
	a.Usage, a.Tasks, a.LimitedUntil = agent.Usage(f.Usage).Valid(), f.Tasks.Valid(), agent.Stamp(f.LimitedUntil)
}
