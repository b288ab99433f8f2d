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

	"reconciler/reconcile/agent"
)

// NewLog returns a logger that writes a repeated warning only once an hour.
func NewLog(out io.Writer, level, format string) (*slog.Logger, error) {
	var minLevel slog.Level
	if err := minLevel.UnmarshalText([]byte(level)); err != nil {
		return nil, fmt.Errorf("--log-level: %q is not one of debug, info, warn, error", level)
	}
	var handler slog.Handler
	switch options := (&slog.HandlerOptions{Level: minLevel}); format {
	case "text":
		handler = slog.NewTextHandler(out, options)
	case "json":
		handler = slog.NewJSONHandler(agent.JSONWriter{Out: out}, options)
	default:
		return nil, fmt.Errorf("--log-format: %q is neither text nor json", format)
	}
	return slog.New(dedupHandler{handler, &warnings{logged: map[string]*warning{}}}), nil
}

const (
	repeatAfter = time.Hour
	maxWarnings = 256
)

type dedupHandler struct {
	slog.Handler
	*warnings
}

type warnings struct {
	mu     sync.Mutex
	logged map[string]*warning
}

type warning struct {
	at      time.Time
	repeats int
}

func (c dedupHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return dedupHandler{c.Handler.WithAttrs(attrs), c.warnings}
}

func (c dedupHandler) WithGroup(name string) slog.Handler {
	return dedupHandler{c.Handler.WithGroup(name), c.warnings}
}

func (c dedupHandler) Handle(ctx context.Context, record slog.Record) error {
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
	if last := w.logged[key.String()]; last != nil {
		if record.Time.Sub(last.at) < repeatAfter {
			last.repeats++
			return 0, false
		}
		repeats = last.repeats
	}
	if len(w.logged) == maxWarnings {
		clear(w.logged)
	}
	w.logged[key.String()] = &warning{at: record.Time}
	return repeats, true
}

const maxLogFile = 1 << 20

// trimLog bounds the file at path if it is our own log, as under launchd, which never rotates one.
// The newest part moves to path.1.
func trimLog(log *os.File, path string) error {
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
