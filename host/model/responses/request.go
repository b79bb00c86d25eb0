package responses

import (
	"encoding/json"

	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/transcript"
)

type prompt struct {
	Tools        []tool `json:"tools,omitempty"`
	Instructions string `json:"instructions,omitempty"`
	Input        []any  `json:"input"` // each an input, or a thought as it came
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is on unless it is sent, and would make every optional argument a required one.
	Strict bool `json:"strict"`
}

// input has no id of its own, which the server would look for in what it did not store.
type input struct {
	Type      string `json:"type"`
	Role      string `json:"role,omitempty"`
	Phase     string `json:"phase,omitempty"`
	Content   any    `json:"content,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    any    `json:"output,omitempty"`
}

type part struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	Image  string `json:"image_url,omitempty"`
	Detail string `json:"detail,omitempty"`
}

func encode(model api.Model, request api.Request, q quirks) ([]byte, error) {
	options, reasoning := map[string]any{"store": false}, map[string]any{}
	if !q.noEncrypted {
		options["include"] = []string{"reasoning.encrypted_content"}
	}
	if !q.noSummary {
		reasoning["summary"] = "auto"
	}
	if model.Effort != "" {
		reasoning["effort"] = model.Effort
	}
	if len(reasoning) > 0 {
		options["reasoning"] = reasoning
	}
	if model.MaxOutput > 0 {
		options["max_output_tokens"] = model.MaxOutput
	}
	p := prompt{Instructions: request.System, Input: history(request.Messages)}
	for _, t := range request.Tools {
		p.Tools = append(p.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Parameters()})
	}
	return model.Encode(options, p)
}

func history(stored []transcript.Message) []any {
	items := make([]any, 0, len(stored))
	for _, m := range api.UniqueIDs(stored, api.IsPlain) {
		switch {
		case m.Role == transcript.Assistant:
			for _, piece := range api.Pieces(m) {
				items = append(items, replyItem(piece))
			}
		case m.Role == transcript.Tool:
			items = append(items, input{Type: "function_call_output", CallID: m.CallID, Output: content(api.ResultText(m), m.Images)})
		case !api.IsBlank(m.Content) || len(m.Images) > 0:
			items = append(items, input{Type: "message", Role: m.Role, Content: content(m.Content, m.Images)})
		}
	}
	return items
}

func replyItem(piece api.Piece) any {
	if piece.Thought != nil {
		return piece.Thought
	}
	if call := piece.Call; call != nil {
		return input{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.Arguments}
	}
	return input{Type: "message", Role: transcript.Assistant, Phase: piece.Phase, Content: piece.Text}
}

// content is a string unless there are images.
func content(text string, images []transcript.Image) any {
	if len(images) == 0 {
		return text
	}
	var parts []part
	if !api.IsBlank(text) {
		parts = append(parts, part{Type: "input_text", Text: text})
	}
	for _, image := range images {
		parts = append(parts, part{Type: "input_image", Image: api.DataURL(image), Detail: "auto"})
	}
	return parts
}
