package openai

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/transcript"
)

// payload ends with the messages, so that each request starts with the bytes of the one before.
type payload struct {
	Model         string          `json:"model"`
	Stream        bool            `json:"stream"`
	StreamOptions json.RawMessage `json:"stream_options,omitempty"`
	Effort        string          `json:"reasoning_effort,omitempty"`
	Tools         []tool          `json:"tools,omitempty"`
	Messages      []message       `json:"messages"`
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
}

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

func newPayload(model, effort string, request api.Request, q quirks) payload {
	p := payload{Model: model, Stream: true, Effort: effort, Messages: history(request, q)}
	if !q.noUsage {
		p.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	for _, t := range request.Tools {
		if len(t.Schema) == 0 {
			t.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		p.Tools = append(p.Tools, tool{Type: "function", Function: function{Name: t.Name, Description: t.Description, Parameters: t.Schema}})
	}
	return p
}

func (p payload) encode() ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(p); err != nil {
		return nil, fmt.Errorf("a tool's schema or a stored call is not valid JSON: %w", err)
	}
	return buffer.Bytes(), nil
}

func history(request api.Request, q quirks) []message {
	messages := make([]message, 0, len(request.Messages)+1)
	if !isBlank(request.System) {
		messages = append(messages, message{Role: "system", Content: request.System})
	}
	// A result cannot hold images, and nothing may come between the results of one reply.
	var pictures []part
	for i, m := range request.Messages {
		switch {
		case m.Role == transcript.Tool:
			if isBlank(m.Content) {
				m.Content = "(no output)"
			}
			messages = append(messages, message{Role: m.Role, Content: m.Content, CallID: m.CallID})
			if len(m.Images) > 0 {
				pictures = append(pictures, parts("Images from the result of call "+m.CallID+":", m.Images)...)
			}
			if last := i+1 == len(request.Messages) || request.Messages[i+1].Role != transcript.Tool; last && pictures != nil {
				messages = append(messages, message{Role: transcript.User, Content: pictures})
				pictures = nil
			}
		case len(m.Calls) > 0:
			messages = append(messages, withCalls(m))
		case len(m.Images) > 0:
			messages = append(messages, message{Role: m.Role, Content: parts(m.Content, m.Images)})
		case !isBlank(m.Content):
			messages = append(messages, message{Role: m.Role, Content: m.Content})
		default:
			continue
		}
		if q.echoReasoning && m.Role == transcript.Assistant {
			messages[len(messages)-1].Reasoning = new(m.Reasoning)
		}
	}
	return messages
}

func withCalls(m transcript.Message) message {
	out := message{Role: m.Role, Calls: make([]tool, len(m.Calls))}
	if !isBlank(m.Content) {
		out.Content = m.Content
	}
	for i, call := range m.Calls {
		// Servers parse old arguments, and would refuse the session for ever after one bad call.
		if !isObject([]byte(call.Arguments)) {
			call.Arguments = "{}"
		}
		out.Calls[i] = tool{
			ID: call.ID, Type: "function", Extra: call.Extra,
			Function: function{Name: cmp.Or(call.Name, "unnamed"), Arguments: call.Arguments},
		}
	}
	return out
}

func parts(text string, images []transcript.Image) []part {
	var all []part
	if !isBlank(text) {
		all = append(all, part{Type: "text", Text: text})
	}
	for _, image := range images {
		p := part{Type: "image_url"}
		p.Image.URL = "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		all = append(all, p)
	}
	return all
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func isObject(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && text[0] == '{' && text[len(text)-1] == '}' && json.Valid(text)
}
