package fileio

import (
	"errors"
	"runtime"
	"testing"
	"time"
)

func TestCallsThatHangHoldUpNoOtherOfABatch(t *testing.T) {
	var guard Guard[int, int]
	hung, release := runtime.GOMAXPROCS(0), make(chan struct{})
	defer close(release)
	keys := make([]int, hung+3)
	for i := range keys {
		keys[i] = i
	}
	double := func(key int) (int, error) {
		if key < hung {
			<-release
		}
		return 2 * key, nil
	}
	calls := guard.StartAll(keys, double)
	for _, key := range keys[hung:] {
		if got, err := calls[key].Wait(t.Context(), time.Minute); got != 2*key || err != nil {
			t.Errorf("key %d: got %d, %v", key, got, err)
		}
	}
	if _, err := calls[0].Wait(t.Context(), 0); !errors.Is(err, ErrHung) {
		t.Errorf("the call that hangs gave %v", err)
	}
	if again := guard.StartAll(keys[:1], double); again[0] != calls[0] {
		t.Error("a call that hangs was started again")
	}
}
