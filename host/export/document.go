// Package export writes a session as JSON, Markdown or HTML, and reads the JSON back.
package export

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/transcript"
)

// FormatVersion marks sidecar's own exports. Hermes' have none.
const FormatVersion = 1

// Document is the JSON export. Its keys are Hermes', so that either program reads the other's.
type Document struct {
	Format          int       `json:"sidecar_format,omitempty"`
	ID              string    `json:"id"`
	Source          string    `json:"source"`
	Title           string    `json:"title"`
	Model           string    `json:"model"`
	Cwd             string    `json:"cwd"`
	SystemPrompt    string    `json:"system_prompt"`
	ParentSessionID *string   `json:"parent_session_id"`
	StartedAt       float64   `json:"started_at"`
	MessageCount    int       `json:"message_count"`
	ToolCallCount   int       `json:"tool_call_count"`
	InputTokens     int       `json:"input_tokens"`
	OutputTokens    int       `json:"output_tokens"`
	Archived        Flag      `json:"archived"`
	Toolsets        []string  `json:"toolsets,omitzero"`
	Messages        []Message `json:"messages"`
}

// Message is one row of a Document.
type Message struct {
	ID         int64              `json:"id"`
	SessionID  string             `json:"session_id"`
	Role       string             `json:"role"`
	Content    Content            `json:"content"`
	ToolCallID string             `json:"tool_call_id,omitempty"`
	ToolCalls  Calls              `json:"tool_calls,omitempty"`
	ToolName   string             `json:"tool_name,omitempty"`
	Timestamp  float64            `json:"timestamp"`
	Reasoning  string             `json:"reasoning,omitempty"`
	Active     *Flag              `json:"active"` // absent means active
	Context    string             `json:"context,omitempty"`
	Failed     bool               `json:"failed,omitempty"`
	Via        string             `json:"via,omitempty"`
	Images     []transcript.Image `json:"images,omitempty"`
	Layout     []transcript.Block `json:"layout,omitempty"`
	Origin     string             `json:"origin,omitempty"`
}

type Call struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string    `json:"name"`
		Arguments Arguments `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

func (m Message) active() bool { return m.Active == nil || bool(*m.Active) }

// Fill sets the messages and their counts, with every text passed through filter.
func (d *Document) Fill(messages []transcript.Message, filter func(string) string) {
	d.Format, d.Messages = FormatVersion, make([]Message, len(messages))
	d.MessageCount, d.ToolCallCount = 0, 0
	d.Title, d.SystemPrompt = filter(d.Title), filter(d.SystemPrompt)
	for i, m := range messages {
		row := Message{
			ID: m.ID, SessionID: d.ID, Role: m.Role, Content: Content(filter(m.Content)), ToolCallID: m.CallID, ToolName: m.ToolName,
			Timestamp: m.Time, Reasoning: filter(m.Reasoning), Active: new(Flag(!m.Inactive)), Context: filter(m.Context), Failed: m.Failed, Via: m.Via, Images: m.Images,
		}
		// A signed thought cannot be masked, and a layout counts the bytes of the text as it was.
		masked := func(b transcript.Block) bool { return filter(string(b.Thought)) != string(b.Thought) }
		if row.Origin = m.Origin; string(row.Content) == m.Content && row.Reasoning == m.Reasoning && !slices.ContainsFunc(m.Layout, masked) {
			row.Layout = m.Layout
		}
		for _, each := range m.Calls {
			call := Call{ID: each.ID, Type: "function", Extra: each.Extra}
			call.Function.Name, call.Function.Arguments = each.Name, Arguments(filter(each.Arguments))
			row.ToolCalls = append(row.ToolCalls, call)
		}
		if d.Messages[i] = row; row.active() {
			d.MessageCount++
			d.ToolCallCount += len(m.Calls)
		}
	}
}

// JSON has every message, also those that were rewound.
func (d *Document) JSON() (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(d)
	return text.String(), err
}
