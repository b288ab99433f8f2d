// Package conversation reads what an agent asked and said from its transcript. Each tool's package has
// a [Reader] for its own format.
//
// This package handles prose. It returns that to its caller, and writes it nowhere.
package conversation

import (
	"cmp"
	"iter"
	"path/filepath"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

// Reach is how far from its end a transcript is read.
const Reach = 8 << 20

// Reader reads one tool's transcripts.
type Reader struct {
	// LastTurn reads the end of a conversation. Its requests are the tool calls that have no result yet,
	// so they count only while the agent is known to wait. They have no id.
	LastTurn func(a agent.Agent, path string) Turn
	// Lag is how long after a change of state the transcript may still lack its lines.
	Lag time.Duration
	// Queued reports whether a prompt has joined the queue since a time. Most tools need none.
	Queued func(path string, since time.Time) bool
}

// Find returns the path of an agent's transcript, or "": the file that the catalogue's pattern gives for
// its session, or else the one that its source named.
func Find(cfg *config.Config, a agent.Agent) string {
	tool := catalogue.Lookup(a.Tool)
	if tool == nil || a.PartOfTurn {
		return ""
	}
	pattern, session := cmp.Or(tool.Control.LogPath, tool.Log.File), a.SessionID()
	if pattern == "" || session == "" || strings.Contains(session, "/") {
		return a.Transcript
	}
	pattern = strings.ReplaceAll(pattern, "{session}", quoteGlob(session))
	dirs, _ := cfg.SessionDirs(tool, a.Dir)
	for _, dir := range dirs {
		// A folder that the user chose may have no folder for each project.
		for _, within := range []string{pattern, strings.TrimPrefix(pattern, "*/")} {
			if found, _ := filepath.Glob(filepath.Join(quoteGlob(dir), within)); len(found) > 0 {
				return found[0]
			}
		}
	}
	return a.Transcript
}

func quoteGlob(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(text)
}

// Backward decodes a transcript's lines, the newest first, and skips those that are not JSON objects.
func Backward[Entry any](path string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for line := range tail.WholeLines(path, Reach) {
			var entry Entry
			if lenient.Decode(line, &entry) && !yield(entry) {
				return
			}
		}
	}
}
