// Package prices holds what models cost through their makers' APIs. `go run ./hack/prices`
// regenerates table.json from Pydantic's genai-prices, whose licence is in LICENSE.
package prices

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

//go:embed table.json
var tableJSON string

// Rates are US dollars for a million tokens.
type Rates struct {
	Input        float64 `json:"input"`
	Output       float64 `json:"output"`
	CacheRead    float64 `json:"cache_read"`
	CacheWrite   float64 `json:"cache_write"`
	CacheWrite1h float64 `json:"cache_write_1h"`
}

// A Price holds from a time on, for prompts of more than Above tokens.
type Price struct {
	From  time.Time `json:"from,omitzero"`
	Above int64     `json:"above,omitempty"`
	Rates
}

// A Model has its prices in order of time, and then of size.
type Model struct {
	ID     string  `json:"id"`
	Match  Match   `json:"match"`
	Prices []Price `json:"prices"`
}

// Rates returns the rates for all tokens of a request, given its time and the size of its prompt.
func (m *Model) Rates(unixMilli, prompt int64) Rates {
	for i := len(m.Prices) - 1; i > 0; i-- {
		if p := &m.Prices[i]; (p.Above == 0 || prompt > p.Above) && unixMilli >= p.From.UnixMilli() {
			return p.Rates
		}
	}
	return m.Prices[0].Rates
}

// A Match is a rule for a model's names. One field is set.
type Match struct {
	Equals     string  `json:"equals,omitempty"`
	StartsWith string  `json:"starts_with,omitempty"`
	EndsWith   string  `json:"ends_with,omitempty"`
	Contains   string  `json:"contains,omitempty"`
	Regex      string  `json:"regex,omitempty"`
	Or         []Match `json:"or,omitempty"`
	And        []Match `json:"and,omitempty"`
	Not        *Match  `json:"not,omitempty"`
}

func (m Match) matches(name string) bool {
	switch {
	case m.StartsWith != "":
		return strings.HasPrefix(name, m.StartsWith)
	case m.EndsWith != "":
		return strings.HasSuffix(name, m.EndsWith)
	case m.Contains != "":
		return strings.Contains(name, m.Contains)
	case m.Regex != "":
		return mayMatch(m.Regex, name) && regexp.MustCompile(m.Regex).MatchString(name) // hack/prices has compiled it
	case m.Or != nil:
		return slices.ContainsFunc(m.Or, func(m Match) bool { return m.matches(name) })
	case m.And != nil:
		return !slices.ContainsFunc(m.And, func(m Match) bool { return !m.matches(name) })
	case m.Not != nil:
		return !m.Not.matches(name)
	}
	return name == m.Equals
}

// mayMatch compares the first letters of an anchored pattern, which saves compiling most patterns.
func mayMatch(pattern, name string) bool {
	rest, anchored := strings.CutPrefix(pattern, "^")
	end := strings.IndexAny(rest, `\.[(*+?{$`)
	return !anchored || end < 1 || strings.Contains(rest, "|") || strings.HasPrefix(name, rest[:end-1])
}

// Credit says where the table comes from.
type Credit struct {
	Source string `json:"source"`
	Date   string `json:"date"`
}

// A File is the format of table.json.
type File struct {
	Credit
	Models []Model `json:"models"`
}

var embedded = sync.OnceValue(func() (f File) {
	if err := json.Unmarshal([]byte(tableJSON), &f); err != nil {
		panic(err) // A test reads it.
	}
	return f
})

// A Table finds the price of a model. It is safe for concurrent use.
type Table struct {
	overrides map[string]Rates
	found     sync.Map // from a name to its *Model
}

// New returns the embedded table, with other rates for some models. It reads nothing until it is used.
func New(overrides map[string]Rates) *Table {
	t := &Table{overrides: map[string]Rates{}}
	for name, rates := range overrides {
		t.overrides[strings.ToLower(name)] = rates
	}
	return t
}

// Credit returns the source and date of the embedded table.
func (*Table) Credit() Credit { return embedded().Credit }

// Find returns the model that an agent's name for it means, or nil if it has no price.
func (t *Table) Find(name string) *Model {
	found, ok := t.found.Load(name)
	if !ok {
		found = t.find(strings.ToLower(name))
		t.found.Store(name, found)
	}
	return found.(*Model)
}

func (t *Table) find(name string) *Model {
	bare := withoutProvider(name)
	var listed *Model
	// The table has no prices for Claude's fast mode.
	if models := embedded().Models; !strings.HasSuffix(bare, "[fast]") {
		if i := slices.IndexFunc(models, func(m Model) bool { return m.Match.matches(bare) }); i >= 0 {
			listed = &models[i]
		}
	}
	names := []string{name, bare}
	if listed != nil {
		names = append(names, listed.ID)
	}
	for _, name := range names {
		if rates, ok := t.overrides[name]; ok {
			return &Model{ID: name, Prices: []Price{{Rates: rates}}}
		}
	}
	return listed
}

// withoutProvider takes off what gateways and clouds put around a name, as in anthropic/NAME and
// us.anthropic.NAME-v1:0, and Claude Code's mark for a large window.
func withoutProvider(name string) string {
	name = name[strings.LastIndexByte(name, '/')+1:]
	if _, rest, ok := strings.Cut(name, "anthropic."); ok {
		name = strings.TrimSuffix(strings.TrimSuffix(rest, ":0"), "-v1")
	}
	return strings.TrimSuffix(name, "[1m]")
}
