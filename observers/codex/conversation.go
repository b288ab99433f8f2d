package codex

import (
	"encoding/json"
	"iter"
	"path/filepath"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/jsonscan"
	"reconciler/reconcile/system/tail"
	"reconciler/reconcile/system/worktree"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{
		Sessions: listRollouts, Records: readRecords, About: describe, Parts: rolloutsOf, CompleteTurn: completeTurn,
		SubagentTools: []string{"spawn_agent"},
		PollTools:     []string{"write_stdin", "wait", "wait_agent"},
	}
}

// rolloutStart is a rollout's first line.
type rolloutStart struct {
	conversation.About
	id, parent string
	// A fork, or a thread that the user went back in, continues the first baseSize bytes of another rollout.
	base     string
	baseSize int64
}

// What says whose a rollout is comes before the long instructions in its first line.
const shortStart, wholeStart = 4 << 10, 1 << 20

func readStart(src *conversation.Source, path string, limit int64) (start rolloutStart) {
	for line := range src.Head(path, limit) {
		start.decode(jsonscan.New(line))
		break
	}
	return start
}

func (s *rolloutStart) decode(d *jsonscan.Decoder) {
	for key := range d.Fields() {
		switch string(key) {
		case "payload", "source", "subagent", "thread_spawn", "git", "history_base":
			s.decode(d)
		case "id":
			s.id = string(d.Text())
		case "parent_thread_id":
			s.parent = string(d.Text())
		case "timestamp":
			s.StartedAt = conversation.ParseTime(string(d.Text()))
		case "cwd":
			s.Dir = string(d.Text())
		case "branch":
			s.Branch = string(d.Text())
		case "repository_url":
			s.Repo = worktree.RepoName(string(d.Text()))
		case "thread_id":
			s.base = string(d.Text())
		case "end_byte_offset":
			s.baseSize = d.Int()
		}
	}
}

func listRollouts(l *conversation.Lister, dir string) {
	for _, path := range l.Files(dir, 3, "*.jsonl", "*.jsonl.zst") {
		if strings.Contains(path, l.Wanted) {
			start := readStart(l.Source, path, shortStart)
			if start.id == "" { // Its first line is torn. The name is rollout-TIME-ID.
				name, _, _ := strings.Cut(filepath.Base(path), ".")
				start.id = name[min(len(name), len("rollout-2006-01-02T15-04-05-")):]
			}
			l.Add(conversation.Session{ID: start.id, Parent: start.parent, Path: path})
		}
	}
}

func describe(src *conversation.Source, s conversation.Session) conversation.About {
	return readStart(src, s.Path, wholeStart).About
}

// homeOf returns the CODEX_HOME that holds a rollout, at sessions/YYYY/MM/DD or in archived_sessions.
func homeOf(rollout string) string {
	if dir := filepath.Dir(rollout); filepath.Base(dir) == "archived_sessions" {
		return filepath.Dir(dir)
	}
	return filepath.Join(rollout, "../../../../..")
}

// lineage yields a rollout and those that it continues, each with how many of its bytes count.
func lineage(src *conversation.Source, path string) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		home, visited := homeOf(path), map[string]bool{}
		for size := int64(jsonscan.MaxInt); path != "" && !visited[path] && yield(path, size); {
			visited[path] = true
			start := readStart(src, path, wholeStart)
			path, size = "", start.baseSize
			if size > 0 {
				path = findRollout(src, home, start.base)
			}
		}
	}
}

func findRollout(src *conversation.Source, home, id string) string {
	for _, folder := range []string{"sessions", "archived_sessions"} {
		for _, path := range src.Files(filepath.Join(home, folder), 3, "*.jsonl", "*.jsonl.zst") {
			if strings.HasSuffix(strings.TrimSuffix(path, ".zst"), id+".jsonl") {
				return path
			}
		}
	}
	return ""
}

func rolloutsOf(src *conversation.Source, s conversation.Session) (paths []string) {
	for path := range lineage(src, s.Path) {
		paths = append(paths, path)
	}
	return paths
}

func readRecords(src *conversation.Source, s conversation.Session) iter.Seq[conversation.Record] {
	return withoutEchoes(func(yield func(conversation.Record) bool) {
		prefix := ""
		for path, size := range lineage(src, s.Path) {
			for record := range src.LinesBefore(path, size, decodeProse) {
				record.Key = prefix + record.Key
				if !yield(record) {
					return
				}
			}
			prefix += "-"
		}
	})
}

func completeTurn(_ *conversation.Source, a agent.Agent, path string, t *conversation.Turn) {
	// Codex's terminal asks whether to carry out a plan once the turn that proposed it is over.
	if plan, proposed := conversation.Tagged(t.Reply, "proposed_plan"); proposed && len(t.Requests) == 0 {
		input, _ := json.Marshal(plan)
		t.Requests = []conversation.Call{{Kind: conversation.KindPlan, Input: input}}
	}
	t.Title = titleOf(path, a.SessionID())
}

func titleOf(rollout, thread string) string {
	type indexEntry struct {
		ID   string `json:"id"`
		Name string `json:"thread_name"`
	}
	for line := range tail.WholeLines(filepath.Join(homeOf(rollout), "session_index.jsonl"), fileio.Small) {
		var entry indexEntry
		if strings.Contains(string(line), thread) && json.Unmarshal(line, &entry) == nil && entry.ID == thread {
			return entry.Name
		}
	}
	return ""
}

// callOutput returns the result of a tool call, if the rollout has it yet.
func callOutput(path, callID string) (output string, found bool) {
	for data := range tail.WholeLines(path, conversation.Reach) {
		var line proseLine
		if line.decode(jsonscan.New(data)) && string(line.callID) == callID {
			var content conversation.Content
			_ = content.UnmarshalJSON(line.output) // it takes any shape
			return content.Text(), string(line.item) == "function_call_output"
		}
	}
	return "", false
}
