package codex

import (
	"bytes"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/tail"
)

const (
	// reservedTokens is what Codex leaves out of both the window and the context when it shows a percentage.
	reservedTokens = 12_000
	// usageReach is how many lines back a token_count is sought. One follows each response.
	usageReach = 100
)

type tokenCount struct {
	Payload struct {
		Type string `json:"type"`
		Info struct {
			Last struct {
				Total int64 `json:"total_tokens"`
			} `json:"last_token_usage"`
			Window int64 `json:"model_context_window"`
		} `json:"info"`
		Limits struct{ Primary, Secondary limitWindow } `json:"rate_limits"`
	} `json:"payload"`
}

type limitWindow struct {
	UsedPercent float64 `json:"used_percent"`
	ResetsAt    int64   `json:"resets_at"`
}

func (w limitWindow) quota() agent.Quota {
	return agent.Quota{UsedPercent: w.UsedPercent, ResetsAt: agent.Stamp(time.Unix(w.ResetsAt, 0))}
}

// readUsage takes the context, and the end of a limit that has failed the turn, from the last token_count.
func (r *rollout) readUsage(log *tail.Log) {
	lines := 0
	for text := range log.Backward() {
		lines++
		if lines > usageReach {
			return
		}
		var count tokenCount
		if !bytes.Contains(text[:min(len(text), 384)], []byte(`"token_count"`)) || !lenient.Decode(text, &count) || count.Payload.Type != "token_count" {
			continue
		}
		info, limits := count.Payload.Info, count.Payload.Limits
		if r.status.LastTurn == agent.Failed {
			r.limitedUntil = agent.ExhaustedUntil([]agent.Quota{limits.Primary.quota(), limits.Secondary.quota()})
		}
		r.usage.ContextTokens = info.Last.Total
		if info.Last.Total > 0 {
			// Codex rounds the share that is left.
			if left := agent.Percent(info.Window-info.Last.Total, info.Window-reservedTokens); left != nil {
				r.usage.ContextPercent = new(100 - *left)
			}
		}
		return
	}
}
