package claude

import (
	"bytes"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/jsonscan"
	"reconciler/reconcile/system/tail"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{
		Sessions: listSessions, Records: readRecords, About: describe, CompleteTurn: completeTurn,
		EditTools:     []string{"Edit", "MultiEdit", "Write", "NotebookEdit"},
		SubagentTools: []string{"Agent", "Task"},
		PollTools:     []string{"TaskOutput", "BashOutput"},
		Lag:           250 * time.Millisecond, Queued: queuedSince,
	}
}

// listSessions finds PROJECT/SESSION.jsonl, and its subagents under PROJECT/SESSION/subagents.
func listSessions(l *conversation.Lister, dir string) {
	if l.Wanted != "" {
		for _, path := range l.Files(dir, 1, l.Wanted+".jsonl") {
			l.Add(conversation.Session{ID: l.Wanted, Path: path})
		}
		return
	}
	for _, path := range l.Files(dir, 5, "*.jsonl") {
		parts := strings.Split(strings.TrimSuffix(path[len(dir)+1:], ".jsonl"), "/")
		name := parts[len(parts)-1]
		switch isSubagent := strings.HasPrefix(name, "agent-"); {
		case len(parts) == 2 && !isSubagent:
			l.Add(conversation.Session{ID: name, Path: path})
		case len(parts) > 3 && isSubagent: // a fork has copies under the same names
			l.Add(conversation.Session{ID: parts[1] + "/" + name, Parent: parts[1], Path: path})
		}
	}
}

func readRecords(src *conversation.Source, s conversation.Session) iter.Seq[conversation.Record] {
	ofSubagent := s.Parent != ""
	return src.Branch(src.Lines(s.Path, func(data []byte, record *conversation.Record) bool {
		var line proseLine
		if !line.decode(jsonscan.New(data)) {
			return false
		}
		if line.sidechain && !ofSubagent { // Older versions keep a subagent's lines in its parent's file.
			return true
		}
		line.fill(record)
		return true
	}))
}

// titleReach is how far back a title is sought. Claude writes it again with each prompt.
const titleReach = 512 << 10

func lastTitle(path, kind, field string, reach int64) string {
	for line := range tail.WholeLines(path, reach) {
		if bytes.Contains(line, []byte(`"`+kind+`"`)) {
			if title := jsonscan.New(line).TextField(field); len(title) > 0 {
				return string(title)
			}
		}
	}
	return ""
}

// describe gives the folder that the session began in, since a `cd` in a command moves that of later lines.
func describe(src *conversation.Source, s conversation.Session) (about conversation.About) {
	for data := range src.Head(s.Path, conversation.Reach) {
		var line proseLine
		line.decode(jsonscan.New(data))
		if len(line.dir) > 0 {
			about.Dir, about.StartedAt = string(line.dir), conversation.ParseTime(string(line.time))
			break
		}
	}
	name := lastTitle(s.Path, "custom-title", "customTitle", titleReach/4)
	if !isBranchName(name) {
		about.Name = name
	}
	return about
}

func completeTurn(src *conversation.Source, a agent.Agent, path string, t *conversation.Turn) {
	if a.NeedsPerson() {
		t.Requests = append(t.Requests, subagentRequests(src, a, path)...)
	}
	for i := range t.Requests {
		if t.Requests[i].Tool == "ExitPlanMode" {
			t.Requests[i].Kind = conversation.KindPlan
		}
	}
	// That call stays open while its subagent asks.
	t.Requests = slices.DeleteFunc(t.Requests, func(call conversation.Call) bool { return call.Tool == "Agent" })
	t.Title = lastTitle(path, "ai-title", "aiTitle", titleReach)
}

// subagentRequests reads the logs of the subagents that have written since the agent started.
func subagentRequests(src *conversation.Source, a agent.Agent, path string) []conversation.Call {
	var requests []conversation.Call
	for _, file := range src.Files(filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents"), 0, "*.jsonl") {
		if info, err := os.Stat(file); err == nil && info.ModTime().After(a.StartedAt) {
			requests = append(requests, Conversation().TurnOf(src, conversation.Session{Path: file, Parent: string(a.ID)}).Requests...)
		}
	}
	return requests
}

func queuedSince(path string, since time.Time) bool {
	type queueEntry struct {
		Operation string    `json:"operation"`
		Timestamp time.Time `json:"timestamp"`
	}
	for entry := range conversation.Backward[queueEntry](path) {
		if entry.Operation == "enqueue" {
			return !entry.Timestamp.Before(since.Truncate(time.Millisecond))
		}
	}
	return false
}
