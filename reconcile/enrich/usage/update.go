package usage

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime"
	"slices"
	"sync"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

const (
	// handOver is how many responses a worker collects before it takes the lock.
	handOver = 2048
	// batchSize is how many responses are saved in one transaction. It bounds memory.
	batchSize = 1 << 16
	// maxWorkers bounds the memory for buffers. More would only wait for the database.
	maxWorkers = 4
)

// A job is a file that has changed, with what the index knew of it.
type job struct {
	file
	before fileio.Stamp
	cursor *cursor // nil for a new file
}

func (j job) bytes() int64 { return max(j.stamp.Size-j.before.Size, 0) }

// Update reads what is new in the agents' files. A file that cannot be read is among the problems,
// and is tried again next time. The error is the index's own.
//
// progress may be nil. It is called after each file, from one goroutine at a time, with counts of bytes.
func (x *Index) Update(ctx context.Context, cfg *config.Config, formats Formats, progress func(done, total int64)) ([]reconcile.SourceError, error) {
	u := &update{index: x, progress: progress, repos: newRepoFinder(cfg.Env)}
	u.batch = batch{scopes: map[int64]*Scope{}}
	surplus, err := x.surplus()
	if err := cmp.Or(err, u.plan(cfg, formats)); err != nil {
		return nil, err
	}
	changed := len(u.jobs) > 0 || surplus != 0
	var workers sync.WaitGroup
	for range min(len(u.jobs), runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() { u.work(ctx) })
	}
	workers.Wait()
	u.err = cmp.Or(u.err, ctx.Err())
	if u.err == nil {
		u.err = x.save(&u.batch)
	}
	if u.err == nil && changed {
		u.err = x.recount(surplus)
	}
	slices.SortFunc(u.problems, func(a, b reconcile.SourceError) int { return cmp.Compare(a.Error, b.Error) })
	return slices.Compact(u.problems), u.err
}

type update struct {
	index    *Index
	repos    *repoFinder
	progress func(done, total int64)

	mu          sync.Mutex
	jobs        []job
	done, total int64
	batch       batch
	problems    []reconcile.SourceError
	err         error
}

func (u *update) take(ctx context.Context) (j job, ok bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.jobs) == 0 || u.err != nil || ctx.Err() != nil {
		return job{}, false
	}
	j, u.jobs = u.jobs[0], u.jobs[1:]
	return j, true
}

func (u *update) work(ctx context.Context) {
	var b buffers
	var found []Response
	emit := func(r Response) {
		if last := len(found) - 1; last >= 0 && found[last].key == r.key {
			if r.outranks(&found[last]) {
				found[last] = r
			}
			return
		}
		if len(found) == handOver {
			u.collect(ctx, found)
			found = found[:0]
		}
		found = append(found, r)
	}
	for j, ok := u.take(ctx); ok; j, ok = u.take(ctx) {
		r := Reader{file: j.file, emit: emit}
		if j.cursor != nil {
			r.cursor = *j.cursor
		}
		err := r.read(ctx, &b, j.before)
		u.collect(ctx, found)
		found = found[:0]
		u.finish(j, &r, err)
	}
}

func (u *update) collect(ctx context.Context, responses []Response) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.batch.add(ctx, responses, u.repos)
	if len(u.batch.responses) >= batchSize && u.err == nil {
		u.err = u.index.save(&u.batch)
		u.batch = batch{responses: u.batch.responses[:0], scopes: map[int64]*Scope{}}
	}
}

func (u *update) finish(j job, r *Reader, err error) {
	cursor, _ := json.Marshal(r.cursor) // it has only strings and integers
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, q := range r.quotas {
		u.batch.quotas = agent.WithQuotas(u.batch.quotas, q)
	}
	if err == nil {
		u.batch.finished = append(u.batch.finished, finishedFile{j.file, cursor})
	} else if !fileio.Missing(err) {
		u.problems = append(u.problems, reconcile.SourceError{Source: j.format.tool, Error: err.Error()})
	}
	u.done += j.bytes()
	if u.progress != nil {
		u.progress(u.done, u.total)
	}
}
