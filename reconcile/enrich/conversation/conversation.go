// Package conversation reads what an agent was asked, said and ran from its transcript. Each tool's package has
// a [Reader] for its own format, which yields records from the end. So the cost of a last turn does not grow with
// the conversation.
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

// Reach is how far from its end a transcript is read for what an agent does now.
const Reach = 8 << 20

// Reader reads one tool's transcripts. Only Records is required.
type Reader struct {
	// Records yields a session's records, the newest first, on the branch that the tool would resume.
	Records func(src *Source, s Session) iter.Seq[Record]
	// Sessions adds the sessions in one of the places that the catalogue names.
	Sessions func(l *Lister, place string)
	// About reads what the start of a session says of it.
	About func(src *Source, s Session) About
	// CompleteTurn adds to a last turn what only this tool has, such as a title.
	CompleteTurn func(src *Source, a agent.Agent, path string, t *Turn)
	// IsTranscript is set where the log that gives an agent's state is another file.
	IsTranscript func(path string) bool

	// These name the tool's own tools that write a file, start a subagent, or wait and so are called again and again.
	EditTools, SubagentTools, PollTools []string

	// Parts lists a session's files, where it continues another's.
	Parts func(src *Source, s Session) []string
	// Rows is set where one database holds every session. It gives the JSON of each row of one, for as long as each holds.
	Rows func(src *Source, s Session, each func(data []byte) bool)
	// SplitsText means that a reply can be stored in pieces, so that a session's bytes may not have its words.
	SplitsText bool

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
