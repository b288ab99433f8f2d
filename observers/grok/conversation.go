package grok

import (
	"cmp"
	"encoding/json"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/lenient"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{
		Sessions: listSessions, Records: readRecords, About: describe, SplitsText: true,
		IsTranscript: func(path string) bool { return filepath.Base(path) == updatesFile },
		EditTools:    []string{"search_replace", "write", "edit"}, SubagentTools: []string{"spawn_subagent", "task"},
	}
}

// updatesFile has what Grok shows again when it resumes a session.
const updatesFile = "updates.jsonl"

// listSessions finds FOLDER/SESSION/updates.jsonl. A parent has a folder for each of its subagents.
func listSessions(l *conversation.Lister, dir string) {
	parents := map[string]string{}
	paths := l.Files(dir, 2, updatesFile)
	for i := 0; i < len(paths) && l.Wanted == ""; i++ {
		session := filepath.Dir(paths[i])
		for _, meta := range l.Files(filepath.Join(session, "subagents"), 1, "meta.json") {
			parents[filepath.Base(filepath.Dir(meta))] = filepath.Base(session)
		}
	}
	for _, path := range paths {
		id := filepath.Base(filepath.Dir(path))
		l.Add(conversation.Session{ID: id, Parent: parents[id], Path: path})
	}
}

func describe(src *conversation.Source, s conversation.Session) conversation.About {
	var summary struct {
		Info      struct{ Cwd string }
		Branch    string       `json:"head_branch"`
		CreatedAt lenient.Time `json:"created_at"`
	}
	src.Document(filepath.Join(s.Path, "../summary.json"), &summary)
	return conversation.About{Dir: summary.Info.Cwd, Branch: summary.Branch, StartedAt: summary.CreatedAt.Time}
}

type proseLine struct {
	Timestamp float64 // in seconds
	Params    struct {
		Meta   struct{ AgentTimestampMs int64 } `json:"_meta"`
		Update struct {
			SessionUpdate, ToolCallID, Title, Status string

			Content  struct{ Text string }
			RawInput json.RawMessage
			Stop     string `json:"stop_reason"`
			Result   string `json:"agent_result"`
			Target   int    `json:"target_prompt_index"`
			Meta     struct {
				PromptIndex                  *int
				HostTurn, HideFromScrollback bool
			} `json:"_meta"`
		}
	}
}

func readRecords(src *conversation.Source, s conversation.Session) iter.Seq[conversation.Record] {
	rewoundTo := -1 // the prompt that the lines being read were abandoned from
	return joinChunks(src.Lines(s.Path, conversation.JSON(func(line *proseLine, r *conversation.Record) {
		u := &line.Params.Update
		switch {
		case u.SessionUpdate == "rewind_marker" && (rewoundTo < 0 || u.Target < rewoundTo):
			rewoundTo = u.Target
		case rewoundTo < 0:
			line.fill(r)
		case u.Meta.PromptIndex != nil && *u.Meta.PromptIndex <= rewoundTo:
			rewoundTo = -1
		}
	})))
}

func (l *proseLine) fill(r *conversation.Record) {
	u := &l.Params.Update
	r.Time = conversation.UnixMilli(cmp.Or(l.Params.Meta.AgentTimestampMs, int64(l.Timestamp*1000)))
	switch u.SessionUpdate {
	case "user_message_chunk":
		if !u.Meta.HostTurn && !u.Meta.HideFromScrollback && !conversation.Injected(u.Content.Text) {
			r.Say(conversation.User, u.Content.Text)
		}
	case "agent_message_chunk":
		r.Messages = []conversation.Message{{Role: conversation.Assistant, Text: u.Content.Text}}
	case "tool_call":
		r.Call(u.ToolCallID, u.Title, u.RawInput)
	case "compaction_checkpoint":
		r.Compact()
	case "retry_state":
		r.Retry = true
	case "turn_completed":
		r.Response = turnEnd
		switch u.Stop {
		case "cancelled":
			r.Interrupt()
		case "error":
			r.Fail(u.Result)
		}
	}
	if u.Status == "completed" || u.Status == "failed" {
		r.End(u.ToolCallID, u.Status == "failed")
	}
}

// turnEnd is the Response of the record that ends a turn.
const turnEnd = "end"

// joinChunks makes one reply of the pieces that it was streamed in.
func joinChunks(records iter.Seq[conversation.Record]) iter.Seq[conversation.Record] {
	return func(yield func(conversation.Record) bool) {
		var reply conversation.Record
		var pieces []string
		growing := true // nothing has come after it
		release := func() bool {
			if len(pieces) == 0 {
				return true
			}
			slices.Reverse(pieces)
			text := strings.Join(pieces, "")
			reply.Messages, pieces = nil, nil
			if strings.TrimSpace(text) != "" {
				reply.Messages = []conversation.Message{{Role: conversation.Assistant, Text: text, Partial: growing}}
			}
			return yield(reply)
		}
		for record := range records {
			if len(record.Messages) > 0 && record.Messages[0].IsReply() {
				reply, pieces = record, append(pieces, record.Messages[0].Text)
				continue
			}
			if len(record.Messages) > 0 || record.Response == turnEnd {
				if !release() {
					return
				}
				growing, record.Response = false, ""
			}
			if !yield(record) {
				return
			}
		}
		release()
	}
}
