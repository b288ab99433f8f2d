package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/worktree"
)

// run is what a file says about one agent, not yet decoded.
type run struct {
	json     value
	key      string // the file's name or the object's key; empty in an array
	place    string // for doctor
	file     string // empty for an entry of the single file
	modified time.Time
}

func (p *observer) source() agent.Source { return agent.Source{Name: p.Name(), Priority: *p.Priority} }

// pathOf gives an entry of the single file a path below that file, so that a bad one affects no other.
func (p *observer) pathOf(r run) string {
	return cmp.Or(r.file, filepath.Join(p.Root, string(agent.NewID(p.Tool, r.key))))
}

func (p *observer) refuse(r run, fault error) agent.Observation {
	if len(r.key) > agent.MaxNativeID {
		r.key = ""
	}
	return agent.Observation{Tool: p.Tool, Source: p.source(), NativeID: cmp.Or(r.key, r.place), Path: p.pathOf(r), Fault: fmt.Errorf("%s: %w", r.place, fault)}
}

func (p *observer) observation(r run, now time.Time) agent.Observation {
	members, ok := r.json.object()
	if !ok {
		return p.refuse(r, errors.New("not a JSON object"))
	}
	f := &fields{object: members}
	o := agent.Observation{Tool: p.Tool, Source: p.source()}
	if p.Fields.ID != "" {
		r.key = cmp.Or(read(f, "id", p.Fields.ID, r.key == "", parseID), r.key)
	} else if r.key == "" {
		f.faults = append(f.faults, "it has no id; set provider.fields.id")
	}
	o.NativeID, o.Path = r.key, p.pathOf(r)
	if len(r.key) > agent.MaxNativeID {
		f.faults = append(f.faults, fmt.Sprintf("its key is over the limit of %d bytes", agent.MaxNativeID))
	}
	o.Dir = read(f, "work_dir", p.Fields.WorkDir, required, p.parseDir)
	o.State = p.readState(f)
	o.StartedAt = read(f, "started_at", p.Fields.StartedAt, required, p.parseTime)
	if p.Liveness.Kind == config.ByPID {
		o.Process = agent.Process{PID: read(f, "pid", p.Fields.PID, required, parsePositive), Seen: o.StartedAt}
	}
	if len(f.faults) > 0 {
		return p.refuse(r, errors.New(strings.Join(f.faults, "; ")))
	}
	updated := read(f, "updated_at", p.Fields.UpdatedAt, optional, func(v value) (time.Time, error) { return p.parsePast(v, now) })
	o.UpdatedAt = cmp.Or(updated, r.modified)
	o.Expires = o.UpdatedAt.Add(p.Liveness.TTL.Duration())
	o.Name = read(f, "name", p.Fields.Name, optional, parseName)
	o.Branch = read(f, "branch", p.Fields.Branch, optional, parseBranch)
	o.PR = read(f, "pr", p.Fields.PR, optional, parsePR)
	o.Tasks = read(f, "tasks", p.Fields.Tasks, optional, parseTasks)
	if len(f.notes) > 0 {
		o.Note = r.place + ": " + strings.Join(f.notes, "; ")
	}
	return o
}

// fields gathers what is wrong with a run: faults refuse it, and notes cost only their field.
type fields struct {
	object
	faults, notes []string
}

const (
	required = true
	optional = false
)

// read parses one field, and returns the zero value if it is absent or bad.
func read[T any](f *fields, name, path string, needed bool, parse func(value) (T, error)) (parsed T) {
	v, _ := f.find(path)
	if !needed && (path == "" || len(v) == 0 || string(v) == `""`) {
		return parsed
	}
	result, err := parse(v)
	if err == nil {
		return result
	}
	problem := fmt.Sprintf("%s (%s) is %s", name, path, v.describe())
	if len(v) > 0 {
		problem += ", " + err.Error()
	}
	if needed {
		f.faults = append(f.faults, problem)
	} else {
		f.notes = append(f.notes, problem)
	}
	return parsed
}

