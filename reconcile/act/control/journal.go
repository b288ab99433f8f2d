package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/statedir"
)

// maxJournal is the size at which the journal becomes actions.jsonl.1, in place of the one before.
const maxJournal = 1 << 20

// journalEntry is a line of the journal. It has no field for text.
type journalEntry struct {
	Version   int       `json:"version"`
	Time      time.Time `json:"time"`
	ID        agent.ID  `json:"id"`
	Tool      string    `json:"tool"`
	Action    Action    `json:"action"`
	Interface string    `json:"interface"`
	// Confirmed says that the agent took it.
	Confirmed bool `json:"confirmed"`
}

type journal struct{ file *os.File }

func openJournal(stateDir string) (journal, error) {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return journal{}, err
	}
	path := statedir.Actions.In(stateDir)
	if info, err := os.Stat(path); err == nil && info.Size() >= maxJournal {
		_ = os.Rename(path, path+".1") // if this fails, the journal grows
	}
	// O_NONBLOCK refuses a named pipe, which would hang.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	return journal{file}, err
}

// record appends a line in one write, so that those of several processes do not mix, and closes the file.
func (j journal) record(a agent.Agent, action Action, via string, confirmed bool) error {
	entry := journalEntry{1, agent.Stamp(time.Now()), a.ID, a.Tool, action, via, confirmed}
	return errors.Join(json.NewEncoder(agent.JSONWriter{Out: j.file}).Encode(entry), j.file.Close())
}

// Journalled runs an action that needs no channel, such as a stop, and records it. If it cannot be
// recorded it is not run.
func Journalled(stateDir string, a agent.Agent, action Action, via string, do func() error) error {
	journal, err := openJournal(stateDir)
	if err != nil {
		return fmt.Errorf("nothing was done, because it could not be journalled: %w", err)
	}
	err = do()
	return errors.Join(err, journal.record(a, action, via, err == nil))
}
