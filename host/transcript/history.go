package transcript

import (
	"fmt"
	"slices"
)

// Unanswered lists the calls at the end of a transcript that have no result yet.
func Unanswered(messages []Message) []Call {
	results := 0
	for _, m := range slices.Backward(messages) {
		if m.Role != Tool {
			return m.Calls[min(results, len(m.Calls)):]
		}
		results++
	}
	return nil
}

// Result is the message that answers call with a failure.
func Result(call Call, failure string) Message {
	return Message{Role: Tool, Content: failure, CallID: call.ID, ToolName: call.Name, Failed: true}
}

// ForModel gives a history that any provider accepts: each call is followed by
// exactly one result, which is missing if none was stored. A call that the
// user made becomes part of their own message.
func ForModel(messages []Message, missing string) []Message {
	history := make([]Message, 0, len(messages))
	for i, m := range messages {
		if m.Role == Tool || m.Content == "" && len(m.Calls) == 0 && len(m.Images) == 0 {
			continue
		}
		if m.Context != "" {
			m.Content, m.Context = "<context>\n"+m.Context+"\n</context>\n\n"+m.Content, ""
		}
		history = append(history, m)
		for j, call := range m.Calls {
			result := resultOf(call, messages[i+1:], j, missing)
			if m.Role == Assistant {
				history = append(history, result)
				continue
			}
			history[len(history)-1] = Message{ID: m.ID, Role: User, Images: result.Images,
				Content: fmt.Sprintf("I ran the tool %s myself, with %s. Its result:\n%s", call.Name, call.Arguments, result.Content)}
		}
	}
	return history
}

// resultOf looks among the results that follow a message, first where the nth call's belongs.
func resultOf(call Call, following []Message, n int, missing string) Message {
	if end := slices.IndexFunc(following, func(m Message) bool { return m.Role != Tool }); end >= 0 {
		following = following[:end]
	}
	if n < len(following) && following[n].CallID == call.ID {
		return following[n]
	}
	if i := slices.IndexFunc(following, func(m Message) bool { return m.CallID == call.ID }); i >= 0 {
		return following[i]
	}
	return Result(call, missing)
}
