package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/transcript"
)

const (
	breakpoint = `{"type":"ephemeral"}`
	minBudget  = 1024
)

// budgets turn an effort into tokens of thinking.
var budgets = map[string]int{"low": 4000, "medium": 10000, "high": 24000, "xhigh": 32000, "max": 64000}

type prompt struct {
	Tools    []tool    `json:"tools,omitempty"`
	System   []*block  `json:"system,omitempty"`
	Messages []message `json:"messages"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    string `json:"role"`
	Content []any  `json:"content"` // each a *block, or a thought as it came
}

type block struct {
	Type    string          `json:"type"`
	Text    string          `json:"text,omitempty"`
	Source  *source         `json:"source,omitempty"`
	ID      string          `json:"id,omitempty"`
	Name    string          `json:"name,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	CallID  string          `json:"tool_use_id,omitempty"`
	Content []any           `json:"content,omitempty"`
	IsError bool            `json:"is_error,omitempty"`
	Cache   json.RawMessage `json:"cache_control,omitempty"`
}

type source struct {
	Type string `json:"type"`
	MIME string `json:"media_type"`
	Data []byte `json:"data"`
}

func encode(model api.Model, request api.Request, q quirks) ([]byte, error) {
	p := prompt{Messages: history(request.Messages)}
	if !api.IsBlank(request.System) {
		p.System = []*block{{Type: "text", Text: request.System}}
	}
	for _, t := range request.Tools {
		p.Tools = append(p.Tools, tool{t.Name, t.Description, t.Parameters()})
	}
	if !q.noCache {
		p.markBreakpoints()
	}
	limit := cmp.Or(model.MaxOutput, DefaultMaxOutput)
	limit = min(limit, cmp.Or(q.maxOutput, limit))
	options := map[string]any{"max_tokens": limit}
	effort := model.Effort
	if effort == "minimal" {
		effort = "low"
	}
	budget := min(cmp.Or(budgets[effort], budgets["medium"]), limit*3/4)
	switch {
	case effort == "" || effort == "none": // the newest models refuse to have thinking turned off
	case !q.budgeted:
		options["thinking"] = map[string]any{"type": "adaptive", "display": "summarized"}
		options["output_config"] = map[string]any{"effort": effort}
	case budget >= minBudget && !beganWithoutThought(p.Messages):
		options["thinking"] = map[string]any{"type": "enabled", "budget_tokens": budget}
	}
	return model.Encode(options, p)
}

// markBreakpoints caches the tools with the system prompt, and the whole history. The server looks back
// only 20 blocks from a mark for an earlier one, so the end of the request before this one is marked too.
func (p prompt) markBreakpoints() {
	for _, system := range p.System {
		system.Cache = json.RawMessage(breakpoint)
	}
	for i := len(p.Messages) - 1; i >= max(0, len(p.Messages)-3); i -= 2 {
		content := p.Messages[i].Content
		if last, ok := content[len(content)-1].(*block); ok {
			last.Cache = json.RawMessage(breakpoint)
		}
	}
}

// beganWithoutThought reports whether the history ends in a run of calls that began with no thinking,
// as after a switch of model. Thinking on a budget cannot be turned on in the middle of one.
func beganWithoutThought(messages []message) bool {
	first := len(messages)
	for first >= 2 && slices.ContainsFunc(messages[first-1].Content, func(b any) bool { b2, ok := b.(*block); return ok && b2.CallID != "" }) {
		first -= 2
	}
	if first == len(messages) {
		return false
	}
	_, isThought := messages[first].Content[0].(json.RawMessage)
	return !isThought
}

// history alternates the roles, and starts and ends with the user.
func history(stored []transcript.Message) []message {
	var messages []message
	add := func(role string, content ...any) {
		if last := len(messages) - 1; last >= 0 && messages[last].Role == role {
			messages[last].Content = append(messages[last].Content, content...)
		} else if len(content) > 0 {
			messages = append(messages, message{role, content})
		}
	}
	for _, m := range api.UniqueIDs(stored, api.IsPlain) {
		switch m.Role {
		case transcript.Assistant:
			add(transcript.Assistant, replyBlocks(m)...)
		case transcript.Tool:
			// A result that is marked as an error may hold only text.
			add(transcript.User, &block{Type: "tool_result", CallID: m.CallID, Content: parts(api.ResultText(m), m.Images), IsError: m.Failed && len(m.Images) == 0})
		default:
			add(transcript.User, parts(m.Content, m.Images)...)
		}
	}
	if len(messages) == 0 || messages[0].Role != transcript.User {
		messages = slices.Insert(messages, 0, message{transcript.User, parts("(The conversation begins.)", nil)})
	}
	if messages[len(messages)-1].Role != transcript.User {
		add(transcript.User, parts("(Continue.)", nil)...)
	}
	return messages
}

func replyBlocks(m transcript.Message) (content []any) {
	for _, piece := range api.Pieces(m) {
		switch call := piece.Call; {
		case piece.Thought != nil:
			content = append(content, piece.Thought)
		case call != nil:
			content = append(content, &block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: json.RawMessage(call.Arguments)})
		default:
			content = append(content, &block{Type: "text", Text: piece.Text})
		}
	}
	return content
}

func parts(text string, images []transcript.Image) (content []any) {
	if !api.IsBlank(text) {
		content = append(content, &block{Type: "text", Text: text})
	}
	for _, image := range images {
		content = append(content, &block{Type: "image", Source: &source{"base64", image.MIME, image.Data}})
	}
	return content
}
