package watch

import (
	"context"
	"reflect"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
)

// poll reads something in the background for as long as the frame shows it.
type poll struct {
	// key is comparable. A poll runs on while its key is wanted, so a change in the key starts it afresh.
	key  any
	read func(context.Context) tea.Msg
	pace
}

// pace says when a poll reads.
type pace struct {
	// delay comes before the first read, so that nothing starts for a row that the selection only crosses.
	delay time.Duration
	// The pause between reads doubles from shortest to longest while the result stays the same.
	shortest, longest time.Duration
	// slows doubles it after a new result too, as for one that has the time of its reading.
	slows bool
	// reads ends the poll after that many. Zero means no end.
	reads int
	// slots, if set, limits how many polls read at once.
	slots chan struct{}
}

// polled is a result that differs from the one before it.
type polled struct {
	ctx    context.Context // done once the poll is no longer wanted
	result tea.Msg
}

// polls are the running polls.
type polls struct {
	cancels map[any]context.CancelFunc
	running sync.WaitGroup
	// refreshes counts the times that everything was to be read again. It is a part of every key.
	refreshes int
}

// set starts the wanted polls that are new, and stops all others.
func (p *polls) set(ctx context.Context, send func(tea.Msg), wanted []poll) {
	cancels := make(map[any]context.CancelFunc, len(wanted))
	for _, w := range wanted {
		key := [2]any{w.key, p.refreshes}
		if cancels[key] = p.cancels[key]; cancels[key] == nil {
			ctx, cancel := context.WithCancel(ctx)
			cancels[key] = cancel
			p.running.Go(func() { w.run(ctx, send) })
		}
		delete(p.cancels, key)
	}
	for _, cancel := range p.cancels {
		cancel()
	}
	p.cancels = cancels
}

// wait ends the polls, and gives them a moment to remove git's temporary files.
func (p *polls) wait(cancel context.CancelFunc) {
	cancel()
	ended := make(chan struct{})
	go func() {
		p.running.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(time.Second):
	}
}

func (p poll) run(ctx context.Context, send func(tea.Msg)) {
	var last tea.Msg
	pause, wait := p.shortest, p.delay
	for count := 0; p.reads == 0 || count < p.reads; count++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		result, took := p.readOnce(ctx)
		if ctx.Err() != nil {
			return
		}
		changed := !reflect.DeepEqual(result, last)
		pause = min(2*pause, p.longest)
		if count == 0 || changed && !p.slows {
			pause = p.shortest
		}
		if changed {
			last = result
			send(polled{ctx, result})
		}
		// A slow read, as of a huge repository, takes at most about a tenth of the time.
		wait = max(pause, 10*took)
	}
}

func (p poll) readOnce(ctx context.Context) (result tea.Msg, took time.Duration) {
	if p.slots != nil {
		select {
		case <-ctx.Done():
			return nil, 0
		case p.slots <- struct{}{}:
			defer func() { <-p.slots }()
		}
	}
	began := time.Now()
	result = p.read(ctx)
	return result, time.Since(began)
}
