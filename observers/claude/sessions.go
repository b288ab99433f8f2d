package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// Sessions observes ROOT/sessions/PID.json, which every session writes, with or without hooks.
type Sessions struct {
	Roots func() ([]string, []error)

	files  fileio.Cache[*file[session]]
	setups fileio.Cache[*setup]
}

// Name implements reconcile.Observer.
func (*Sessions) Name() string { return sessionSource.Name }

// Observe implements reconcile.Observer.
func (s *Sessions) Observe(ctx context.Context, view *reconcile.View) ([]agent.Observation, error) {
	var observations []agent.Observation
	parked, hasFile := map[string]string{}, map[int]bool{}
	roots, errs := s.Roots()
	readRoots := func(roots []string) {
		for _, root := range roots {
			dir := filepath.Join(root, "sessions")
			view.Watch(dir)
			names, err := fileio.Names(dir)
			errs, observations = append(errs, err), slices.Grow(observations, len(names))
			for _, name := range names {
				o, parkedJob, ok := s.observe(ctx, view, dir, name)
				if !ok {
					continue
				}
				if live, err := view.Processes.Verify(o.Process); err == nil {
					hasFile[live.PID], parked[parkedJob] = true, o.Terminal.Tmux
				}
				observations = append(observations, o)
			}
		}
	}
	readRoots(roots)
	withoutFile, _ := scan.OfExcept(view.Processes, hasFile, tool) // the process scan reports a failure
	readRoots(scan.OtherRoots(view.Processes, withoutFile, roots))
	for _, match := range withoutFile {
		if !hasFile[match.PID] {
			observations = append(observations, s.atStartScreen(view, match, observations)...)
		}
	}
	delete(parked, "")
	// A session that was moved into a job leaves its terminal behind, showing that job.
	for i := range observations {
		o := &observations[i]
		o.Terminal.Tmux = cmp.Or(o.Terminal.Tmux, parked[o.NativeID])
	}
	return observations, errors.Join(errs...)
}

// observe reads one entry of the sessions folder. It returns false if that is no session file.
func (s *Sessions) observe(ctx context.Context, view *reconcile.View, dir, name string) (o agent.Observation, parkedJob string, ok bool) {
	// The PID.HASH.key files beside them hold tokens, and are never opened.
	if pid, ok := strings.CutSuffix(name, ".json"); !ok || pid == "" || strings.Trim(pid, "0123456789") != "" {
		return o, "", false
	}
	path := dir + "/" + name
	file, err := s.read(ctx, path)
	if err != nil {
		return faulty(sessionSource, path, err), "", !errors.Is(err, fs.ErrNotExist)
	}
	o = file.content.observation(view.Processes.BootTime(), file.note)
	o.Path = path
	if strings.HasPrefix(file.content.Entrypoint, "sdk-") {
		live, _ := view.Processes.Verify(o.Process)
		o.Parent = scan.HookSession(view.Processes, live)
	}
	return o, file.content.ParkedJobID, true
}

// session is a session file. Its times are in milliseconds since the epoch.
type session struct {
	PID             int    `json:"pid"`
	ProcStart       string `json:"procStart"`
	PIDDomain       string `json:"pidDomain"`
	SessionID       string `json:"sessionId"`
	JobID           string `json:"jobId"`
	ParkedJobID     string `json:"parkedJobId"`
	Spare           bool   `json:"spare"`
	Version         string `json:"version"`
	Entrypoint      string `json:"entrypoint"`
	Cwd             string `json:"cwd"`
	Name            string `json:"name"`
	NameSource      string `json:"nameSource"`
	Tmux            string `json:"tmux"`
	Socket          string `json:"messagingSocketPath"`
	Status          string `json:"status"`
	WaitingFor      string `json:"waitingFor"`
	StartedAt       millis `json:"startedAt"`
	UpdatedAt       millis `json:"updatedAt"`
	StatusUpdatedAt millis `json:"statusUpdatedAt"`
	PromptedAt      millis `json:"promptedAt"`
	SessionSince    millis `json:"sessionSince"`
}

type millis float64

func (m millis) time() time.Time {
	const year9999 = 2.5e14 // later times cannot be written as JSON
	if m <= 0 || m > year9999 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m))
}

