// Package model is a scripted stand-in for the Anthropic Messages, OpenAI chat, OpenAI Responses and
// Gemini APIs, so that real agents can be driven with no account and no network.
//
// The first keyword in the latest prompt picks the reply:
//
//	SAY             a short reply
//	SLOW n          stream for n seconds, or until [Model.Hurry]
//	RUN command     call the agent's shell tool
//	ASK             call its question tool
//	SUB n           start a subagent that does SLOW n; or any other prompt, as in SUB RUN make
//	TOOL name json  call any tool, then repeat its result
//	PLAN            a plan, as Codex expects one in its Plan mode
//	RUN a AND b     make several calls in one reply; also with SUB and TOOL
//	FAIL            an API error that agents do not retry
//
// "USE input output cacheRead cacheWrite" anywhere in the prompt bills that for its first reply.
// "QUOTA 42 7" sends those percentages of a five-hour and a weekly limit from then on, and "LIMIT n"
// refuses the request, because the first of them is used up for n more seconds.
//
// A word before the keyword labels the turn: "third RUN make" ends with the text [Done]("third"), which
// tells it from earlier turns on the same screen.
package model

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
	"sync"
	"time"
)

// A Model serves all four APIs, told apart by path. The zero value is ready to use.
type Model struct {
	mu      sync.Mutex
	streams map[context.Context]context.CancelFunc
	metered bool
	bills   []Bill
	asked   map[string]string
	header  http.Header
}

// A request is the body of a call to one of the APIs.
type request interface {
	conversation() conversation
	// respond sends a call if there is one, and otherwise text.
	respond(w events, call *call, text iter.Seq[string], u Usage)
}

type object = map[string]any

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req request
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		req = new(anthropicRequest)
	case strings.HasSuffix(path, "/chat/completions"):
		req = new(chatRequest)
	case strings.HasSuffix(path, "/responses"):
		req = new(responsesRequest)
	case strings.HasSuffix(path, ":streamGenerateContent"):
		req = &geminiRequest{stream: true}
	case strings.HasSuffix(path, ":generateContent"):
		req = new(geminiRequest)
	default:
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, req)
	}
	if err != nil {
		refuse(w, "reading the request: "+err.Error())
		return
	}
	c := req.conversation()
	if m.limit(w, req, c) {
		return
	}
	m.remember(c, body)
	reply := c.reply()
	if reply.refusal != "" {
		refuse(w, reply.refusal)
		return
	}
	if reply.text == noted && m.isMetered() {
		reply.text = summary
	}
	req.respond(events{w}, reply.call, func(yield func(string) bool) {
		if reply.delay == 0 || yield(reply.opening+"\n\n") && m.dawdle(r.Context(), reply.delay, yield) {
			yield(reply.text)
		}
	}, m.bill(w, req, c, body))
}

func (m *Model) remember(c conversation, body []byte) {
	found := order.FindStringSubmatch(c.prompt)
	if found == nil || len(c.tools) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.asked == nil {
		m.asked = map[string]string{}
	}
	m.asked[found[1]] = string(body)
}

// Asked returns the body of the latest request of the turn with that label, or "" if it never ran.
func (m *Model) Asked(label string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.asked[label]
}

// Streams counts the SLOW replies under way.
func (m *Model) Streams() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.streams)
}

// Hurry makes every SLOW reply under way finish now. With it a test holds a turn open for exactly as
// long as it needs, however loaded the machine is.
func (m *Model) Hurry() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, cancel := range m.streams {
		cancel()
	}
}

// dawdle counts aloud until the time is up: Gemini CLI takes repeated text for a loop, and stops it.
func (m *Model) dawdle(ctx context.Context, delay time.Duration, yield func(string) bool) bool {
	ctx, cancel := context.WithTimeout(ctx, delay)
	defer cancel()
	m.mu.Lock()
	if m.streams == nil {
		m.streams = map[context.Context]context.CancelFunc{}
	}
	m.streams[ctx] = cancel
	m.mu.Unlock()
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.streams, ctx)
	}()
	for n := 1; yield(fmt.Sprint(n, " ")); n++ {
		select {
		case <-ctx.Done():
			return yield("\n\n")
		case <-time.After(500 * time.Millisecond):
		}
	}
	return false
}

// refuse sends one error that has the fields of all four APIs.
func refuse(w http.ResponseWriter, message string) {
	events{w}.whole(http.StatusBadRequest, object{"type": "error", "error": object{
		"type": "invalid_request_error", "code": http.StatusBadRequest, "status": "INVALID_ARGUMENT", "message": message,
	}})
}

// events writes a response. A write fails only when the agent has hung up, which also ends the
// request's context, so no error is kept.
type events struct{ w http.ResponseWriter }

func (e events) whole(status int, body object) {
	e.w.Header().Set("Content-Type", "application/json")
	e.w.WriteHeader(status)
	_, _ = fmt.Fprint(e.w, encode(body))
}

func (e events) data(body string) { e.send("data: " + body) }

func (e events) named(kind string, body object) {
	body["type"] = kind
	e.send("event: " + kind + "\ndata: " + encode(body))
}

func (e events) send(event string) {
	e.w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprint(e.w, event, "\n\n")
	_ = http.NewResponseController(e.w).Flush()
}

func encode(body object) string {
	data, err := json.Marshal(body)
	if err != nil {
		panic(err) // Bodies are literals in this package.
	}
	return string(data)
}
