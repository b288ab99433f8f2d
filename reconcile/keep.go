package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// keepUnreadable returns an observer's earlier observations that are missing only because something
// could not be read. They are validated like fresh ones, so an exit or a TTL still ends them.
//
// It also returns an error for each faulty file that holds such an agent.
func (m *memory) keepUnreadable(observer string, fresh []*candidate, err error) (kept []*candidate, failures []SourceError) {
	faults := map[string]error{}
	for _, c := range fresh {
		if c.Fault != nil && c.Path != "" {
			faults[c.Path] = c.Fault
		}
	}
	if err == nil && len(faults) == 0 {
		return nil, nil
	}
	renewed := map[agent.ID]bool{}
	for _, c := range fresh {
		renewed[c.Agent] = renewed[c.Agent] || c.Fault == nil
	}
	for _, old := range m.candidates {
		if old.Observer != observer || old.ended || old.Fault != nil {
			continue
		}
		id, fault := old.ID(), faults[old.Path]
		if renewed[id] || fault == nil && !covers(err, old.Path) {
			continue
		}
		kept = append(kept, &candidate{Verdict: Verdict{Observation: old.Observation, Agent: id}, lastRead: cmp.Or(old.lastRead, m.at)})
		if fault != nil {
			failures = append(failures, faultError(observer, old.Path, fault))
		}
	}
	return kept, failures
}

// covers reports whether an observer's error can explain why it did not report what is at a path.
func covers(err error, path string) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			if covers(one, path) {
				return true
			}
		}
		return false
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && path != "" {
		return fileio.Within(failed.Path, path)
	}
	return err != nil
}

// faultError names only the folder, since a file's name can be a prompt.
func faultError(observer, path string, fault error) SourceError {
	cause := "can no longer be read"
	if errors.Is(fault, fileio.ErrPartial) {
		cause = "is empty or half written"
	}
	return SourceError{
		Source: observer, Minor: true,
		Error: fmt.Sprintf("an entry of %s %s; `reconciler doctor` names it", filepath.Dir(path), cause),
	}
}
