// Package claude reads the files in which Claude Code keeps its own live state. Their format is
// undocumented. They also hold prompts and replies, for which the structs here have no field.
//
// What the files cannot tell:
//   - A turn that ends behind a dialog such as /btw is shown as ended only with hooks. After a slow
//     Stop hook of the user's, it reads as a dialog instead.
//   - A resumed session has no last turn until one ends.
//   - Two sandboxes that share a home can give two sessions one pid. One then has only its hooks' state.
package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/lenient"
)

const tool = "claude"

var (
	sessionSource = agent.Source{Name: "claude-session", Priority: agent.LivePriority, PerProcess: true}
	jobSource     = agent.Source{Name: "claude-job", Priority: 250}
)

const (
	tornTries = 3
	tornPause = 5 * time.Millisecond
	// tornFor is how recent a write must be to explain a file that does not parse.
	tornFor = 2 * time.Second
)

// file is one of Claude's files, decoded.
type file[T any] struct {
	content  T
	modified time.Time
	note     string // about a field of an unexpected type, which is ignored
}

// readJSON reads again when a fresh file does not parse: Claude rewrites its files in place, so a
// read can be torn.
func readJSON[T any](ctx context.Context, cache *fileio.Cache[*file[T]], path string) (*file[T], error) {
	for try := 1; ; try++ {
		torn := false
		decoded, err := cache.Load(path, fileio.Small, func(data []byte, modified time.Time) (*file[T], error) {
			f := &file[T]{modified: modified}
			skipped, err := lenient.Skipped(json.Unmarshal(fileio.TrimBOM(data), &f.content))
			if skipped != "" {
				f.note = fmt.Sprintf("%s: %s has a type that was not understood", path, skipped)
			} else if err != nil {
				torn = time.Since(modified).Abs() < tornFor
				return nil, fileio.MarkPartial(fmt.Errorf("%s: not the JSON object that Claude writes: %w", path, err), data, modified)
			}
			return f, nil
		})
		if !torn || try == tornTries || ctx.Err() != nil {
			return decoded, err
		}
		time.Sleep(tornPause * time.Duration(try))
	}
}

func faulty(source agent.Source, path string, err error) agent.Observation {
	return agent.Observation{Tool: tool, Source: source, NativeID: path, Path: path, Fault: err}
}
