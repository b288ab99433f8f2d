package usage

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/reconcile/fileio"
	"reconciler/resources/prices"
)

// A Session follows the files of one session and its subagents in memory, without the index. An
// update reads only what has been added. It is for one goroutine.
type Session struct {
	format *format
	path   string

	readers   map[string]*reader
	responses map[int64]Response
	threads   map[string]Scope // Codex: each later rollout's session and parent
}

// A Summary is what a session has used so far.
type Summary struct {
	Totals // with subagents, and without what a fork inherited
	Latest
	Quotas []Quota
}

// Locate returns the transcript of the session with a tool's own id, or "". It lists all of the
// tool's folders, so use a path that a hook or an observer gave if there is one.
func Locate(cfg *config.Config, tool, id string) string {
	if tool == "gemini" { // Its file names have only the start.
		id, _, _ = strings.Cut(id, "-")
	}
	var found string
	s := search{wants: func(path string) bool { return id != "" && strings.Contains(path, id) }, visit: func(f file) {
		if found == "" || len(f.path) < len(found) { // a subagent's path is longer
			found = f.path
		}
	}}
	for _, f := range formats() {
		if f.tool == tool && !f.database {
			s.format(cfg, f)
		}
	}
	return found
}

// NewSession follows the session whose transcript is at path. OpenCode and Kilo have no transcripts.
func NewSession(tool, path string) (*Session, error) {
	for _, f := range formats() {
		if f.tool == tool && !f.database && f.matches(path) {
			return &Session{format: f, path: path, readers: map[string]*reader{}, responses: map[int64]Response{}, threads: map[string]Scope{}}, nil
		}
	}
	return nil, fmt.Errorf("%s is not a transcript of %s that usage can be read from", path, tool)
}

// Update reads what is new. With an error, the summary has what could be read. An update that the
// context ends is continued by the next.
func (s *Session) Update(ctx context.Context, table *prices.Table) (Summary, error) {
	var b buffers
	var errs []error
	files := search{visit: func(f file) { errs = append(errs, s.read(ctx, &b, f)) }}
	files.file(s.format, s.path)
	var summary Summary
	if main := s.readers[s.path]; main != nil {
		s.searchSubagents(&files, main.Scope.Session)
		summary.Latest = main.latest
	}
	for _, problem := range files.problems {
		errs = append(errs, errors.New(problem.Error))
	}
	for _, r := range s.readers {
		for _, q := range r.quotas {
			summary.Quotas = withQuota(summary.Quotas, q)
		}
	}
	for _, r := range s.responses {
		if !r.copied {
			summary.Count(&r, table.Find(r.Model))
		}
	}
	return summary, errors.Join(errs...)
}

func (s *Session) read(ctx context.Context, b *buffers, f file) error {
	r := s.readers[f.path]
	if r == nil {
		r = &reader{emit: s.add}
		s.readers[f.path] = r
	}
	before := r.stamp
	if before == f.stamp {
		return nil
	}
	r.file = f
	err := r.read(ctx, b, before)
	if err != nil { // as if the file had ended where the reading did
		r.stamp = fileio.Stamp{Inode: f.stamp.Inode, Size: r.Offset}
	}
	return err
}

func (s *Session) add(r Response) {
	if old, ok := s.responses[r.key]; !ok || r.outranks(&old) {
		s.responses[r.key] = r
	}
}

func (s *Session) searchSubagents(files *search, id string) {
	dir := filepath.Dir(s.path)
	switch s.format.tool {
	case "claude":
		files.folder(s.format, strings.TrimSuffix(s.path, ".jsonl")+"/subagents", 3)
	case "gemini":
		if filepath.IsLocal(id) {
			files.folder(s.format, filepath.Join(dir, id), 0)
		}
	case "kimi":
		files.folder(s.format, filepath.Dir(dir), 1)
	case "cline":
		files.folder(s.format, dir, 0)
	case "codex":
		s.searchThreads(files, id)
	}
}

// searchThreads finds Codex's subagents. Only their first lines name their parents, but they began
// later than those, and paths of the form sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl sort by time.
func (s *Session) searchThreads(files *search, id string) {
	sessions := filepath.Join(s.path, "../../../..")
	if filepath.Base(sessions) != "sessions" {
		return
	}
	family, day := []string{id}, filepath.Dir(s.path)
	later := search{
		wants:  func(path string) bool { return path > s.path },
		enters: func(dir string) bool { return dir >= day || strings.HasPrefix(day, dir) },
		visit: func(f file) {
			if s.threads[f.path].Session == "" {
				s.threads[f.path] = firstScope(f)
			}
			if thread := s.threads[f.path]; thread.Parent != "" && slices.Contains(family, thread.Parent) {
				family = append(family, thread.Session)
				files.visit(f)
			}
		},
	}
	later.folder(s.format, sessions, s.format.depth)
}

// firstScope returns the scope after a file's first line, or zero if that cannot be read yet.
func firstScope(f file) Scope {
	opened, _, err := fileio.Open(f.path)
	if err != nil {
		return Scope{}
	}
	defer opened.Close()
	line, _ := bufio.NewReader(io.LimitReader(opened, fileio.Small)).ReadBytes('\n')
	r := reader{file: f, emit: func(Response) {}}
	f.format.line(&r, line)
	return r.Scope
}