func (p *observer) readState(f *fields) agent.State {
	return read(f, "run_state", p.Fields.RunState, required, func(v value) (agent.State, error) {
		word, ok := v.text()
		if !ok {
			return "", errors.New("not a word")
		}
		if states := p.RunState.Meanings(word); len(states) > 0 {
			return states[0], nil
		}
		f.notes = append(f.notes, fmt.Sprintf("run_state (%s) is %s, which [provider.run_state] does not list", p.Fields.RunState, v.describe()))
		return agent.Unknown, nil
	})
}

func parseName(v value) (string, error) {
	name, ok := v.text()
	if !ok {
		return "", errors.New("not text")
	}
	return name, nil
}

func parseID(v value) (string, error) {
	if id, _ := v.text(); id != "" && len(id) <= agent.MaxNativeID {
		return id, nil
	}
	return "", fmt.Errorf("not an id of 1 to %d bytes", agent.MaxNativeID)
}

func (p *observer) parseDir(v value) (string, error) {
	const maxPath = 4096
	dir, _ := v.text()
	if strings.HasPrefix(dir, "~") {
		dir = p.env.Expand(dir)
	}
	if !filepath.IsAbs(dir) || len(dir) > maxPath || strings.ContainsRune(dir, 0) {
		return "", fmt.Errorf("not an absolute path of at most %d bytes", maxPath)
	}
	return filepath.Clean(dir), nil
}

func parseBranch(v value) (string, error) {
	branch, _ := v.text()
	branch = strings.TrimSpace(branch)
	if v[0] == 't' || v[0] == 'f' || len(branch) > agent.MaxNativeID || !worktree.ValidBranch(branch) {
		return "", errors.New("not a branch name")
	}
	return branch, nil
}

func parsePositive(v value) (int, error) {
	if number, ok := v.number(); ok && number >= 1 && number <= math.MaxInt32 && number == math.Trunc(number) {
		return int(number), nil
	}
	return 0, fmt.Errorf("not a whole number from 1 to %d", math.MaxInt32)
}

// parsePR takes 0 for "none", as a program with no null writes it.
func parsePR(v value) (int, error) {
	if string(v) == "0" {
		return 0, nil
	}
	return parsePositive(v)
}

func parseTasks(v value) (tasks agent.Tasks, err error) {
	var list []struct{ Status string }
	if json.Unmarshal(v, &list) == nil {
		for _, task := range list {
			tasks.Count(task.Status)
		}
		return tasks, nil
	}
	text, _ := v.text()
	if members, ok := v.object(); ok {
		done, _ := members["done"].text()
		total, _ := members["total"].text()
		text = done + "/" + total
	}
	return agent.ParseTasks(text)
}

// endOfTime is the start of the year 10000, in milliseconds: RFC 3339, and so our JSON, stops there.
const endOfTime = 253402300800_000

func (p *observer) parseTime(v value) (time.Time, error) {
	milliseconds, ok := v.number()
	switch p.Time.Format {
	case config.UnixS:
		milliseconds *= 1000
	case config.RFC3339:
		// The RFC allows a space and small letters; Go's parser does not.
		text, _ := v.text()
		text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
		parsed, err := time.Parse(time.RFC3339, text)
		if err != nil { // strftime's %z has no colon
			parsed, err = time.Parse("2006-01-02T15:04:05Z0700", text)
		}
		if err != nil {
			return time.Time{}, errors.New("not an rfc3339 time with its zone, such as 2026-01-02T03:04:05Z")
		}
		milliseconds, ok = float64(parsed.UnixMilli()), true
	}
	milliseconds = math.Round(milliseconds)
	switch {
	case !ok:
		return time.Time{}, fmt.Errorf("not a number, as %s needs", p.Time.Format)
	case milliseconds < 0 || milliseconds >= endOfTime:
		return time.Time{}, fmt.Errorf("which as %s is not in the years 1970 to 9999; check provider.time.format", p.Time.Format)
	}
	return time.UnixMilli(int64(milliseconds)), nil
}

// parsePast refuses a time that would keep a dead run listed, such as local time marked as UTC.
func (p *observer) parsePast(v value, now time.Time) (time.Time, error) {
	const skew = 5 * time.Minute
	parsed, err := p.parseTime(v)
	if err == nil && parsed.After(now.Add(skew)) {
		return time.Time{}, errors.New("which is in the future")
	}
	return parsed, err
}
