package codebuff

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"reconciler/observers/logs"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/tail"
)

// latestChats is how many chats of each project are searched for a turn that was cut short.
const latestChats = 3

type loggedTurn struct {
	logs.Reading
	tool string
}

func chatOf(log string) string { return filepath.Base(filepath.Dir(log)) }

// killed reports the turns that are open in the log of a process that has gone.
func (f *finder) killed(l *logs.Observer, view *reconcile.View, found []agent.Observation) (observations []agent.Observation) {
	var paths []string
	for _, root := range l.Roots(f.tool) {
		projects, _ := fileio.Names(filepath.Join(root, "projects")) // it tells of no live agent here
		for _, project := range projects {
			chats := logs.Recent(filepath.Join(root, "projects", project, "chats"), "log.jsonl")
			paths = append(paths, chats[max(0, len(chats)-latestChats):]...)
		}
	}
	for _, path := range logs.Candidates(paths, false, view.Now.Add(-agent.EndedKept)) {
		if slices.ContainsFunc(found, func(o agent.Observation) bool { return o.SessionID == chatOf(path) }) {
			continue // a live process writes it
		}
		turn, _, _ := f.turns.Read(path, readTurn)
		if turn.tool != f.tool || !turn.InTurn() {
			continue
		}
		claim := agent.Process{PID: turn.PID, Seen: turn.Last}
		if _, gone := view.Processes.Verify(claim); gone == nil {
			continue
		}
		// The chat has its folder only once a step has been saved.
		dir, _ := f.folders.Load(filepath.Join(filepath.Dir(path), "run-state.json"), fileio.Large, projectRoot)
		observations = append(observations, turn.Complete(agent.Observation{Tool: f.tool, NativeID: chatOf(path), Process: claim, Details: agent.Details{Dir: dir}}))
	}
	return observations
}

// readTurn tells the two products apart by the kind of agent that they run.
func readTurn(log *tail.Log) loggedTurn {
	turn := loggedTurn{ReadState(log), "codebuff"}
	if turn.InTurn() && regexp.MustCompile(`"costMode":"free"|"msg":"(Start|End) agent [\w-]*-free`).Match(log.End()) {
		turn.tool = "freebuff"
	}
	return turn
}

func projectRoot(data []byte, _ time.Time) (string, error) {
	var run struct {
		SessionState struct{ FileContext struct{ ProjectRoot string } }
	}
	err := json.Unmarshal(data, &run)
	return run.SessionState.FileContext.ProjectRoot, err
}
