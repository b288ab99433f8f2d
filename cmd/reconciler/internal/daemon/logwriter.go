package daemon

import (
	"bytes"
	"io"
	"sync/atomic"
	"time"

	"reconciler/reconcile/wake"
)

// maxQueuedLines limits the log lines that wait for a reader. Later ones are dropped, and counted.
const maxQueuedLines = 1024

// LogWriter writes on its own goroutine, so that a full pipe or a paused terminal blocks nobody.
type LogWriter struct {
	lines            chan []byte
	written          chan struct{}
	pending, dropped atomic.Int64
}

// NewLogWriter returns a writer that passes lines on to out.
func NewLogWriter(out io.Writer) *LogWriter {
	w := &LogWriter{lines: make(chan []byte, maxQueuedLines), written: make(chan struct{}, 1)}
	go func() {
		for line := range w.lines {
			_, _ = out.Write(line) // there is nowhere to report a failure
			w.pending.Add(-1)
			wake.Offer(w.written)
		}
	}()
	return w
}

// Write queues one line, or drops it if the queue is full.
func (w *LogWriter) Write(line []byte) (int, error) {
	w.pending.Add(1)
	select {
	case w.lines <- bytes.Clone(line):
	default:
		w.pending.Add(-1)
		w.dropped.Add(1)
	}
	return len(line), nil
}

// Flush waits until the queued lines are written, but no longer than the timeout. If they are, it
// returns how many lines were dropped since the last such call.
func (w *LogWriter) Flush(timeout time.Duration) (dropped int64) {
	for deadline := time.Now().Add(timeout); w.pending.Load() > 0; {
		select {
		case <-w.written:
		case <-time.After(time.Until(deadline)):
			return 0
		}
	}
	return w.dropped.Swap(0)
}
