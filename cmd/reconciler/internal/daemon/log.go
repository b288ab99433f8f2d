package daemon

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// NewLog returns a log that tells a warning once an hour, however often it is given.
func NewLog(out io.Writer, level, format string) (*slog.Logger, error) {
	var least slog.Level
	if err := least.UnmarshalText([]byte(level)); err != nil {
		return nil, fmt.Errorf("--log-level: %q is not one of debug, info, warn, error", level)
	}
	var handler slog.Handler
	switch options := (&slog.HandlerOptions{Level: least}); format {
	case "text":
		handler = slog.NewTextHandler(out, options)
	case "json":
		handler = slog.NewJSONHandler(out, options)
	default:
		return nil, fmt.Errorf("--log-format: %q is neither text nor json", format)
	}
	return slog.New(collapsing{handler, &warnings{told: map[string]*warning{}}}), nil
}

const (
	repeatAfter = time.Hour
	maxWarnings = 256
)

type collapsing struct {
	slog.Handler
	*warnings
}

type warnings struct {
	mu   sync.Mutex
	told map[string]*warning
}

type warning struct {
	at      time.Time
	repeats int
}

func (c collapsing) WithAttrs(attrs []slog.Attr) slog.Handler {
	return collapsing{c.Handler.WithAttrs(attrs), c.warnings}
}

func (c collapsing) WithGroup(name string) slog.Handler {
	return collapsing{c.Handler.WithGroup(name), c.warnings}
}

func (c collapsing) Handle(ctx context.Context, record slog.Record) error {
	if record.Level != slog.LevelWarn {
		return c.Handler.Handle(ctx, record)
	}
	repeats, due := c.count(record)
	if !due {
		return nil
	}
	if repeats > 0 {
		record = record.Clone()
		record.Add("repeats", repeats)
	}
	return c.Handler.Handle(ctx, record)
}

func (w *warnings) count(record slog.Record) (repeats int, due bool) {
	var key strings.Builder
	key.WriteString(record.Message)
	for attr := range record.Attrs {
		key.WriteString(" " + attr.String())
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if last := w.told[key.String()]; last != nil {
		if record.Time.Sub(last.at) < repeatAfter {
			last.repeats++
			return 0, false
		}
		repeats = last.repeats
	}
	if len(w.told) == maxWarnings {
		clear(w.told)
	}
	w.told[key.String()] = &warning{at: record.Time}
	return repeats, true
}

// wellFor is how long a source must work to count as recovered, so one that flaps is told once.
const wellFor = 30 * time.Second

// Changes logs what each pass has changed, and so nothing for a quiet one.
type Changes struct {
	Log      *slog.Logger
	failedAt map[string]time.Time
}

// Follow takes a pass.
func (c *Changes) Follow(update reconcile.Update) {
	for _, t := range update.Transitions {
		c.Log.Info("transition", given(
			"id", string(t.ID), "tool", t.Tool, "from", string(t.From), "to", string(t.To), "waiting_for", string(t.WaitingFor),
			"last_turn", string(t.LastTurn), "repo", t.Worktree.Repo, "branch", t.Worktree.Branch)...)
	}
	for _, a := range update.Actions {
		if a.Error != "" {
			c.Log.Warn("not repaired", given("tool", a.Tool, "path", a.Path, "error", a.Error)...)
		} else {
			c.Log.Info("repaired", given("tool", a.Tool, "path", a.Path, "action", a.Action)...)
		}
	}
	if c.failedAt == nil {
		c.failedAt = map[string]time.Time{}
	}
	for _, failure := range update.Errors {
		c.Log.Warn("source failed", "source", failure.Source, "error", failure.Error)
		c.failedAt[failure.Source] = update.ObservedAt
	}
	for source, at := range c.failedAt {
		if update.ObservedAt.Sub(at) > wellFor {
			c.Log.Info("source recovered", "source", source)
			delete(c.failedAt, source)
		}
	}
	c.Log.Debug("pass", "agents", len(update.Agents), "waiting", Waiting(update.Agents), "took", update.Took)
}

// Waiting counts the agents that need a person.
func Waiting(agents []agent.Agent) (n int) {
	for i := range agents {
		if agents[i].NeedsPerson() {
			n++
		}
	}
	return n
}

// given leaves out the keys that have no value.
func given(pairs ...string) []any {
	var attrs []any
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			attrs = append(attrs, slog.String(pairs[i], pairs[i+1]))
		}
	}
	return attrs
}

const maxLogFile = 1 << 20

// TrimLog bounds the file at path if it is our own log, as under launchd, which never rotates one.
// The newest part moves to path.1.
func TrimLog(log *os.File, path string) error {
	ours, _ := log.Stat()
	if named, _ := os.Stat(path); !os.SameFile(ours, named) || ours.Size() < maxLogFile {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	tail, err := io.ReadAll(io.NewSectionReader(file, ours.Size()-maxLogFile, maxLogFile))
	if err != nil {
		return err
	}
	if err := log.Truncate(0); err != nil {
		return err
	}
	if _, err := log.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return os.WriteFile(path+".1", tail, 0o600)
}
