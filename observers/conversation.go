package observers

import (
	"reconciler/config"
	"reconciler/reconcile/enrich/conversation"
)

// Conversations returns the reader of every tool that has one.
func Conversations(cfg *config.Config) conversation.Readers {
	readers := conversation.Readers{}
	for name, tool := range Tools(cfg, "") {
		if tool.Conversation.Records != nil {
			readers[name] = tool.Conversation
		}
	}
	return readers
}
