package runs

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/host/transcript"
)

// request is the body of POST /v1/runs. Callers add keys for other gateways, so unknown ones are ignored.
type request struct {
	Input        json.RawMessage `json:"input"`
	Model        string          `json:"model"`
	SessionID    string          `json:"session_id"`
	Instructions string          `json:"instructions"`
	History      []item          `json:"conversation_history"`
}

// item is a message, or a part of one's content.
type item struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`

	Type     string          `json:"type"`
	Text     string          `json:"text"`
	ImageURL json.RawMessage `json:"image_url"`
}

// fromWebUI recognises hermes-webui, which leaves out an empty history, joins all replies
// of a run into one text, and shows why a run failed but not why one was refused.
func fromWebUI(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("X-Hermes-Session-Key"), "webui:")
}

func (q request) prompt(r *http.Request) (session.Run, error) {
	run := session.Run{
		SessionID: cmp.Or(q.SessionID, r.Header.Get("X-Hermes-Session-Id")), Key: r.Header.Get("Idempotency-Key"),
		Model: q.Model, Instructions: q.Instructions,
	}
	input, history := q.Input, q.History
	var messages []item
	if json.Unmarshal(input, &messages) == nil && len(messages) > 0 && messages[0].Type != "text" && messages[0].Content != nil {
		last := len(messages) - 1
		if role := messages[last].Role; role != "" && role != transcript.User {
			return run, errors.New("input: the last message must be the user's")
		}
		input, history = messages[last].Content, append(history, messages[:last]...)
	}
	var err error
	if run.Input, err = readContent(input); err != nil {
		return run, fmt.Errorf("input: %w", err)
	} else if strings.TrimSpace(run.Input.Content) == "" && len(run.Input.Images) == 0 {
		return run, errors.New("input: required; give the user's message as a string")
	}
	if history != nil || fromWebUI(r) {
		run.History = []transcript.Message{}
	}
	for i, entry := range history {
		m, err := readContent(entry.Content)
		switch m.Role = entry.Role; {
		case m.Role == transcript.Tool: // a result without its call would be refused by the model
		case err != nil:
			return run, fmt.Errorf("conversation_history[%d]: %w", i, err)
		case m.Role == transcript.User:
			run.History = append(run.History, m)
		case m.Role == transcript.Assistant:
			if m.Images = nil; strings.TrimSpace(m.Content) != "" {
				run.History = append(run.History, m)
			}
		case m.Role == "system" || m.Role == "developer":
			run.Instructions += "\n\n" + m.Content
		default:
			return run, fmt.Errorf("conversation_history[%d]: role must be user, assistant or system", i)
		}
	}
	return run, nil
}

func readContent(raw json.RawMessage) (m transcript.Message, err error) {
	if raw == nil || json.Unmarshal(raw, &m.Content) == nil {
		return m, nil
	}
	var parts []item
	if json.Unmarshal(raw, &parts) != nil {
		return m, errors.New("must be a string, or a list of text and image_url parts")
	}
	var texts []string
	for _, part := range parts {
		switch part.Type {
		case "text", "input_text", "output_text":
			texts = append(texts, part.Text)
		case "image_url", "input_image":
			picture, err := readPicture(part.ImageURL)
			if err != nil {
				return m, err
			}
			m.Images = append(m.Images, picture)
		case "thinking", "reasoning", "tool_use", "tool_result": // of a conversation that another back end began
		default:
			return m, fmt.Errorf("a part of type %.40q cannot be read; send text and image_url parts", part.Type)
		}
	}
	m.Content = strings.Join(texts, "\n")
	return m, nil
}

// readPicture fetches nothing: the host would reach addresses for a caller with nobody's consent.
func readPicture(raw json.RawMessage) (transcript.Image, error) {
	var image struct{ URL string }
	if json.Unmarshal(raw, &image.URL) != nil {
		_ = json.Unmarshal(raw, &image) // an empty URL is refused below
	}
	_, encoded, found := strings.Cut(image.URL, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if !strings.HasPrefix(image.URL, "data:") || !found || err != nil {
		return transcript.Image{}, errors.New("a picture must be sent in place, as data:image/png;base64,…")
	}
	return transcript.Image{MIME: http.DetectContentType(data), Data: data}, nil
}
