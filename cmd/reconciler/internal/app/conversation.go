package app

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/fileio"
)

// ErrTextHidden means that the config forbids what was asked for.
var ErrTextHidden = errors.New("text is hidden, because [privacy] show_text is false")

// Log is `log --json`, a public contract.
type Log struct {
	Version  int                    `json:"version"`
	ID       agent.ID               `json:"id"`
	Messages []conversation.Message `json:"messages"`
	// Hidden says that `[privacy] show_text` is false. The messages then have no text.
	Hidden bool `json:"hidden,omitempty"`
	// More says that there may be earlier messages.
	More bool `json:"-"`
}

// readerOf returns the reader of an agent's conversation.
func (b *Backend) readerOf(a agent.Agent) (conversation.Reader, error) {
	reader := b.Control.Tools[a.Tool].Conversation
	switch {
	case a.Source == agent.Fleet.Name:
		return reader, errors.New("its conversation is on another host")
	case reader.Records == nil:
		return reader, fmt.Errorf("the conversations of %s cannot be read", a.Tool)
	}
	return reader, nil
}

// Log reads a part of an agent's conversation. With an error, it has what could be read.
func (b *Backend) Log(ctx context.Context, a agent.Agent, part conversation.Range) (Log, error) {
	reader, err := b.readerOf(a)
	if err != nil {
		return b.logOf(a, nil), err
	}
	src := conversation.NewSource(ctx)
	defer src.Close()
	session := reader.Locate(src, b.Config, a)
	if session.Path == "" {
		return b.logOf(a, nil), errors.Join(src.Errors()...)
	}
	messages, more := reader.Read(src, session, part)
	log := b.logOf(a, messages)
	log.More = more
	return log, errors.Join(src.Errors()...)
}

func (b *Backend) logOf(a agent.Agent, messages []conversation.Message) Log {
	log := Log{Version: 1, ID: a.ID, Messages: messages, Hidden: !b.Config.Privacy.ShowText}
	if messages == nil {
		log.Messages = []conversation.Message{}
	}
	for i := 0; log.Hidden && i < len(messages); i++ {
		messages[i].Text = ""
		if messages[i].IsCall() {
			messages[i].Tool = agent.ToolCallName(messages[i].Tool)
		}
	}
	return log
}

// How often a followed conversation's files are looked at, and how often its agent.
const (
	followEvery = 200 * time.Millisecond
	aliveEvery  = 2 * time.Second
)

// FollowLog yields a part of an agent's conversation, and then what is added, until the agent has ended.
func (b *Backend) FollowLog(ctx context.Context, a agent.Agent, first conversation.Range) iter.Seq2[Log, error] {
	return func(yield func(Log, error) bool) {
		reader, err := b.readerOf(a)
		if err != nil {
			yield(b.logOf(a, nil), err)
			return
		}
		var follower conversation.Follower
		var session conversation.Session
		var read [2]fileio.Stamp
		failedBefore := false
		for checked := time.Now(); ctx.Err() == nil; time.Sleep(followEvery) {
			src, ended := conversation.NewSource(ctx), a.State == agent.Gone
			if time.Since(checked) > aliveEvery {
				a, checked = b.current(ctx, a), time.Now()
				ended = a.State == agent.Gone
				if session.ID != a.SessionID() { // It has begun another conversation.
					follower, first = conversation.Follower{}, conversation.Range{}
				}
				session.Path = ""
			}
			if session.Path == "" {
				session = reader.Locate(src, b.Config, a)
			}
			var added []conversation.Message
			if stamp := reader.Stamp(session); session.Path != "" && (stamp != read || ended) {
				added, read = follower.Next(reader, src, session, first, ended), stamp
			}
			src.Close()
			err := errors.Join(src.Errors()...)
			retry := err != nil && !failedBefore && !ended // The agent may be rewriting the file.
			failedBefore = err != nil
			if retry {
				err, read = nil, [2]fileio.Stamp{}
			}
			if (len(added) > 0 || err != nil) && !yield(b.logOf(a, added), err) || ended {
				return
			}
		}
	}
}

// current returns an agent's row as it is now.
func (b *Backend) current(ctx context.Context, a agent.Agent) agent.Agent {
	now := b.LoopPass(Query{})(ctx, time.Now())
	i := slices.IndexFunc(now.Agents, func(later agent.Agent) bool { return later.ID == a.ID || a.ContinuesAs(later) })
	if i >= 0 {
		return now.Agents[i]
	}
	if !now.SourceFailed() {
		a.State = agent.Gone
	}
	return a
}

// Subject returns the command or file of the call in a row's activity, or "". It is prose, for `watch` and the page.
func (b *Backend) Subject(a *agent.Agent) string {
	if a.Activity.Tool == "" || !b.Config.Privacy.ShowText {
		return ""
	}
	return b.tracker().Subject(a)
}
