package usage

import (
	"encoding/json"
	"path/filepath"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// A TaskList is an agent's list without its text.
type TaskList []struct{ Status string }

// Progress counts the list.
func (l TaskList) Progress() (tasks agent.Tasks) {
	for _, task := range l {
		tasks.Count(task.Status)
	}
	return tasks
}

// tasksInFiles reads the list of a tool that keeps it apart from the transcript. A file that is
// being rewritten counts again at the next update.
func (s *Session) tasksInFiles() (tasks agent.Tasks) {
	if s.format.TaskFiles == nil || !filepath.IsLocal(s.id) {
		return tasks
	}
	for _, path := range s.format.TaskFiles(s.path, s.id) {
		progress, _ := s.taskFiles.Load(path, fileio.Small, parseTaskFile)
		tasks.Done, tasks.Total = tasks.Done+progress.Done, tasks.Total+progress.Total
	}
	return tasks
}

// parseTaskFile reads a file that holds one task, or a list of them.
func parseTaskFile(data []byte, _ time.Time) (agent.Tasks, error) {
	var file struct {
		Status string
		Todos  TaskList
	}
	err := json.Unmarshal(data, &file)
	tasks := file.Todos.Progress()
	if file.Status != "" {
		tasks.Count(file.Status)
	}
	return tasks, err
}
