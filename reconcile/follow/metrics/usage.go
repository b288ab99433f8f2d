package metrics

import "reconciler/reconcile"

// usage is the gauges of the listed agents' sessions. What is not known has no sample.
func usage(snapshot reconcile.Snapshot) string {
	tokens, resets := map[string]int64{}, map[string]int64{}
	cost, context, used := map[string]float64{}, map[string]float64{}, map[string]float64{}
	limited := 0
	for _, a := range snapshot.Agents {
		tool, u := label("tool", a.Tool), a.Usage
		if u.Tokens() > 0 {
			for kind, n := range map[string]int64{"input": u.Input, "output": u.Output, "cache_read": u.CacheRead, "cache_write": u.CacheWrite} {
				tokens[tool+","+label("kind", kind)] += n
			}
		}
		if u.CostUSD > 0 {
			cost[tool] += u.CostUSD
		}
		if u.ContextPercent != nil {
			context[tool] = max(context[tool], float64(*u.ContextPercent)/100)
		}
		if !a.LimitedUntil.IsZero() {
			limited++
		}
	}
	for _, q := range snapshot.Quotas {
		labels := label("tool", q.Tool) + "," + label("limit", q.Limit) + "," + label("window", q.Window())
		used[labels] = q.UsedPercent / 100
		if !q.ResetsAt.IsZero() {
			resets[labels] = q.ResetsAt.Unix()
		}
	}
	return single("agents_limited", "Agents that a rate limit has stopped.", limited) +
		family("tokens", "gauge", "Tokens that the listed agents' sessions have used.", tokens) +
		family("cost_usd", "gauge", "What those tokens cost at API prices, where that is known.", cost) +
		family("context_max_ratio", "gauge", "The fullest context among a tool's agents.", context) +
		family("quota_used_ratio", "gauge", "How much of an account's limit is used.", used) +
		family("quota_reset_timestamp_seconds", "gauge", "When that limit is reset.", resets)
}
