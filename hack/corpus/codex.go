package corpus

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
)

// A thread is one Codex rollout.
type thread struct {
	session
	id    string // Session is that of the family's top
	old   bool   // it has only token_count events
	meta  string // more fields for session_meta
	total Counts
	last  Counts
	items []string // each line after its time
	log   log
}

func (g *generator) codexFamily(s session) {
	s.context = 12_000
	g.codexThread(&thread{session: s, id: s.Session, old: g.oneIn(3)}, nil)
}

// codexThread writes a thread that begins by replaying items, and perhaps a fork or a subagent of it.
func (g *generator) codexThread(t *thread, replay []string) {
	began := g.wait(&t.session, time.Minute)
	t.add("session_meta", fmt.Sprintf(`"id":%q,%s"timestamp":%q,"cwd":%q,"originator":"codex-tui","model_provider":"openai","base_instructions":{"text":"%s"},"git":{"branch":%q}`,
		t.id, t.meta, began, t.Dir, g.words[:strings.LastIndexByte(g.words[:20_000], ' ')], t.Branch))
	for _, item := range replay {
		t.addItem(item)
	}
	if !t.old && t.total.Requests > 0 {
		t.count(t.last, t.context)
	}
	t.Model = g.pick("gpt-5.5", "gpt-5.4", "gpt-5.3-codex")
	for range g.upTo(16) {
		g.codexTurn(t)
	}
	g.writeRollout(t, began)

	next := &thread{session: t.session, id: g.uuid(), old: t.old}
	switch g.rand.IntN(5) {
	case 0:
		next.Session, next.total, next.last, next.meta = next.id, t.total, t.last, `"forked_from_id":"`+t.id+`",`
		if t.old {
			g.codexThread(next, slices.Clone(t.items))
		} else {
			next.meta += `"history_base":{"thread_id":"` + t.id + `"},`
			g.codexThread(next, nil)
		}
	case 1:
		next.meta = `"source":{"subagent":{"thread_spawn":{"parent_thread_id":"` + t.id + `","depth":1}}},`
		g.codexThread(next, nil)
	}
}

func (t *thread) add(kind, payload string) {
	t.addItem(`"type":"` + kind + `","payload":{` + payload + `}`)
}

func (t *thread) addItem(item string) {
	t.items = append(t.items, item)
	t.log.add(`{"timestamp":%q,%s}`, t.stamp(), item)
}

func codexUsage(c Counts, total int64) string {
	return fmt.Sprintf(`{"input_tokens":%d,"cached_input_tokens":%d,"cache_write_input_tokens":%d,"output_tokens":%d,"reasoning_output_tokens":%d,"total_tokens":%d}`,
		c.Input+c.CacheRead+c.CacheWrite, c.CacheRead, c.CacheWrite, c.Output, c.Output/4, total)
}

func (c Counts) tokens() int64 { return c.Input + c.CacheRead + c.CacheWrite + c.Output }

func (t *thread) count(last Counts, context int64) {
	t.add("event_msg", fmt.Sprintf(`"type":"token_count","info":{"total_token_usage":%s,"last_token_usage":%s,"model_context_window":258400},`+
		`"rate_limits":{"limit_id":"codex","primary":{"used_percent":42.0,"window_minutes":300,"resets_at":%d},"secondary":null}`,
		codexUsage(t.total, t.total.tokens()), codexUsage(last, context), t.now.Add(time.Hour).Unix()))
}

func (g *generator) codexTurn(t *thread) {
	if g.wait(&t.session, 5*time.Minute); g.oneIn(15) { // resumed, perhaps by a newer version
		g.wait(&t.session, 24*time.Hour)
		t.old = t.old && g.oneIn(2)
	}
	turn := g.uuid()
	t.add("turn_context", fmt.Sprintf(`"turn_id":%q,"cwd":%q,"model":%q`, turn, t.Dir, t.Model))
	t.add("event_msg", `"type":"user_message","message":"`+Prose+g.text(200)+`"`)
	for range g.upTo(14) {
		g.wait(&t.session, 20*time.Second)
		call := g.id("call_")
		t.last = g.bill(&t.session, !t.old && g.oneIn(3))
		t.total = t.total.Plus(t.last)
		t.add("response_item", `"type":"reasoning","encrypted_content":"`+strings.Repeat(g.id(""), 50)+`"`)
		t.add("response_item", `"type":"function_call","name":"exec_command","call_id":"`+call+`","arguments":"`+g.text(150)+`"`)
		if usage := codexUsage(t.last, t.last.tokens()); !t.old {
			t.add("token_usage_record", fmt.Sprintf(`"thread_id":%q,"turn_id":%q,"response_id":%q,"model":%q,"usage":%s,"turn_token_usage":%[5]s,"thread_token_usage":%s`,
				t.id, turn, g.id("resp_"), t.Model, usage, codexUsage(t.total, t.total.tokens())))
		}
		t.add("response_item", `"type":"function_call_output","call_id":"`+call+`","output":"`+g.toolOutput()+`"`)
		if t.count(t.last, t.last.tokens()); g.oneIn(5) {
			g.wait(&t.session, time.Second)
			t.count(t.last, t.last.tokens())
		}
		if t.context > 230_000 {
			t.context = 15_000
			t.add("compacted", `"message":"`+g.text(3000)+`"`)
			t.count(Counts{}, t.context)
		}
	}
	t.add("event_msg", `"type":"task_complete","turn_id":"`+turn+`"`)
}

func (g *generator) writeRollout(t *thread, began string) {
	folder := "sessions/" + strings.ReplaceAll(began[:10], "-", "/")
	if g.oneIn(10) {
		folder = "archived_sessions"
	}
	name := ".codex/" + folder + "/rollout-" + strings.ReplaceAll(began[:19], ":", "-") + "-" + t.id + ".jsonl"
	if g.oneIn(20) {
		g.write(name+".zst", zstd.EncodeTo(nil, t.log.Bytes()))
	} else {
		g.write(name, t.log.Bytes())
	}
}
