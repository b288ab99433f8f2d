package watch

import (
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

func (m *model) fail(err error) { m.notice = table.Cell{Text: err.Error(), Style: table.Red} }

func (m *model) say(text string) { m.notice = table.Cell{Text: text} }

func (m *model) succeed(text string) { m.notice = table.Cell{Text: text, Style: table.Green} }

func (m *model) clearNotice() {
	m.notice, m.timed, m.interrupting = table.Cell{}, timedNotice{}, agent.Key{}
}

// timedNotice is a notice with the time at which it goes. That is zero for a faint one, which tells of work under
// way and is replaced by the result.
type timedNotice struct {
	table.Cell
	until time.Time
}

// noticeTime is how long it takes to notice and read a text. A failure stays for longer.
func noticeTime(notice table.Cell) time.Duration {
	reading := min(time.Duration(len(notice.Text))*50*time.Millisecond, 20*time.Second)
	if notice.Style == table.Red {
		return 20*time.Second + reading
	}
	return 6*time.Second + reading
}

// expireNotice notes when a new notice is to go, and removes one whose time has come.
func (m *model) expireNotice() {
	switch {
	case m.notice.Text == "" || m.notice.Style == table.Faint:
		m.timed = timedNotice{}
	case m.notice != m.timed.Cell:
		m.timed = timedNotice{m.notice, m.now.Add(noticeTime(m.notice))}
	case !m.now.Before(m.timed.until):
		m.clearNotice()
	}
}

// inBackground runs something slow, and then reports it.
func (m *model) inBackground(waiting string, run func() (string, error)) tea.Cmd {
	m.notice = faint(waiting)
	return background(run, m.report)
}

// report says what was done and what failed, and has what is shown read again.
func (m *model) report(done string, err error) tea.Cmd {
	m.polls.refreshes++
	m.succeed(done)
	if err != nil {
		m.fail(errors.New(joinWords("\n", err.Error(), done)))
	}
	return nil
}
