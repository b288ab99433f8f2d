package codex

import (
	"fmt"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/system/tail"
)

func TestARolloutGivesTheContextAndTheLimitAsCodexShowsThem(t *testing.T) {
	const count = `{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"total_tokens":%d},"model_context_window":258400},` +
		`"rate_limits":{"primary":{"used_percent":100,"resets_at":2000000000},"secondary":{"used_percent":50,"resets_at":2100000000}}}}`
	for _, c := range []struct {
		tokens, percent int
		failure         string
		limited         bool
	}{{35_085, 9, "null", false}, {5_000, 0, "null", false}, {300_000, 100, "{}", true}} {
		path := fixture.NewHome(t).Append("rollout.jsonl", fmt.Sprintf(count, c.tokens), `{"type":"event_msg","payload":{"type":"task_complete","error":`+c.failure+`}}`)
		got, _, err := new(tail.Cache[rollout]).Read(path, readRollout)
		fixture.Must(t, err)
		if *got.usage.ContextPercent != c.percent {
			t.Errorf("%d tokens are %d%%, want %d%%", c.tokens, *got.usage.ContextPercent, c.percent)
		}
		if limited := got.limitedUntil.Unix() == 2000000000; limited != c.limited {
			t.Errorf("with the error %s it is limited until %s", c.failure, got.limitedUntil)
		}
	}
}
