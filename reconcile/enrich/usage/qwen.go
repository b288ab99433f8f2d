package usage

// readQwen reads a line of a Qwen Code chat. Its telemetry events cover subagents and side calls,
// which the usage on its assistant lines leaves out.
func readQwen(r *reader, data []byte) {
	const eventName = "qwen-code.api_response"
	if !mentions(data, eventName) && !mentions(data, `"usageMetadata"`) && !mentions(data, `"chat_compression"`) {
		return
	}
	var line struct {
		UUID, SessionID, Timestamp, Cwd, GitBranch, Type, Subtype, Model string

		ForkedFrom        *struct{}
		ContextWindowSize int64
		UsageMetadata     struct{ PromptTokenCount, TotalTokenCount int64 }
		SystemPayload     struct {
			Info    struct{ NewTokenCount int64 }
			UIEvent struct {
				Name     string `json:"event.name"`
				Model    string
				Input    int64 `json:"input_token_count"`
				Output   int64 `json:"output_token_count"`
				Cached   int64 `json:"cached_content_token_count"`
				Thoughts int64 `json:"thoughts_token_count"`
				Total    int64 `json:"total_token_count"`
			}
		}
	}
	if !unmarshal(data, &line) {
		return
	}
	switch event := line.SystemPayload.UIEvent; {
	case line.Type == "assistant":
		r.Scope.Model = line.Model
		r.converse(max(line.UsageMetadata.TotalTokenCount, line.UsageMetadata.PromptTokenCount))
		r.latest.ContextWindow = line.ContextWindowSize
	case line.Subtype == "chat_compression":
		r.latest.ContextTokens = line.SystemPayload.Info.NewTokenCount
	case event.Name == eventName:
		if event.Total == event.Input+event.Output+event.Thoughts { // Google's API counts reasoning apart.
			event.Output += event.Thoughts
		}
		r.Scope.Session, r.Scope.Model, r.Scope.Dir, r.Scope.Branch = line.SessionID, event.Model, line.Cwd, line.GitBranch
		r.add(r.digest().text(line.UUID), Response{
			Tokens:    Tokens{Input: event.Input, Output: event.Output, CacheRead: event.Cached}.withoutCache(),
			UnixMilli: unixMilli([]byte(line.Timestamp)), copied: line.ForkedFrom != nil,
		})
	}
}
