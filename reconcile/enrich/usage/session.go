package usage

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/resources/prices"
)

// A Session follows the files of one session and its subagents in memory, without the index. An
// update reads only what has been added. It is for one goroutine.
type Session struct {
	format   *format
	id, path string

	readers   map[string]*reader
	responses map[int64]Response
	totals    Totals
	threads   map[string]Scope // Codex: each later rollout's session and parent
	taskFiles fileio.Cache[agent.Tasks]
}

// A Summary is what a session has used so far.
type Summary struct {
	Totals // with subagents, and without what a fork inherited
	Latest
	Quotas []Quota
}

// Locate returns the transcript or database of each session that it finds, by the tool's own ids.
// It lists the tool's folders, so use a path that a hook or an observer gave if there is one.
func Locate(cfg *config.Config, tool string, ids ...string) map[string]string {
	found := map[string]string{}
	var newest int64
	names := func(path, id string) bool {
		if tool == "gemini" { // Its file names have only the start.
			id, _, _ = strings.Cut(id, "-")
		}
		return id != "" && strings.Contains(path, id)
	}
	for _, f := range liveFormats() {
		if f.tool != tool {
			continue
		}
		s := search{
			wants: func(path string) bool {
				return f.database || slices.ContainsFunc(ids, func(id string) bool { return names(path, id) })
			},
			visit: func(file file) {
				for _, id := range ids {
					// Each release channel has a database. A subagent's transcript has a longer path.
					if f.database && file.stamp.Modified > newest || names(file.path, id) && (found[id] == "" || len(file.path) < len(found[id])) {
						found[id] = file.path
					}
				}
				newest = max(newest, file.stamp.Modified)
			},
		}
		if tool == "claude" {
			f.depth = 1 // Only subagents are further down.
		}
		s.format(cfg, f)
	}
	return found
}

// NewSession follows the session with a tool's own id, whose transcript or database is at path.
func NewSession(tool, id, path string) (*Session, error) {
	for _, f := range liveFormats() {
		if f.tool == tool && f.matches(path) {
			return &Session{format: f, id: id, path: path, readers: map[string]*reader{}, responses: map[int64]Response{}, threads: map[string]Scope{}}, nil
		}
	}
	return nil, fmt.Errorf("%s is not a transcript of %s that usage can be read from", path, tool)
}

var errNoTranscript = errors.New("the transcript is not there")

// update reads what is new. With an error, the summary has what could be read. An update that the
// context ends is continued by the next.
func (s *Session) update(ctx context.Context, b *buffers, table *prices.Table) (Summary, error) {
	var errs []error
	files := search{visit: func(f file) { errs = append(errs, s.read(ctx, b, f, table)) }}
	if files.file(s.format, s.path); len(errs)+len(files.problems) == 0 {
		return Summary{}, errNoTranscript
	}
	var summary Summary
	if main := s.readers[s.path]; main != nil {
		s.searchSubagents(&files, main.Scope.Session)
		summary.Latest = main.latest
	}
	summary.Totals, summary.Tasks = s.totals, cmp.Or(s.tasksInFiles(), summary.Tasks)
	for _, problem := range files.problems {
		errs = append(errs, errors.New(problem.Error))
	}
	for _, r := range s.readers {
		summary.Quotas = agent.WithQuotas(summary.Quotas, r.quotas...)
	}
	return summary, errors.Join(errs...)
}

func (s *Session) read(ctx context.Context, b *buffers, f file, table *prices.Table) error {
	r := s.readers[f.path]
	if r == nil {
		r = &reader{emit: func(response Response) { s.add(response, table) }}
		if f.path == s.path {
			r.live = s.id
		}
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

// add keeps the totals current, so that a new line costs the same in a session of any length.
func (s *Session) add(r Response, table *prices.Table) {
	old, repeated := s.responses[r.key]
	if repeated && old.outranks(&r) {
		return
	}
	if repeated && !old.copied {
		var replaced Totals
		replaced.Count(&old, table.Find(old.Model))
		s.totals.subtract(replaced)
	}
	if s.responses[r.key] = r; !r.copied {
		s.totals.Count(&r, table.Find(r.Model))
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
		wants: func(path string) bool {
			known := s.threads[path]
			return path > s.path && (known.Session == "" || slices.Contains(family, known.Parent))
		},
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
