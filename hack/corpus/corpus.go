// Package corpus writes a made-up history of Claude Code and Codex, and knows what was billed in it.
//
// Lines have the fields and the order that the real programs write, except for Codex's older
// rollouts, which follow public reports. The history has every way to miscount that we know:
// responses on several lines, early lines with an output of 1, forks of each kind, subagents,
// compaction, archived and compressed logs, tool output that quotes a usage record, and half-written lines.
package corpus

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A Key says who was billed. Day is in UTC. The folders do not exist.
type Key struct{ Day, Tool, Model, Dir, Branch, Session string }

// Counts are requests and their tokens.
type Counts struct {
	Requests, Input, Output int64
	CacheRead               int64 `json:"cache_read"`
	CacheWrite              int64 `json:"cache_write"`
}

// Plus returns the sum.
func (c Counts) Plus(other Counts) Counts {
	return Counts{c.Requests + other.Requests, c.Input + other.Input, c.Output + other.Output, c.CacheRead + other.CacheRead, c.CacheWrite + other.CacheWrite}
}

// A History is what Write wrote.
type History struct {
	Billed map[Key]Counts
	Files  []string
	Bytes  int64
}

// Total adds up all that was billed.
func (h *History) Total() (total Counts) {
	for _, counts := range h.Billed {
		total = total.Plus(counts)
	}
	return total
}

// Write writes at least size bytes into a home folder. The sessions begin in September and October
// 2026. The same seed gives the same history.
func Write(home string, size int64, seed uint64) (*History, error) {
	g := &generator{History: History{Billed: map[Key]Counts{}}, home: home, rand: rand.New(rand.NewPCG(seed, 0))}
	g.fillWords()
	for g.err == nil && g.Bytes < size*2/3 {
		g.claudeSession(g.begin("claude"), nil)
	}
	for first := true; g.err == nil && (first || g.Bytes < size); first = false {
		g.codexFamily(g.begin("codex"))
	}
	return &g.History, g.err
}

type generator struct {
	History
	home  string
	rand  *rand.Rand
	words string // escaped for JSON
	err   error
}

// A session is the state of one conversation.
type session struct {
	Key
	now     time.Time
	context int64
}

func (g *generator) begin(tool string) session {
	return session{
		Key: Key{Tool: tool, Dir: "/nowhere/" + g.pick("api", "web", "infra", "café"), Branch: g.branch(), Session: g.uuid()},
		now: time.Date(2026, 9, 1, 0, 0, g.rand.IntN(60*24*3600), 0, time.UTC),
	}
}

func (g *generator) branch() string                { return g.pick("main", "feat/login", "fix/cache") }
func (g *generator) pick(choices ...string) string { return choices[g.rand.IntN(len(choices))] }
func (g *generator) oneIn(n int) bool              { return g.rand.IntN(n) == 0 }
func (g *generator) upTo(n int) int                { return 1 + g.rand.IntN(n) }

func (g *generator) id(prefix string) string {
	return fmt.Sprintf("%s%016x%08x", prefix, g.rand.Uint64(), g.rand.Uint32())
}

func (g *generator) uuid() string {
	id := g.id("") + g.id("")
	return id[:8] + "-" + id[8:12] + "-" + id[12:16] + "-" + id[16:20] + "-" + id[20:32]
}

// wait moves a session's clock on by up to the limit, and returns the new time.
func (g *generator) wait(s *session, limit time.Duration) string {
	s.now = s.now.Add(time.Millisecond + time.Duration(g.rand.Int64N(int64(limit))))
	return s.stamp()
}

func (s *session) stamp() string { return s.now.Format("2006-01-02T15:04:05.000Z") }

// bill draws the counts of a response at the session's present time. The context grows by it.
func (g *generator) bill(s *session, writesCache bool) Counts {
	added := int64(50 + g.rand.IntN(4000))
	c := Counts{Requests: 1, Input: added, Output: int64(20 + g.rand.IntN(2500)), CacheRead: s.context}
	if writesCache {
		c.Input, c.CacheWrite = int64(g.upTo(9)), added
	}
	s.context += added
	s.Day = s.now.Format(time.DateOnly)
	g.Billed[s.Key] = g.Billed[s.Key].Plus(c)
	return c
}

// Prose is in every prompt, so that a test can look for it where it must not be.
const Prose = "xanthic-canary"

func (g *generator) fillWords() {
	words := strings.Split("func return err nil if := { } ( ) [ ] the test file \"quoted\" \\ \n \n\t context value é → 語 import range string usage tokens", " ")
	var text strings.Builder
	for text.Len() < 2<<20 {
		text.WriteString(g.pick(words...) + " ")
	}
	g.words = escape(text.String())
}

func escape(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}

// text returns the inside of a JSON string. Its length varies widely around the median.
func (g *generator) text(median float64) string {
	length := min(int(median*math.Exp(g.rand.NormFloat64()*1.2)), len(g.words)/2)
	text := g.words[g.rand.IntN(len(g.words)-length):][:length]
	first, last := strings.IndexByte(text, ' '), strings.LastIndexByte(text, ' ')
	return text[max(first, 0):max(last, 0)]
}

func (g *generator) toolOutput() string {
	switch {
	case g.oneIn(500):
		return g.text(200_000)
	case g.oneIn(50):
		return escape(`{"type":"assistant","message":{"id":"msg_quoted","usage":{"input_tokens":999999,"output_tokens":9}}}` + "\n" +
			`{"type":"token_usage_record","payload":{"response_id":"resp_quoted","usage":{"input_tokens":999999}}}`)
	}
	return g.text(1200)
}

// A log is a file's lines.
type log struct{ bytes.Buffer }

func (l *log) add(format string, args ...any) { fmt.Fprintf(l, format+"\n", args...) }

func (g *generator) write(name string, data []byte) {
	if !strings.HasSuffix(name, ".zst") && g.oneIn(25) {
		data = append(bytes.Clone(data), `{"type":"assistant","message":{"id":"msg_half","usage":{"input_tokens":77`...)
	}
	path := filepath.Join(g.home, name)
	g.err = cmp.Or(g.err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
	g.Files, g.Bytes = append(g.Files, path), g.Bytes+int64(len(data))
}
