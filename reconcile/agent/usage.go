package agent

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Usage is what an agent's session has used so far. A field that is not known is left out.
type Usage struct {
	Model         string `json:"model,omitempty"`
	ContextTokens int64  `json:"context_tokens,omitempty"`
	// ContextPercent is how full the context is, as the agent shows it to its own user.
	ContextPercent *int `json:"context_percent,omitempty"`

	// These include subagents. Input is without the cache's tokens, and Output is with reasoning.
	Input      int64 `json:"input,omitempty"`
	Output     int64 `json:"output,omitempty"`
	CacheRead  int64 `json:"cache_read,omitempty"`
	CacheWrite int64 `json:"cache_write,omitempty"`

	// CostUSD is at API prices. It is zero if it is not known.
	CostUSD float64 `json:"cost_usd,omitempty"`
	// CostPartial means that CostUSD leaves out a model that has no price.
	CostPartial bool `json:"cost_partial,omitempty"`
}

// Tokens is the sum of all that the session was billed for.
func (u Usage) Tokens() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// Or returns u, with what it lacks taken from other. Figures that belong together come from one of them.
func (u Usage) Or(other Usage) Usage {
	u.Model = cmp.Or(u.Model, other.Model)
	if u.ContextTokens == 0 && u.ContextPercent == nil {
		u.ContextTokens, u.ContextPercent = other.ContextTokens, other.ContextPercent
	}
	if u.Tokens() == 0 {
		u.Input, u.Output, u.CacheRead, u.CacheWrite = other.Input, other.Output, other.CacheRead, other.CacheWrite
	}
	if u.CostUSD == 0 {
		u.CostUSD, u.CostPartial = other.CostUSD, other.CostPartial
	}
	return u
}

// Valid returns u without the values that cannot be right, for figures that another program gave.
func (u Usage) Valid() Usage {
	const maxModel, maxTokens, maxCost = 128, 1 << 50, 1e9
	if len(u.Model) > maxModel || u.Model != Printable(u.Model) {
		u.Model = ""
	}
	for _, count := range []*int64{&u.ContextTokens, &u.Input, &u.Output, &u.CacheRead, &u.CacheWrite} {
		if *count < 0 || *count > maxTokens {
			*count = 0
		}
	}
	if p := u.ContextPercent; p != nil && (*p < 0 || *p > 100) {
		u.ContextPercent = nil
	}
	if u.CostUSD = math.Round(u.CostUSD*1e6) / 1e6; u.CostUSD <= 0 || u.CostUSD > maxCost {
		u.CostUSD, u.CostPartial = 0, false
	}
	return u
}

// Percent returns how much of a window is used, from 0 to 100, or nil if the window is not known.
func Percent(used, window int64) *int {
	if window <= 0 {
		return nil
	}
	return new(int(math.Round(min(max(float64(used)/float64(window), 0), 1) * 100)))
}

// Tasks is the progress through the agent's own task list. It is zero if there is no list.
type Tasks struct {
	Done  int `json:"done"`
	Total int `json:"total"`
}

const maxTasks = 1_000_000

// ParseTasks reads progress that is written as "2/5".
func ParseTasks(text string) (Tasks, error) {
	before, after, _ := strings.Cut(text, "/")
	done, errDone := strconv.Atoi(strings.TrimSpace(before))
	total, errTotal := strconv.Atoi(strings.TrimSpace(after))
	if t := (Tasks{done, total}); errDone == nil && errTotal == nil && t.Valid() == t {
		return t, nil
	}
	return Tasks{}, fmt.Errorf("not DONE/TOTAL, such as 2/5, with DONE at most TOTAL and TOTAL at most %d", maxTasks)
}

// Valid returns t, or zero if it cannot be right.
func (t Tasks) Valid() Tasks {
	if t.Done < 0 || t.Done > t.Total || t.Total > maxTasks {
		return Tasks{}
	}
	return t
}

// Count adds a task, given the status that agents' lists use. A cancelled one is no longer part of the work.
func (t *Tasks) Count(status string) {
	switch status {
	case "cancelled", "deleted":
		return
	case "completed", "done":
		t.Done++
	}
	t.Total++
}

// String returns "2/5", or "" if there is no list.
func (t Tasks) String() string {
	if t.Total == 0 {
		return ""
	}
	return strconv.Itoa(t.Done) + "/" + strconv.Itoa(t.Total)
}

// Quota is how much of one of an account's limits was used when an agent last recorded it.
type Quota struct {
	Tool          string    `json:"tool"`
	Limit         string    `json:"limit,omitempty"` // names a limit other than the tool's main one
	WindowMinutes int64     `json:"window_minutes"`
	UsedPercent   float64   `json:"used_percent"`
	ResetsAt      time.Time `json:"resets_at,omitzero"`
	SeenAt        time.Time `json:"seen_at"`
}

// Current reports whether the figure is of a window that has not yet been reset.
func (q Quota) Current(now time.Time) bool {
	return cmp.Or(q.ResetsAt, q.SeenAt.Add(time.Duration(q.WindowMinutes)*time.Minute)).After(now)
}

// CompareQuotas orders quotas by tool, limit and window. It returns 0 for two figures of the same one.
func CompareQuotas(a, b Quota) int {
	return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Limit, b.Limit), cmp.Compare(a.WindowMinutes, b.WindowMinutes))
}

// WithQuotas adds figures to a list that holds the latest one for each limit and window, in order.
func WithQuotas(quotas []Quota, more ...Quota) []Quota {
	for _, q := range more {
		if i, found := slices.BinarySearchFunc(quotas, q, CompareQuotas); !found {
			quotas = slices.Insert(quotas, i, q)
		} else if !q.SeenAt.Before(quotas[i].SeenAt) {
			quotas[i] = q
		}
	}
	return quotas
}

// Window names the quota's window, such as "5h" or "7d".
func (q Quota) Window() string {
	switch minutes := q.WindowMinutes; {
	case minutes%(24*60) == 0:
		return fmt.Sprintf("%dd", minutes/(24*60))
	case minutes%60 == 0:
		return fmt.Sprintf("%dh", minutes/60)
	}
	return fmt.Sprintf("%dm", q.WindowMinutes)
}

// Clock is a coming moment in local time, such as "17:00". From a day ahead it has the date too.
func Clock(t, now time.Time) string {
	if t.Sub(now) >= 24*time.Hour {
		return t.Local().Format("Jan 2 15:04")
	}
	return t.Local().Format("15:04")
}

// QuotaOfKind returns the limit and window that a name such as "five_hour" or "seven_day_opus" stands
// for, or zero.
func QuotaOfKind(kind string) Quota {
	for prefix, minutes := range map[string]int64{"five_hour": 5 * 60, "seven_day": 7 * 24 * 60} {
		if rest, ok := strings.CutPrefix(kind, prefix); ok {
			return Quota{Limit: Printable(strings.TrimPrefix(rest, "_")), WindowMinutes: minutes}
		}
	}
	return Quota{}
}

// ExhaustedUntil returns when the last of the quotas that are used up is reset, or zero if none is.
func ExhaustedUntil(quotas []Quota) (until time.Time) {
	for _, q := range quotas {
		if q.UsedPercent >= 100 && q.ResetsAt.After(until) {
			until = q.ResetsAt
		}
	}
	return until
}
