package model

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Usage is what a reply is billed.
type Usage struct {
	Input      int64 // without the cache's tokens
	Output     int64 // with Reasoning
	CacheRead  int64
	CacheWrite int64
	Reasoning  int64
}

func (u Usage) prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// A Bill is one reply's usage, with the body of its request.
type Bill struct {
	Usage
	Request string
}

// summary has the headings that OpenCode 2 requires of a compaction, and the length that Grok does.
var summary = "## Objective\n- Count.\n\n## Work State\n" + strings.Repeat("- The turn was answered in full.\n", 30) + "\n## Next Move\n1. Wait."

// Meter makes the model bill each later reply other numbers, and keep the bills. A prompt with no
// keyword then gets a reply that agents accept as a summary.
func (m *Model) Meter() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.metered = true
}

func (m *Model) isMetered() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.metered
}

// Bills returns what has been billed since [Model.Meter].
func (m *Model) Bills() []Bill {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.bills)
}

// SetHeader adds a header to every later reply. Quotas come that way.
func (m *Model) SetHeader(name, value string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.header == nil {
		m.header = http.Header{}
	}
	m.header.Set(name, value)
}

var useOrder = regexp.MustCompile(`\bUSE \d+ \d+ \d+ \d+`)

// bill returns the usage of the reply to a request, and adds the headers.
func (m *Model) bill(w http.ResponseWriter, req request, c conversation, body []byte) Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.Copy(w.Header(), m.header)
	u := Usage{Input: 1, Output: 1}
	if n := int64(len(m.bills)); m.metered {
		u = Usage{Input: 101 + 7*n, Output: 203 + 11*n, CacheRead: 20_011 + 13*n, CacheWrite: 307 + 17*n, Reasoning: 19 + n}
	}
	if order := useOrder.FindString(c.prompt); order != "" && len(c.tools) > 0 && !c.answered {
		u = Usage{}
		_, _ = fmt.Sscanf(order, "USE %d %d %d %d", &u.Input, &u.Output, &u.CacheRead, &u.CacheWrite) // the pattern has checked it
	}
	switch req.(type) {
	case *chatRequest, *geminiRequest: // These APIs have no standard field for cache writes.
		u.Input, u.CacheWrite = u.Input+u.CacheWrite, 0
	}
	if m.metered {
		m.bills = append(m.bills, Bill{u, string(body)})
	}
	return u
}
