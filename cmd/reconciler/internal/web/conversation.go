package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/markdown"
	"reconciler/cmd/reconciler/internal/transcript"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/enrich/search"
)

// messagesPerRead is how many messages the page gets at a time.
const messagesPerRead = 50

// pageLog is a part of a conversation.
type pageLog struct {
	Tool     string        `json:"tool"`
	Messages []pageMessage `json:"messages"`
	More     bool          `json:"more,omitempty"`
	Hidden   bool          `json:"hidden,omitempty"`
	// Problem says what could not be read.
	Problem string `json:"problem,omitempty"`
}

// pageMessage has text that is safe to show. A reply has Blocks in place of its text.
type pageMessage struct {
	conversation.Message
	ID     string          `json:"id"`
	Blocks []markdown.Node `json:"blocks,omitempty"`
}

// log gives the end of a session's conversation, or what comes before a message. The session may have ended.
func (s *Server) log(r *http.Request) (any, error) {
	t := s.targetOf(r)
	a, err := t.FindSession(r.Context(), t.all, r.PathValue("id"), false)
	if err != nil || len(t.Query.Filter.Select([]agent.Agent{a})) == 0 {
		return nil, refusal{http.StatusNotFound, errors.New("no conversation of it is stored")}
	}
	if t.Control.Tools[a.Tool].Conversation.Records == nil {
		return nil, refusal{http.StatusNotFound, fmt.Errorf("the conversations of %s cannot be read", a.Tool)}
	}
	log, err := t.Log(r.Context(), a, conversation.Range{Before: r.URL.Query().Get("before"), Messages: messagesPerRead})
	shown := pageLog{Tool: a.Tool, Messages: []pageMessage{}, More: log.More, Hidden: log.Hidden}
	if err != nil {
		shown.Problem = control.Visible(err.Error())
	}
	for _, m := range log.Messages {
		shown.Messages = append(shown.Messages, pageMessageOf(m))
	}
	return shown, nil
}

func pageMessageOf(m conversation.Message) pageMessage {
	shown := pageMessage{Message: m, ID: m.Key}
	switch {
	case m.IsReply():
		shown.Text, shown.Blocks = "", markdown.Parse(m.Text)
	case m.IsCall():
		shown.Text, shown.Tool = view.OneLine(m.Text), view.OneLine(m.Tool)
	default:
		shown.Text = control.VisibleMessage(m.Text)
	}
	return shown
}

// searchLine is a line of a search's answer. It has a session or a problem, or else it is the last.
type searchLine struct {
	Session *pageSession `json:"session,omitempty"`
	Problem string       `json:"problem,omitempty"`
	Done    bool         `json:"done,omitempty"`
	// More says that the search stopped at its limit.
	More bool `json:"more,omitempty"`
}

type pageSession struct {
	ID        agent.ID    `json:"id"`
	Label     string      `json:"label"`
	Tool      string      `json:"tool"`
	Place     string      `json:"place,omitempty"`
	UpdatedAt time.Time   `json:"updated_at"`
	Running   bool        `json:"running,omitempty"`
	Matches   []pageMatch `json:"matches,omitempty"`
}

// pageMatch is a line, split around what was sought.
type pageMatch struct {
	Speaker string `json:"speaker"`
	Before  string `json:"before"`
	Sought  string `json:"sought"`
	After   string `json:"after"`
}

// search sends a line of JSON for each session as it is found.
func (s *Server) search(w http.ResponseWriter, r *http.Request) {
	backend := s.backend.Load()
	q, err := backend.ParseSearch(r.URL.Query().Get("q"))
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Time{}) // its passing would end the request
	send := func(line searchLine) bool {
		data, _ := agent.JSON(line) // its times are valid
		_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout))
		_, err := w.Write(slices.Concat(data, []byte("\n")))
		return errors.Join(err, connection.Flush()) == nil
	}
	count := 0
	for found, failure := range backend.Search(r.Context(), backend.Query.Filter, q) {
		var line searchLine
		if failure != nil {
			line.Problem = control.Visible(failure.Error)
		} else {
			line.Session = pageSessionOf(&found, q.Text)
			count++
		}
		if !send(line) || count == app.MaxFound {
			break
		}
	}
	send(searchLine{Done: true, More: count == app.MaxFound})
}

func pageSessionOf(found *app.Found, sought string) *pageSession {
	session := &pageSession{ID: found.ID, Label: found.Label, Tool: found.Tool, Place: view.Place(&found.Agent), UpdatedAt: found.UpdatedAt, Running: found.Running}
	for _, match := range found.Matches {
		text := view.OneLine(match.Text)
		start, end := search.Locate(text, view.OneLine(sought))
		start, end = max(start, 0), max(end, 0)
		session.Matches = append(session.Matches, pageMatch{transcript.Speaker(match, found.Tool), text[:start], text[start:end], text[end:]})
	}
	return session
}
