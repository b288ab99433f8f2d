package claude

import (
	"path/filepath"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/lenient"
)

// readTasks reads a call of TodoWrite, which Claude Code uses where its task files are turned off.
func readTasks(data []byte) (tasks agent.Tasks, found bool) {
	var line struct {
		IsSidechain bool
		Message     struct {
			Content []struct {
				Type, Name string
				Input      struct{ Todos usage.TaskList }
			}
		}
	}
	if !usage.Mentions(data, `"TodoWrite"`) || !lenient.Decode(data, &line) || line.IsSidechain {
		return tasks, false
	}
	for _, block := range line.Message.Content {
		if block.Type == "tool_use" && block.Name == "TodoWrite" {
			tasks, found = block.Input.Todos.Progress(), true
		}
	}
	return tasks, found
}

// taskFiles lists the files of a session's tasks. Its transcript is ROOT/projects/DIR/ID.jsonl.
func taskFiles(transcript, id string) (paths []string) {
	dir := filepath.Join(transcript, "../../../tasks", id)
	names, _ := fileio.Names(dir)
	for _, name := range names {
		if strings.HasSuffix(name, ".json") && name[0] != '.' {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
