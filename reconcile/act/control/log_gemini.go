package control

import "reconciler/reconcile/agent"

// readGeminiLog finds no requests: Gemini logs a tool call only once it has ended.
func readGeminiLog(_ agent.Agent, path string) view {
	type geminiEntry struct {
		Type    string  `json:"type"`
		Content content `json:"content"`
	}
	for entry := range entriesBackward[geminiEntry](path) {
		if entry.Type == "gemini" {
			return view{Reply: entry.Content.text()}
		}
	}
	return view{}
}
