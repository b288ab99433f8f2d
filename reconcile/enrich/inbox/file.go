package inbox

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

// lockTimeout bounds the wait for a writer that was stopped while it held the lock.
const lockTimeout = 5 * time.Second

// load returns the marks, which callers must not change. With an error, they are empty.
func (in *Inbox) load() (*marks, error) {
	m, err := in.cache.Load(in.path(), fileio.Large, func(data []byte, _ time.Time) (*marks, error) { return in.decode(data) })
	switch {
	case fileio.Missing(err):
		return &marks{}, nil
	case err != nil:
		return &marks{}, err
	}
	return m, nil
}

func (in *Inbox) decode(data []byte) (*marks, error) {
	m := &marks{}
	if len(data) == 0 {
		return m, nil
	}
	if err := json.Unmarshal(fileio.TrimBOM(data), m); err != nil {
		return nil, fmt.Errorf("%s is damaged, so repair or delete it: %w", in.path(), err)
	}
	if m.Version != version {
		return nil, fmt.Errorf("%s has format version %d, but this reconciler reads version %d", in.path(), m.Version, version)
	}
	m.Agents = slices.DeleteFunc(m.Agents, func(one *mark) bool { return one == nil || len(one.IDs) == 0 })
	return m, nil
}

// update changes the file, with no other writer in between. It leaves a file that it cannot read.
func (in *Inbox) update(change func(*marks)) error {
	lock, err := statedir.Lock(context.Background(), statedir.MarksLock.In(in.stateDir), lockTimeout)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := fileio.Sweep(in.path()); err != nil {
		return err
	}
	before, err := fileio.ReadOptional(in.path(), fileio.Large)
	if err != nil {
		return err
	}
	m, err := in.decode(before)
	if err != nil {
		return err
	}
	if m.Version == 0 {
		m.Version, m.Since = version, agent.Stamp(in.installed())
	}
	change(m)
	in.mu.Lock()
	m.collect(in.listed, in.complete, time.Now())
	in.mu.Unlock()
	after, err := json.Marshal(m)
	after = append(after, '\n')
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return fileio.Replace(in.path(), before, after, 0o600)
}
