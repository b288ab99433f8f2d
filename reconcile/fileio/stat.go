package fileio

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"
)

// statPatience leaves a source half of its deadline for its other folders.
const statPatience = time.Second

// ErrHung is the cause when a path's filesystem gives no answer, as a dead network mount does.
var ErrHung = errors.New("its filesystem gave no answer within " + statPatience.String())

// Missing reports whether err means that nothing is at a path, as when a file stands in for one of its folders.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

type statCall struct {
	began time.Time
	done  chan struct{}
	info  fs.FileInfo
	err   error
}

// statCalls holds the calls under way, by path. One that hangs cannot be stopped, and keeps a
// thread: later callers join it.
var statCalls sync.Map

// Stat is os.Stat that gives up with ErrHung. While a path stays hung, it does so at once.
func Stat(path string) (fs.FileInfo, error) {
	stored, joined := statCalls.LoadOrStore(path, &statCall{began: time.Now(), done: make(chan struct{})})
	call := stored.(*statCall)
	if !joined {
		go func() {
			call.info, call.err = os.Stat(path)
			statCalls.Delete(path)
			close(call.done)
		}()
	}
	select {
	case <-call.done:
		return call.info, call.err
	case <-time.After(statPatience - time.Since(call.began)):
		return nil, &fs.PathError{Op: "stat", Path: path, Err: ErrHung}
	}
}
