package codex

import (
	"path/filepath"
	"slices"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/lenient"
)

func readTasks(data []byte) (agent.Tasks, bool) {
	var line struct {
		Payload struct{ Type, Name, Arguments string }
	}
	var arguments struct{ Plan usage.TaskList }
	found := usage.Mentions(data, `"update_plan"`) && lenient.Decode(data, &line) && line.Payload.Type == "function_call" &&
		line.Payload.Name == "update_plan" && lenient.Decode([]byte(line.Payload.Arguments), &arguments)
	return arguments.Plan.Progress(), found
}

// findSubagents finds a thread's subagents. Only their first lines name their parents, but they began
// later than those, and paths of the form sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl sort by time.
func findSubagents(s *usage.Search, transcript, id string) {
	sessions := filepath.Join(transcript, "../../../..")
	if filepath.Base(sessions) != "sessions" {
		return
	}
	family, day := []string{id}, filepath.Dir(transcript)
	s.Enters = func(dir string) bool { return dir >= day || strings.HasPrefix(day, dir) }
	s.Wants = func(path string) bool {
		if path <= transcript {
			return false
		}
		thread := s.FirstScope(path)
		if thread.Parent == "" || !slices.Contains(family, thread.Parent) {
			return false
		}
		family = append(family, thread.Session)
		return true
	}
	s.Folder(sessions, 3)
}
