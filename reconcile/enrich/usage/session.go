package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/resources/prices"
)

// A Session follows the files of one session and its subagents in memory, without the index. An
// update reads only what has been added. It is for one goroutine.
type Session struct {
	format   *Format
	id, path string

	main        *Reader
	readers     map[string]*Reader
	responses   map[int64]Response
	totals      Totals
	firstScopes map[string]Scope // see Search.FirstScope
	taskFiles   fileio.Cache[agent.Tasks]
}

// A Summary is what a session has used so far.
type Summary struct {
	Totals // with subagents, and without what a fork inherited
	Latest
	Quotas []Quota
}

// NewSession follows the session with a tool's own id, whose transcript or database is at path.
func NewSession(formats Formats, tool, id, path string) (*Session, error) {
	f := formats.ofFile(tool, path)
	if f == nil {
		return nil, fmt.Errorf("%s is not a transcript of %s that usage can be read from", path, tool)
	}
	return &Session{format: f, id: id, path: path, readers: map[string]*Reader{}, responses: map[int64]Response{}, firstScopes: map[string]Scope{}}, nil
}

var errNoTranscript = errors.New("the transcript is not there")

// update reads what is new. With an error, the summary has what could be read. An update that the
// context ends is continued by the next.
func (s *Session) update(ctx context.Context, b *buffers, table *prices.Table) (Summary, error) {
	var errs []error
	files := Search{format: s.format, firstScopes: s.firstScopes, visit: func(f file) { errs = append(errs, s.read(ctx, b, f, table)) }}
	files.file(s.path)
	if len(errs)+len(files.problems) == 0 {
		return Summary{}, errNoTranscript
	}
	var summary Summary
	if main := s.main; main != nil {
		if s.format.Subagents != nil {
			s.format.Subagents(&files, s.path, main.Scope.Session)
		}
		summary.Latest = main.Latest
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
	r := s.readers[f.Path]
	if r == nil {
		r = &Reader{emit: func(response Response) { s.add(response, table) }}
		if f.Path == s.path || f.format.Database {
			r.Live, s.main = s.id, r
		}
		s.readers[f.Path] = r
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
	if repeated && !old.Copied {
		var replaced Totals
		replaced.Count(&old, table.Find(old.Model))
		s.totals.subtract(replaced)
	}
	s.responses[r.key] = r
	if !r.Copied {
		s.totals.Count(&r, table.Find(r.Model))
	}
}
