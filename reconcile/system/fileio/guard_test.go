package fileio

import (
	"errors"
	"testing"
	"time"
)

func TestACallThatHangsHoldsUpNoOtherAndIsNotStartedAgain(t *testing.T) {
	var guard Guard[string, int]
	release := make(chan struct{})
	defer close(release)
	hang := func() (int, error) {
		<-release
		return 0, nil
	}
	hung := guard.Start("hung", hang)
	if got, err := guard.Start("other", func() (int, error) { return 2, nil }).Wait(t.Context(), time.Minute); got != 2 || err != nil {
		t.Errorf("the other call gave %d, %v; want 2", got, err)
	}
	if _, err := hung.Wait(t.Context(), 0); !errors.Is(err, ErrHung) {
		t.Errorf("the call that hangs gave %v, want %v", err, ErrHung)
	}
	if guard.Start("hung", hang) != hung {
		t.Error("a call that hangs was started again")
	}
}
