package process

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"syscall"
)

// listing is every process, read in one call. macOS has that call, and walks all processes to answer
// a question about any one. It is empty where there is no such call, or the call is refused.
type listing func() map[int]Info

func newListing(readAll func() []Info) listing {
	return sync.OnceValue(func() map[int]Info {
		byPID := map[int]Info{}
		for _, info := range readAll() {
			byPID[info.PID] = info
		}
		return byPID
	})
}

func (l listing) pids() ([]int, error) {
	if len(l()) == 0 {
		return listPIDs()
	}
	return slices.Sorted(maps.Keys(l())), nil
}

// info asks about a process that is not listed, since it may have started since.
func (l listing) info(pid int) (Info, error) {
	if info, ok := l()[pid]; ok {
		return info, nil
	}
	return readInfo(pid)
}

func (l listing) name(pid int) (string, error) {
	if info, ok := l()[pid]; ok {
		return info.Name, nil
	}
	return readName(pid)
}

// ErrHidden means that a sandbox keeps us from seeing the user's processes.
var ErrHidden = errors.New("a sandbox hides your processes")

// inspectEach calls inspect for each live process. It fails if most of the user's own refuse to
// answer, as in an agent's sandbox, since finding nothing would then prove nothing. Outside a sandbox,
// security software may protect a few.
func inspectEach(all []Info, inspect func(pid int) error) error {
	if !slices.ContainsFunc(all, func(info Info) bool { return info.PID == 1 }) {
		return ErrHidden
	}
	answered, refused := 0, 0
	for _, info := range all {
		if info.zombie {
			continue
		}
		err := inspect(info.PID)
		switch {
		case errors.Is(err, syscall.ENOMEM):
			return err
		case !info.mine:
		case errors.Is(err, syscall.EPERM):
			refused++
		case err == nil:
			answered++
		}
	}
	if refused >= answered {
		return fmt.Errorf("%w: %d of %d cannot be inspected", ErrHidden, refused, refused+answered)
	}
	return nil
}
