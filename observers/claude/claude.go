// Package claude reads the files in which Claude Code keeps its own live state. Their format is
// undocumented. They also hold prompts and replies, for which the structs here have no field.
package claude

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/regular"
)

const tool = "claude"

const (
	tornTries = 3
	tornPause = 5 * time.Millisecond
	// tornFor is how recent a write must be to explain a file that does not parse.
	tornFor = 2 * time.Second
)

// readJSON reads again when a fresh file does not parse: Claude rewrites its files in place, so a
// read can be torn. A field of an unexpected type costs only itself, and comes back as a note.
func readJSON(ctx context.Context, path string, into any) (modified time.Time, note string, err error) {
	for try := 1; ; try++ {
		var data []byte
		if data, modified, err = regular.ReadInfo(path, regular.Small); err != nil {
			return modified, "", err
		}
		if err = json.Unmarshal(regular.TrimBOM(data), into); err == nil {
			return modified, "", nil
		}
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return modified, fmt.Sprintf("%s: %s has a type that was not understood", path, wrong.Field), nil
		}
		if try == tornTries || time.Since(modified).Abs() > tornFor || ctx.Err() != nil {
			return modified, "", fmt.Errorf("%s: not the JSON object that Claude writes: %w", path, err)
		}
		time.Sleep(tornPause * time.Duration(try))
	}
}

func refused(source agent.Source, path string, err error) agent.Observation {
	return agent.Observation{Tool: tool, Source: source, NativeID: path, Fault: err.Error()}
}
