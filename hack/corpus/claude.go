package corpus

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A claudeSession has its files by their paths, after the session's id.
type claudeSession struct {
	session
	files   map[string]*log
	gateway bool // it leaves out requestId
}

const (
	transcript = ".jsonl"
	sideCalls  = "/subagents/model-calls/calls.jsonl.record"
)

func (c *claudeSession) file(name string) *log {
	if c.files[name] == nil {
		c.files[name] = new(log)
	}
	return c.files[name]
}

func (g *generator) claudeModel() string {
	return g.pick("claude-opus-4-6", "claude-sonnet-4-6", "claude-sonnet-4-5-20250929")
}

// claudeSession writes a session that begins with the inherited files.
func (g *generator) claudeSession(s session, inherited map[string]*log) {
	c := &claudeSession{session: s, files: map[string]*log{}, gateway: g.oneIn(10)}
	maps.Copy(c.files, inherited)
	c.Model, c.context = g.claudeModel(), max(c.context, 15_000)
	for range g.upTo(18) {
		if g.oneIn(15) { // resumed
			g.wait(&c.session, 24*time.Hour)
			c.Branch, c.Model = g.branch(), g.claudeModel()
		}
		g.claudeTurn(c)
	}
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		g.write(".claude/projects/"+strings.ReplaceAll(c.Dir, "/", "-")+"/"+c.Session+name, c.files[name].Bytes())
	}
	if g.oneIn(6) {
		g.claudeFork(c)
	}
}

// claudeFork copies the files. Each response names the session that asked for it.
func (g *generator) claudeFork(parent *claudeSession) {
	fork, copies := parent.session, map[string]*log{}
	fork.Session = g.uuid()
	for name, file := range parent.files {
		if name == sideCalls {
			continue
		}
		copies[name] = new(log)
		for line := range bytes.Lines(file.Bytes()) {
			ids := `"sessionId":"` + fork.Session + `"`
			if !bytes.Contains(line, []byte(`"requestSessionId"`)) && bytes.Contains(line, []byte(`"role":"assistant"`)) {
				ids += `,"requestSessionId":"` + parent.Session + `"`
			}
			copies[name].Write(bytes.Replace(line, []byte(`"sessionId":"`+parent.Session+`"`), []byte(ids), 1))
		}
	}
	g.claudeSession(fork, copies)
}

func (g *generator) claudeTurn(c *claudeSession) {
	g.wait(&c.session, 5*time.Minute)
	g.claudeLine(c, transcript, `"type":"user","message":{"role":"user","content":"`+Prose+g.text(200)+`"}`)
	for range g.upTo(14) {
		g.claudeResponse(c, transcript)
		if c.context > 167_000 {
			g.claudeCompaction(c)
		}
	}
	if g.oneIn(8) {
		sub, name := *c, "/subagents/agent-"+g.id("a")[:17]+".jsonl"
		sub.Model, sub.context = "claude-haiku-4-5-20251001", 9000
		for range g.upTo(24) {
			g.claudeResponse(&sub, name)
		}
	}
	if g.oneIn(30) {
		g.claudeLine(c, transcript, fmt.Sprintf(`"type":"assistant","message":{"id":%q,"model":"<synthetic>","role":"assistant","usage":%s},"error":"unknown"`,
			g.uuid(), claudeUsage(Counts{})))
	}
	c.file(transcript).add(`{"type":"ai-title","aiTitle":%q,"sessionId":%q}`, Prose, c.Session)
}

func (g *generator) claudeLine(c *claudeSession, file, fields string) {
	c.file(file).add(`{"parentUuid":%q,"isSidechain":%t,%s,"uuid":%q,"timestamp":%q,"userType":"external","entrypoint":"cli","cwd":%q,"sessionId":%q,"version":"2.1.358","gitBranch":%q}`,
		g.uuid(), file != transcript, fields, g.uuid(), c.stamp(), c.Dir, c.Session, c.Branch)
}

func claudeUsage(c Counts) string {
	return fmt.Sprintf(`{"input_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":%d,"output_tokens_details":{"thinking_tokens":%d},`+
		`"server_tool_use":{"web_search_requests":0,"web_fetch_requests":0},"service_tier":"standard","cache_creation":{"ephemeral_1h_input_tokens":%d,"ephemeral_5m_input_tokens":%d},`+
		`"iterations":[],"speed":"standard"}`, c.Input, c.CacheWrite, c.CacheRead, c.Output, c.Output/4, c.CacheWrite/2, c.CacheWrite-c.CacheWrite/2)
}

// claudeResponse writes a line for each block of a response, and the result of its tool call.
func (g *generator) claudeResponse(c *claudeSession, file string) {
	g.wait(&c.session, 20*time.Second)
	counts, id, call, slow := g.bill(&c.session, true), g.id("msg_"), g.id("toolu_"), g.oneIn(2)
	request := `"requestId":"` + g.id("req_") + `",`
	if c.gateway {
		request = ""
	}
	blocks := []string{
		`{"type":"thinking","thinking":"` + g.text(300) + `","signature":"` + strings.Repeat(g.id(""), 12) + `"}`,
		`{"type":"text","text":"` + g.text(150) + `"}`,
		`{"type":"tool_use","id":"` + call + `","name":"Bash","input":{"command":"` + g.text(150) + `","usage":{"input_tokens":999999}}}`,
	}[g.rand.IntN(3):]
	for i, block := range blocks {
		shown := counts
		if slow && i < len(blocks)-1 {
			shown.Output = 1
		}
		g.claudeLine(c, file, fmt.Sprintf(`"message":{"id":%q,"type":"message","role":"assistant","model":%q,"content":[%s],"usage":%s,"stop_reason":"tool_use"},"apiBlockIndex":%d,%s"type":"assistant"`,
			id, c.Model, block, claudeUsage(shown), i, request))
	}
	g.wait(&c.session, 5*time.Second)
	output := g.toolOutput()
	g.claudeLine(c, file, `"type":"user","message":{"role":"user","content":[{"tool_use_id":"`+call+`","type":"tool_result","content":"`+output+`"}]},"toolUseResult":{"stdout":"`+output+`"}`)
}

func (g *generator) claudeCompaction(c *claudeSession) {
	const call = `"attachment":{"type":"model_call","source":"compact",%s},"type":"attachment"`
	g.claudeLine(c, sideCalls, fmt.Sprintf(call, `"sent":{"model":"`+c.Model+`"}`))
	g.wait(&c.session, 30*time.Second)
	g.claudeLine(c, sideCalls, fmt.Sprintf(call, `"came":{"requestId":"`+g.id("req_")+`","usage":`+claudeUsage(g.bill(&c.session, true))+`}`))
	g.claudeLine(c, transcript, fmt.Sprintf(`"type":"system","subtype":"compact_boundary","compactMetadata":{"trigger":"auto","preTokens":%d,"postTokens":18000}`, c.context))
	c.context = 18_000
}
