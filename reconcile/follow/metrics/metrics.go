// Package metrics keeps a Prometheus text file for node_exporter's textfile collector.
package metrics

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// refresh is how often the file is written when only its timings have changed.
const refresh = 30 * time.Second

// Textfile is the metrics of one daemon, and the file that shows them.
type Textfile struct {
	log  *slog.Logger
	path string // empty while metrics are off

	errors, repairs, failedRepairs map[string]int
	lastSuccess                    time.Time
	took                           time.Duration

	shown     string // the gauges and repairs in the file
	writtenAt time.Time
}

// New returns a Textfile that writes nothing until it is configured.
func New(log *slog.Logger) *Textfile {
	return &Textfile{log: log, errors: map[string]int{}, repairs: map[string]int{}, failedRepairs: map[string]int{}}
}

// Configure applies [metrics]. The counters carry over to a new path.
func (t *Textfile) Configure(cfg *config.Config) {
	if cfg.Metrics.Textfile != t.path {
		t.Close(false)
		t.path, t.shown = cfg.Metrics.Textfile, ""
		t.resume()
	}
}

// resume reads the counters that an earlier daemon left in the file, as it does in an upgrade.
func (t *Textfile) resume() {
	counters := map[string]map[string]int{"source_errors_total": t.errors, "repairs_total": t.repairs, "repair_errors_total": t.failedRepairs}
	text, _ := fileio.Read(t.path, fileio.Small) // without a file they start at zero
	for line := range strings.Lines(string(text)) {
		line = strings.TrimPrefix(strings.TrimSpace(line), "reconciler_")
		space := strings.LastIndexByte(line, ' ')
		value, err := strconv.Atoi(line[space+1:])
		if space < 0 || err != nil {
			continue
		}
		name, labels, _ := strings.Cut(strings.TrimSuffix(line[:space], "}"), "{")
		switch {
		case counters[name] != nil:
			counters[name][labels] = max(counters[name][labels], value)
		case name == "last_success_timestamp_seconds" && t.lastSuccess.IsZero():
			t.lastSuccess = time.Unix(int64(value), 0)
		}
	}
}

// Check returns why the file cannot be kept at path. A slip in the config must not cost a file.
func Check(path string) error {
	held, err := fileio.Read(path, fileio.Small)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case len(held) > 0 && !bytes.HasPrefix(held, []byte("# HELP reconciler_")):
		return fmt.Errorf("%s holds something other than our metrics; left unchanged", path)
	}
	if err := unix.Access(filepath.Dir(path), unix.W_OK); err != nil {
		return fmt.Errorf("%s: %w", filepath.Dir(path), err)
	}
	return nil
}

// replace allows for a collector that runs as another user, and must never see half a file.
func replace(path, text string) error {
	if err := Check(path); err != nil {
		return err
	}
	err := renameio.WriteFile(path, []byte(text), 0o644, renameio.WithTempDir(filepath.Dir(path)), renameio.IgnoreUmask())
	// The error names a temporary file, which would keep repeats from collapsing.
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return fmt.Errorf("%s: %w", path, errno)
	}
	return err
}

// Follow counts a pass, and writes the file if that is due.
func (t *Textfile) Follow(update reconcile.Update) {
	if t.path == "" {
		return
	}
	t.count(update.Snapshot)
	state := t.state(update)
	if state == t.shown && time.Since(t.writtenAt) < refresh {
		return
	}
	t.shown, t.writtenAt = state, time.Now()
	t.write(state + t.progress())
}

// Close leaves a file with no agents in it, since nobody counts them now. In a handover it leaves
// every metric, for the next daemon to continue from.
func (t *Textfile) Close(handover bool) {
	switch {
	case t.path == "":
	case handover:
		t.write(t.shown + t.progress())
	default:
		t.write(t.success())
	}
}

func (t *Textfile) write(text string) {
	if err := replace(t.path, text); err != nil {
		t.log.Warn("metrics are not being written", "error", err)
	}
}

func (t *Textfile) count(snapshot reconcile.Snapshot) {
	t.took = snapshot.Took
	for _, failure := range snapshot.Errors {
		t.errors[label("source", failure.Source)]++
	}
	for _, action := range snapshot.Actions {
		if action.Error == "" {
			t.repairs[label("tool", action.Tool)]++
		} else {
			t.failedRepairs[label("tool", action.Tool)]++
		}
	}
	if len(snapshot.Errors) == 0 {
		t.lastSuccess = snapshot.ObservedAt
	}
}

func (t *Textfile) state(update reconcile.Update) string {
	byTool, needing := map[string]map[agent.State]int{}, 0
	for _, a := range update.Settled {
		if byTool[a.Tool] == nil {
			byTool[a.Tool] = map[agent.State]int{}
		}
		byTool[a.Tool][a.State]++
		if a.NeedsPerson() {
			needing++
		}
	}
	agents := map[string]int{}
	for tool, counts := range byTool {
		for _, state := range agent.States() {
			agents[label("tool", tool)+","+label("state", string(state))] = counts[state]
		}
	}
	return family("agents", "gauge", "Agents by tool and settled state.", agents) +
		single("agents_waiting", "Agents that are blocked on a person.", needing) +
		single("sources_failing", "Sources that failed in the latest pass.", len(update.Errors)) + usage(update.Snapshot) +
		family("repairs_total", "counter", "Files of hooks and plugins that were created, updated or removed.", t.repairs)
}

func (t *Textfile) progress() string {
	return family("source_errors_total", "counter", "Passes in which a source failed.", t.errors) +
		family("repair_errors_total", "counter", "Changes to hooks and plugins that could not be made.", t.failedRepairs) +
		single("pass_duration_seconds", "How long the latest pass took.", t.took.Seconds()) + t.success()
}

func (t *Textfile) success() string {
	return single("last_success_timestamp_seconds", "When a pass last read every source, or 0.", max(t.lastSuccess.Unix(), 0))
}

func header(name, kind, help string) string {
	return fmt.Sprintf("# HELP reconciler_%s %s\n# TYPE reconciler_%[1]s %[3]s\n", name, help, kind)
}

func single(name, help string, value any) string {
	return header(name, "gauge", help) + fmt.Sprintf("reconciler_%s %v\n", name, value)
}

func family[N int | int64 | float64](name, kind, help string, byLabels map[string]N) string {
	var out strings.Builder
	out.WriteString(header(name, kind, help))
	for _, labels := range slices.Sorted(maps.Keys(byLabels)) {
		fmt.Fprintf(&out, "reconciler_%s{%s} %v\n", name, labels, byLabels[labels])
	}
	return out.String()
}

// label has only two characters to escape, since Printable leaves no line break.
func label(name, value string) string {
	return name + `="` + strings.ReplaceAll(strings.ReplaceAll(agent.Printable(value), `\`, `\\`), `"`, `\"`) + `"`
}
