package land

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/reconcile/enrich/proctree"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/statedir"
)

const recordVersion = 1

// record is what a run may leave behind. It is written before each of those things is begun.
type record struct {
	Version int    `json:"version"`
	Scratch string `json:"scratch"`
	Move    *move  `json:"move,omitempty"`
}

// move is a fast-forward of the base. Checkout is "" if the base is checked out nowhere.
type move struct {
	Base     string `json:"base"`
	Checkout string `json:"checkout,omitempty"`
	From     string `json:"from"`
	To       string `json:"to"`
}

func (l *Landing) recordPath() string { return filepath.Join(l.Repo.CommonDir, "reconciler-land.json") }

func (l *Landing) write(r record) error {
	r.Version = recordVersion
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return statedir.Write(l.recordPath(), data)
}

func (l *Landing) readRecord() (r record, err error) {
	data, err := fileio.Read(l.recordPath(), fileio.Small)
	if err != nil {
		return r, err
	}
	if json.Unmarshal(data, &r) != nil || r.Version != recordVersion {
		return r, fmt.Errorf("this version cannot read %s", l.recordPath())
	}
	return r, nil
}

func (l *Landing) isMoving() bool {
	r, _ := l.readRecord() // Run reports it
	return r.Move != nil
}

// cleanUp follows every run, and the next run repeats it if that was killed. The caller holds the lock.
func (l *Landing) cleanUp(ctx context.Context) error {
	r, err := l.readRecord()
	if fileio.Missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	if r.Move != nil {
		if err := l.settle(ctx, *r.Move); err != nil {
			return err
		}
		if err := l.write(record{Scratch: r.Scratch}); err != nil {
			return err
		}
	}
	// A copy of a repository has a copy of the record, which names the other's scratch worktree.
	if filepath.Base(r.Scratch) == l.scratchName() {
		if err := l.removeScratch(r.Scratch); err != nil {
			return err
		}
	}
	return os.Remove(l.recordPath())
}

// removeScratch does not ask git, which refuses a worktree that was only half made.
func (l *Landing) removeScratch(path string) error {
	if err := endProcessesIn(path); err != nil {
		return err
	}
	if os.RemoveAll(path) != nil {
		// Some tools, such as Go for its modules, make read-only folders.
		_ = filepath.WalkDir(path, func(dir string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(dir, 0o700)
			}
			return nil
		})
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	worktrees := filepath.Join(l.Repo.CommonDir, "worktrees")
	names, _ := fileio.Names(worktrees) // there may be none
	var errs []error
	for _, name := range names {
		if strings.HasPrefix(name, l.scratchName()) {
			errs = append(errs, os.RemoveAll(filepath.Join(worktrees, name)))
		}
	}
	return errors.Join(errs...)
}

// endProcessesIn ends what we started that still works in the scratch worktree. A server that has left
// it, such as gpg-agent, stays, and so does the owner's own shell.
func endProcessesIn(scratch string) error {
	table := process.NewTable()
	all, err := table.All()
	if err != nil {
		return err
	}
	var ours []proctree.Process
	for _, info := range all {
		isThere := fileio.Within(scratch, table.Dir(info.PID)) || slices.Contains(table.Args(info.PID), scratch)
		if isThere && slices.Contains(table.Environ(info.PID, scratchVariable), scratchVariable+"="+scratch) {
			ours = append(ours, proctree.Process{Info: info})
		}
	}
	return proctree.End(ours)
}
