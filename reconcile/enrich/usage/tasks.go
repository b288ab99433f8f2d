package usage

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// A taskList is an agent's list without its text.
type taskList []struct{ Status string }

func (l taskList) progress() (tasks agent.Tasks) {
	for _, task := range l {
		tasks.Count(task.Status)
	}
	return tasks
}

// claudeTasks reads a call of TodoWrite, which Claude Code uses where its task files are turned off.
func claudeTasks(data []byte) (tasks agent.Tasks, found bool) {
	var line struct {
		IsSidechain bool
		Message     struct {
			Content []struct {
				Type, Name string
				Input      struct{ Todos taskList }
			}
		}
	}
	if !mentions(data, `"TodoWrite"`) || !unmarshal(data, &line) || line.IsSidechain {
		return tasks, false
	}
	for _, block := range line.Message.Content {
		if block.Type == "tool_use" && block.Name == "TodoWrite" {
			tasks, found = block.Input.Todos.progress(), true
		}
	}
	return tasks, found
}

func codexTasks(data []byte) (agent.Tasks, bool) {
	var line struct {
		Payload struct{ Type, Name, Arguments string }
	}
	var arguments struct{ Plan taskList }
	found := mentions(data, `"update_plan"`) && unmarshal(data, &line) && line.Payload.Type == "function_call" &&
		line.Payload.Name == "update_plan" && unmarshal([]byte(line.Payload.Arguments), &arguments)
	return arguments.Plan.progress(), found
}

func geminiTasks(data []byte) (tasks agent.Tasks, found bool) {
	var line struct {
		ToolCalls []struct {
			Name, Status string
			Args         struct{ Todos taskList }
		}
	}
	if !mentions(data, `"write_todos"`) || !unmarshal(data, &line) {
		return tasks, false
	}
	for _, call := range line.ToolCalls {
		if call.Name == "write_todos" && call.Status == "success" {
			tasks, found = call.Args.Todos.progress(), true
		}
	}
	return tasks, found
}

// tasksInFiles reads the list of a tool that keeps it apart from the transcript. A file that is
// being rewritten counts again at the next update.
func (s *Session) tasksInFiles() (tasks agent.Tasks) {
	if !filepath.IsLocal(s.id) {
		return tasks
	}
	count := func(path string) {
		progress, _ := s.taskFiles.Load(path, fileio.Small, parseTaskFile)
		tasks.Done, tasks.Total = tasks.Done+progress.Done, tasks.Total+progress.Total
	}
	switch s.format.tool {
	case "claude": // ROOT/projects/DIR/ID.jsonl
		dir := filepath.Join(s.path, "../../../tasks", s.id)
		names, _ := fileio.Names(dir)
		for _, name := range names {
			if strings.HasSuffix(name, ".json") && name[0] != '.' {
				count(filepath.Join(dir, name))
			}
		}
	case "qwen": // ROOT/projects/DIR/chats/ID.jsonl
		count(filepath.Join(s.path, "../../../../todos", s.id+".json"))
	}
	return tasks
}

// parseTaskFile reads a file that holds one task, or a list of them.
func parseTaskFile(data []byte, _ time.Time) (agent.Tasks, error) {
	var file struct {
		Status string
		Todos  taskList
	}
	err := json.Unmarshal(data, &file)
	tasks := file.Todos.progress()
	if file.Status != "" {
		tasks.Count(file.Status)
	}
	return tasks, err
}