func (s *Sessions) read(ctx context.Context, path string) (*file[session], error) {
	file, err := readJSON(ctx, &s.files, path)
	if err == nil && file.content.PID <= 0 {
		err = fmt.Errorf("%s: it has no pid", path)
	}
	return file, err
}

func (s *session) observation(boot time.Time, note string) agent.Observation {
	o := agent.Observation{
		Tool: tool, Source: sessionSource, NativeID: s.JobID, SessionID: s.SessionID,
		Process: s.process(boot), Details: agent.Details{Dir: s.Cwd, StartedAt: s.StartedAt.time()}, Note: note,
		Since: s.StatusUpdatedAt.time(), UpdatedAt: max(s.UpdatedAt, s.StartedAt).time(),
		Turn: agent.Turn{
			// Not statusUpdatedAt: /model and /compact move that without a turn.
			NotBefore:       max(s.PromptedAt, s.StartedAt, s.SessionSince).time(),
			Finished:        s.PromptedAt > 0 && s.StatusUpdatedAt > s.PromptedAt,
			SilentInterrupt: !hasInterruptHook(s.Version),
		},
	}
	o.Name, o.Driven = s.chosenName(), strings.HasPrefix(s.Entrypoint, "sdk-") || s.Entrypoint == "claude-vscode" || s.Entrypoint == "claude-desktop"
	if s.JobID != "" {
		o.Role = agent.Background
	}
	if i := strings.LastIndex(s.Tmux, ".%"); i >= 0 { // session:@window.%pane
		o.Terminal.Tmux = s.Tmux[i+1:]
	}
	switch s.Status {
	case "busy":
		o.State = agent.Working
	case "idle", "shell": // "shell" is idle with a background command alive
		o.State = agent.Idle
	case "waiting":
		o.State, o.WaitingFor = agent.NeedsInput, waitingFor(s.WaitingFor)
	case "": // the first write, and all of an older version's
	default:
		o.Note = fmt.Sprintf("the status %.40q was not understood", s.Status)
	}
	switch {
	case s.Spare:
		o.NoAgent = "it is a spare process that waits for a job"
	case s.ParkedJobID != "":
		o.NoAgent = "its session has moved into a background job"
	}
	return o
}

func waitingFor(text string) agent.WaitingFor {
	switch text {
	case "permission prompt", "sandbox request", "worker request":
		return agent.Permission
	case "input needed", "goal proposal":
		return agent.Question
	case "dialog open":
		return agent.Dialog
	}
	return ""
}

func hasInterruptHook(version string) bool {
	for _, event := range catalogue.Lookup(tool).Hooks.Events {
		if event.Means == catalogue.TurnInterrupted {
			return event.In(version)
		}
	}
	return false
}

// process reads the file's claim. On Linux procStart is in ticks since boot, and pidDomain is
// linux:MACHINE:pid:[INODE]. On macOS procStart has whole seconds, so startedAt serves as well.
func (s *session) process(boot time.Time) agent.Process {
	claim := agent.Process{PID: s.PID, Namespace: s.PIDDomain, Seen: s.StartedAt.time()}
	if domain, ok := strings.CutPrefix(s.PIDDomain, "linux:"); ok {
		claim.Machine, claim.Namespace, _ = strings.Cut(domain, ":")
	}
	claim.Start, _ = strconv.ParseUint(s.ProcStart, 10, 64)
	// The file has no boot id, so only the wall clock can show that it is from before a reboot. But
	// a clock that stepped forward, as in a resumed VM, looks the same. The session's socket tells
	// the two apart: it lies in a folder that a reboot empties.
	if claim.Start != 0 && claim.Seen.Before(boot) && s.Socket != "" {
		if info, err := os.Lstat(s.Socket); err == nil && info.Mode().Type() == fs.ModeSocket {
			claim.Seen = time.Time{}
		}
	}
	return claim
}

// chosenName returns the name from --name or /rename. Any other is generated, and may be prose.
func (s *session) chosenName() string {
	if s.NameSource != "user" || isBranchName(s.Name) {
		return ""
	}
	return s.Name
}

// isBranchName knows "FIRST PROMPT (Branch 2)" from a bare /branch, which Claude Code marks as the user's.
func isBranchName(name string) bool {
	return strings.HasSuffix(strings.TrimRight(name, "0123456789 )"), "(Branch")
}
