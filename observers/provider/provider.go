// Package provider reads the JSON files of a tool that we know only by a [[provider]] block.
//
// A file's name or a run's id may be a prompt. They appear in an observation's id and fault, which
// only doctor prints, and never in an error, which every command does.
package provider

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// observer reads the files of one block.
type observer struct {
	config.Provider
	env config.Env
}

// Observers returns a source for each [[provider]] block.
func Observers(cfg *config.Config) []reconcile.Observer {
	observers := make([]reconcile.Observer, len(cfg.Providers))
	for i, block := range cfg.Providers {
		observers[i] = &observer{block, cfg.Env}
	}
	return observers
}

func (p *observer) Name() string { return "provider:" + p.Provider.Name }

// rewritePause is how long a tool that rewrites a file in place is given to finish.
const rewritePause = 20 * time.Millisecond

func (p *observer) Observe(ctx context.Context, view *reconcile.View) ([]agent.Observation, error) {
	if _, err := fileio.Stat(p.Root); errors.Is(err, fileio.ErrHung) {
		return nil, err
	}
	files := &reader{now: view.Now, pauses: 5}
	if p.Layout == config.SingleFile {
		view.Watch(filepath.Dir(p.Root))
		return p.observeFile(files)
	}
	view.Watch(p.Root)
	return p.observeFolder(ctx, files)
}

func (p *observer) observeFolder(ctx context.Context, files *reader) ([]agent.Observation, error) {
	names, err := fileio.Names(p.Root)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf(`%w; for one file that holds every run, set layout = "single_file"`, err)
	}
	// Hidden files are editors' locks, macOS's ._ companions, and files about to be renamed into place.
	names = slices.DeleteFunc(names, func(name string) bool { return name[0] == '.' || !strings.HasSuffix(name, ".json") })
	observations := make([]agent.Observation, 0, len(names))
	for _, name := range names {
		if ctx.Err() != nil {
			return observations, ctx.Err()
		}
		path := filepath.Join(p.Root, name)
		r := run{key: strings.TrimSuffix(name, ".json"), file: path, place: p.env.Abbreviate(path)}
		switch data, modified, err := files.read(path, fileio.Small); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			observations = append(observations, p.refuse(r, errors.Unwrap(err)))
		default:
			r.json, r.modified = data, modified
			observations = append(observations, p.observation(r, files.now))
		}
	}
	return observations, err
}

// observeFile fails as a whole on a file that it cannot read, so its agents are not taken for ended.
func (p *observer) observeFile(files *reader) ([]agent.Observation, error) {
	data, modified, err := files.read(p.Root, fileio.Large)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	runs, err := listRuns(data, p.List)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Root, err)
	}
	observations := make([]agent.Observation, len(runs))
	for i, r := range runs {
		r.place, r.modified = fmt.Sprintf("%s, entry %d", p.env.Abbreviate(p.Root), i+1), modified
		observations[i] = p.observation(r, files.now)
	}
	return observations, nil
}

// reader reads the JSON files of one pass.
type reader struct {
	now    time.Time
	pauses int // how many are left, so that a folder of broken files cannot hold up the pass
}

// read returns valid JSON, or an *fs.PathError. A file that is broken but has only just changed is
// probably being rewritten in place, and is read again.
func (r *reader) read(path string, limit int64) ([]byte, time.Time, error) {
	for {
		data, modified, err := fileio.ReadInfo(path, limit)
		if err != nil {
			return nil, modified, err
		}
		data = fileio.TrimBOM(data)
		err = checkSyntax(data)
		if err == nil {
			return data, modified, nil
		}
		if r.pauses == 0 || r.now.Sub(modified).Abs() > time.Second {
			return nil, modified, &fs.PathError{Op: "read", Path: path, Err: fileio.MarkPartial(err, data, modified)}
		}
		r.pauses--
		time.Sleep(rewritePause)
	}
}
