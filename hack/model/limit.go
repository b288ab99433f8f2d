package model

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

var limitOrder = regexp.MustCompile(`\b(?:QUOTA (\d+) (\d+)|LIMIT (\d+))`)

// limit carries out QUOTA and LIMIT, and reports whether it has refused the request.
func (m *Model) limit(w http.ResponseWriter, req request, c conversation) (refused bool) {
	found := limitOrder.FindStringSubmatch(c.prompt)
	if found == nil || len(c.tools) == 0 {
		return false
	}
	number := func(i int) int64 { n, _ := strconv.ParseInt(found[i], 10, 64); return n }
	now := time.Now().Unix()
	if found[3] == "" {
		setQuota(m.SetHeader, "allowed", number(1), number(2), now+3600)
		return false
	}
	setQuota(w.Header().Set, "rejected", 100, 50, now+number(3))
	w.Header().Set("Retry-After", found[3])
	kind := "rate_limit_error"
	if _, codex := req.(*responsesRequest); codex {
		kind = "usage_limit_reached"
	}
	events{w}.whole(http.StatusTooManyRequests, object{"type": "error", "error": object{
		"type": kind, "message": "Scripted rate limit", "plan_type": "plus", "resets_at": now + number(3),
	}})
	return true
}

// setQuota sets Anthropic's and Codex's headers for a five-hour and a weekly limit, in percent.
func setQuota(set func(name, value string), status string, short, long, shortReset int64) {
	const anthropic = "anthropic-ratelimit-unified-"
	set(anthropic+"status", status)
	set(anthropic+"representative-claim", "five_hour")
	set(anthropic+"reset", fmt.Sprint(shortReset))
	for _, w := range []struct {
		anthropic, codex     string
		used, minutes, reset int64
	}{{"5h", "primary", short, 300, shortReset}, {"7d", "secondary", long, 10080, shortReset + 3*86400}} {
		set(anthropic+w.anthropic+"-utilization", fmt.Sprint(float64(w.used)/100))
		set(anthropic+w.anthropic+"-reset", fmt.Sprint(w.reset))
		set("x-codex-"+w.codex+"-used-percent", fmt.Sprint(w.used))
		set("x-codex-"+w.codex+"-window-minutes", fmt.Sprint(w.minutes))
		set("x-codex-"+w.codex+"-reset-at", fmt.Sprint(w.reset))
	}
}
