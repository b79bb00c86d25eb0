package openai

import (
	"encoding/json"
	"strings"

	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/transcript"
)

// unsigned is what Gemini takes in place of a signature on a call that it did not make.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

type prompt struct {
	Tools    []tool    `json:"tools,omitempty"`
	Messages []message `json:"messages"`
}

type tool struct {
	ID       string          `json:"id,omitempty"`
	Type     string          `json:"type"`
	Function function        `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

// function is a tool's definition or a call of it.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

type message struct {
	Role      string  `json:"role"`
	Content   any     `json:"content"` // a string, parts, or null beside calls
	Calls     []tool  `json:"tool_calls,omitempty"`
	CallID    string  `json:"tool_call_id,omitempty"`
	Reasoning *string `json:"reasoning_content,omitempty"`

	Details []json.RawMessage `json:"reasoning_details,omitempty"`
}

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

func encode(model api.Model, request api.Request, q quirks) ([]byte, error) {
	options := map[string]any{}
	if !q.noUsage {
		options["stream_options"] = map[string]any{"include_usage": true}
	}
	if model.Effort != "" {
		options["reasoning_effort"] = model.Effort
	}
	if model.MaxOutput > 0 && q.completionTokens {
		options["max_completion_tokens"] = model.MaxOutput
	} else if model.MaxOutput > 0 {
		options["max_tokens"] = model.MaxOutput
	}
	if q.shortIDs {
		request.Messages = api.UniqueIDs(request.Messages, func(id string) bool {
			return len(id) == 9 && api.IsPlain(id) && !strings.ContainsAny(id, "_-")
		})
	}
	p := prompt{Messages: history(request, q)}
	for _, t := range request.Tools {
		p.Tools = append(p.Tools, tool{Type: "function", Function: function{Name: t.Name, Description: t.Description, Parameters: t.Parameters()}})
	}
	return model.Encode(options, p)
}

func history(request api.Request, q quirks) []message {
	messages := make([]message, 0, len(request.Messages)+1)
	if !api.IsBlank(request.System) {
		messages = append(messages, message{Role: "system", Content: request.System})
	}
	// A result cannot hold images, and nothing may come between the results of one reply.
	var pictures []part
	for i, m := range request.Messages {
		switch {
		case m.Role == transcript.Tool:
			messages = append(messages, message{Role: m.Role, Content: api.ResultText(m), CallID: m.CallID})
			if len(m.Images) > 0 {
				pictures = append(pictures, parts("Images from the result of call "+m.CallID+":", m.Images)...)
			}
			if last := i+1 == len(request.Messages) || request.Messages[i+1].Role != transcript.Tool; last && pictures != nil {
				messages = append(messages, message{Role: transcript.User, Content: pictures})
				pictures = nil
			}
		case len(m.Calls) > 0:
			messages = append(messages, withCalls(m, q))
		case len(m.Images) > 0:
			messages = append(messages, message{Role: m.Role, Content: parts(m.Content, m.Images)})
		case !api.IsBlank(m.Content):
			messages = append(messages, message{Role: m.Role, Content: m.Content})
		default:
			continue
		}
		for _, block := range m.Layout {
			if last := &messages[len(messages)-1]; block.Thought != nil {
				last.Details = append(last.Details, block.Thought)
			}
		}
		if q.echoReasoning && m.Role == transcript.Assistant {
			messages[len(messages)-1].Reasoning = new(m.Reasoning)
		}
	}
	return messages
}

func withCalls(m transcript.Message, q quirks) message {
	out := message{Role: m.Role, Calls: make([]tool, len(m.Calls))}
	if !api.IsBlank(m.Content) {
		out.Content = m.Content
	}
	for i, call := range m.Calls {
		call = api.Sendable(call)
		if q.signAll && i == 0 && call.Extra == nil {
			call.Extra = json.RawMessage(unsigned)
		}
		out.Calls[i] = tool{
			ID: call.ID, Type: "function", Extra: call.Extra,
			Function: function{Name: call.Name, Arguments: call.Arguments},
		}
	}
	return out
}

func parts(text string, images []transcript.Image) []part {
	var all []part
	if !api.IsBlank(text) {
		all = append(all, part{Type: "text", Text: text})
	}
	for _, image := range images {
		p := part{Type: "image_url"}
		p.Image.URL = api.DataURL(image)
		all = append(all, p)
	}
	return all
}
