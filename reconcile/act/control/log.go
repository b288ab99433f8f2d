package control

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// logReach is how far from its end a log is read.
const logReach = 8 << 20

// logFormat is how one tool's log is found and read.
type logFormat struct {
	// find returns the log's path, or "", for a tool whose log has no path that its session gives.
	find func(agent.Agent) string
	read func(a agent.Agent, path string) view
	// lag is how long after a change of state the log may still lack its lines.
	lag time.Duration
	// queued reports whether a prompt has joined the queue since a time. Most tools need none.
	queued func(path string, since time.Time) bool
}

// formatOf returns the format that a catalogue file's `log` names.
func formatOf(name string) logFormat {
	switch name {
	case "claude":
		return logFormat{read: readClaudeLog, lag: 250 * time.Millisecond, queued: claudeQueuedSince}
	case "codebuff":
		return logFormat{find: findCodebuffLog, read: readCodebuffLog}
	case "codex":
		return logFormat{find: findCodexLog, read: readCodexLog}
	case "copilot":
		return logFormat{read: readCopilotLog}
	case "gemini":
		return logFormat{read: readGeminiLog}
	case "messages":
		return logFormat{read: readMessageLog}
	case "qwen":
		return logFormat{read: readQwenLog}
	case "trajectory":
		return logFormat{read: readPoolLog}
	}
	return logFormat{}
}

// readLog returns what an agent's log says. Its requests are the tool calls that have no result yet,
// so they count only while the agent is known to wait. They have no id. With current, it waits for
// a log that lags behind the state.
func (c *Controller) readLog(a agent.Agent, current bool) view {
	format, path := c.findLog(a)
	if path == "" {
		return view{}
	}
	if current {
		time.Sleep(min(format.lag, time.Until(a.Since.Add(format.lag))))
	}
	return format.read(a, path)
}

func (c *Controller) logShowsQueued(a agent.Agent, since time.Time) bool {
	format, path := c.findLog(a)
	return path != "" && format.queued != nil && format.queued(path, since)
}

func (c *Controller) findLog(a agent.Agent) (format logFormat, path string) {
	tool := catalogue.Lookup(a.Tool)
	if tool == nil || !isLocal(a) || a.PartOfTurn {
		return format, ""
	}
	switch format = formatOf(cmp.Or(tool.Control.Log, tool.Log.Format)); {
	case format.read == nil:
		return format, ""
	case format.find != nil:
		return format, format.find(a)
	}
	path = inRoots(c.Config.Roots(tool), cmp.Or(tool.Control.LogPath, tool.Log.Path), a.SessionID())
	if path == "" && c.HookedLog != nil {
		path = c.HookedLog(a)
	}
	return format, path
}

// inRoots returns the first file that matches a pattern within a root. {session} stands for the session.
func inRoots(roots []string, pattern, session string) string {
	if pattern == "" || session == "" || strings.Contains(session, "/") {
		return ""
	}
	for _, root := range roots {
		found, _ := filepath.Glob(filepath.Join(quoteGlob(root), strings.ReplaceAll(pattern, "{session}", quoteGlob(session))))
		if len(found) > 0 {
			return found[0]
		}
	}
	return ""
}

func quoteGlob(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(text)
}

// linesBackward yields a file's whole lines, the newest first, as far back as reach. A file that
// cannot be read has none.
func linesBackward(path string, reach int64) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		file, info, err := fileio.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		var unread []byte // from start to the last line yielded
		for start, limit := info.Size(), max(0, info.Size()-reach); start > limit; {
			block := make([]byte, min(start-limit, max(64<<10, int64(len(unread)))))
			start -= int64(len(block))
			if _, err := file.ReadAt(block, start); err != nil {
				return
			}
			unread = append(block, unread...)
			for i := bytes.LastIndexByte(unread, '\n'); i >= 0; i = bytes.LastIndexByte(unread, '\n') {
				if !yield(unread[i+1:]) {
					return
				}
				unread = unread[:i]
			}
			if start == 0 {
				yield(fileio.TrimBOM(unread))
			}
		}
	}
}

// entriesBackward decodes the lines of linesBackward, and skips those that are not JSON. A field of
// another type is left empty, since one name means different things in different kinds of line.
func entriesBackward[Entry any](path string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for line := range linesBackward(path, logReach) {
			var entry Entry
			err := json.Unmarshal(line, &entry)
			if _, mistyped := err.(*json.UnmarshalTypeError); (err == nil || mistyped) && !yield(entry) { //nolint:errorlint // Unmarshal does not wrap it
				return
			}
		}
	}
}

// turn collects the end of a conversation from a log that is read backwards.
type turn struct {
	view
	settled map[string]bool
}

// settle notes a call that has started or has its result.
func (t *turn) settle(callID string) {
	if t.settled == nil {
		t.settled = map[string]bool{}
	}
	t.settled[callID] = true
}

// call notes a tool call, which is a request unless a later line settled it.
func (t *turn) call(callID, tool string, input json.RawMessage) {
	if t.settled[callID] {
		return
	}
	// Some logs hold the arguments as a string of JSON.
	if inner := json.RawMessage(literal(input)); json.Valid(inner) {
		input = inner
	}
	request := call{Kind: KindQuestion, Tool: tool, Input: input}
	if len(request.questions()) == 0 {
		request.Kind = KindPermission
	}
	t.Requests = slices.Insert(t.Requests, 0, request)
}

// content is a message's content, which is either a string or a list of parts.
type content []part

type part struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	Arguments json.RawMessage `json:"arguments"`
	ToolUseID string          `json:"tool_use_id"`
}

// UnmarshalJSON takes content of any other shape as empty.
func (c *content) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*c = content{{Type: "text", Text: literal(data)}}
	} else {
		_ = json.Unmarshal(data, (*[]part)(c))
	}
	return nil
}

func (c content) text() string {
	var texts []string
	for _, p := range c {
		if p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}
