package transcript

import (
	"slices"
	"strings"
)

// Budget is what a session knows about fitting its history into the model's
// window. The stored transcript itself is never shortened.
type Budget struct {
	// Summary stands, for the model, for the messages up to the one with id Through.
	Summary string `json:"summary,omitempty"`
	Through int64  `json:"through,omitempty"`
	// Window is the limit that the server has revealed; zero if it has not.
	Window int `json:"window,omitempty"`
	// Bytes and Tokens are the size of the latest request, by our count and by the server's.
	Bytes  int `json:"bytes,omitempty"`
	Tokens int `json:"tokens,omitempty"`
}

// maxRequestBytes is how much of a summarised request is repeated word for word.
const maxRequestBytes = 4 << 10

// Recent returns the messages that the summary does not cover.
func (b Budget) Recent(messages []Message) []Message {
	start, _ := slices.BinarySearchFunc(messages, b.Through+1, func(m Message, id int64) int { return int(m.ID - id) })
	return messages[start:]
}

// Apply replaces the summarised messages. The request that is being worked on
// is kept even if the summary covers it.
func (b Budget) Apply(messages []Message) []Message {
	if b.Through == 0 {
		return messages
	}
	recent := b.Recent(messages)
	view := []Message{{Role: User, Via: Host, Content: "[The conversation so far was summarised to save space.]\n" + b.Summary}}
	// Notes can come before a turn's request as well as after it.
	if first := slices.IndexFunc(recent, func(m Message) bool { return m.Via == "" }); first < 0 || !recent[first].BeginsTurn() {
		if i := LastTurn(messages[:len(messages)-len(recent)]); i >= 0 {
			view = append(view, Message{Role: User, Content: Clip(messages[i].Content, maxRequestBytes), Context: Clip(messages[i].Context, maxRequestBytes)})
		}
	}
	return append(view, recent...)
}

// BeginsTurn reports whether the user submitted this message as an input.
func (m Message) BeginsTurn() bool { return m.Role == User && m.Via == "" }

// LastTurn returns the index at which the latest turn begins, or -1.
func LastTurn(messages []Message) int {
	for i, m := range slices.Backward(messages) {
		if m.BeginsTurn() {
			return i
		}
	}
	return -1
}

// Size is roughly how many bytes of a request the messages take.
func Size(messages ...Message) (size int) {
	const framing, perImage = 16, 4000 // a picture costs about a thousand tokens, whatever its file's size
	for _, m := range messages {
		size += framing + len(m.Content) + len(m.Context) + perImage*len(m.Images)
		for _, call := range m.Calls {
			size += framing + len(call.Name) + len(call.Arguments)
		}
	}
	return size
}

// Clip keeps the two ends of a text that is longer than size bytes.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size/2]+"\n[…]\n"+text[len(text)-size/2:], "")
}
