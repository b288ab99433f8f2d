package grok

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"reconciler/observers/screens"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/tail"
)

// Screen implements screens.Evidence.
type Screen struct {
	logs fileio.Recent[tail.Cache[time.Time]]
}

// Asks finds an interface that has started and has never had a session. Grok opens one as soon as
// it has a login and trust.
func (o *Screen) Asks(s screens.Start) bool {
	if s.OpenFile("events.jsonl") != "" || slices.Contains(s.Args, "dashboard") {
		return false
	}
	own := fmt.Appendf(nil, `"pid":%d,`, s.View.Processes.OwnPID(s.PID))
	// All of Grok's processes share this log, so each has its own cache.
	shownAt, _, err := o.logs.At(string(own)).Read(s.OpenFile("unified.jsonl"), func(log *tail.Log) time.Time {
		for text := range log.Backward() {
			var line struct {
				Time    lenient.Time `json:"ts"`
				Message string       `json:"msg"`
				Session string       `json:"sid"`
			}
			switch {
			case !bytes.Contains(text, own) || !lenient.Decode(text, &line):
			case line.Session != "":
				return time.Time{}
			case line.Message == "pager started":
				return line.Time.Time
			}
		}
		return time.Time{}
	})
	return err == nil && s.Settled(shownAt)
}
