package api

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/transcript"
)

// Piece is one block of an assistant's message: a thought, a call, or else text.
type Piece struct {
	Thought     json.RawMessage
	Call        *transcript.Call
	Text, Phase string
}

// Pieces takes a message apart, in the order that the model wrote it and fit to be sent.
func Pieces(m transcript.Message) []Piece {
	var pieces []Piece
	text, calls, spoken := m.Content, m.Calls, 0
	add := func(block transcript.Block) {
		switch {
		case block.Thought != nil:
			pieces = append(pieces, Piece{Thought: block.Thought})
			return
		case block.Call && len(calls) > 0:
			pieces, calls = append(pieces, Piece{Call: new(Sendable(calls[0]))}), calls[1:]
		default:
			end := min(max(block.Text, 0), len(text))
			part := text[:end]
			if text = text[end:]; IsBlank(part) {
				return
			}
			pieces = append(pieces, Piece{Text: part, Phase: block.Phase})
		}
		spoken = len(pieces)
	}
	for _, block := range m.Layout {
		add(block)
	}
	add(transcript.Block{Text: len(text)})
	for len(calls) > 0 {
		add(transcript.Block{Call: true})
	}
	return pieces[:spoken] // a thought that led to nothing is refused
}

// Layout collects a reply that comes in blocks.
type Layout struct {
	blocks []transcript.Block
	calls  []transcript.Call
	ids    map[string]bool
}

// Thought adds what the provider wants back unchanged.
func (l *Layout) Thought(thought any) {
	// This is the spelling that it will have after a trip through the database.
	if data, err := json.Marshal(thought); err == nil {
		l.blocks = append(l.blocks, transcript.Block{Thought: data})
	}
}

// Text adds the next bytes of the reply's text.
func (l *Layout) Text(length int, phase string) {
	if length > 0 {
		l.blocks = append(l.blocks, transcript.Block{Text: length, Phase: phase})
	}
}

// Call adds a call. No arguments mean none only if the model was free to write some.
func (l *Layout) Call(id, name, arguments string, cutShort bool) {
	if strings.TrimSpace(arguments) == "" && !cutShort {
		arguments = "{}"
	}
	if l.ids == nil {
		l.ids = map[string]bool{"": true}
	}
	if l.ids[id] {
		id = "call_" + rand.Text()
	}
	l.ids[id] = true
	l.calls = append(l.calls, transcript.Call{ID: id, Name: name, Arguments: arguments})
	l.blocks = append(l.blocks, transcript.Block{Call: true})
}

// Message has the calls, and the layout if there is more to it than text and calls.
func (l *Layout) Message() transcript.Message {
	if slices.ContainsFunc(l.blocks, func(b transcript.Block) bool { return b.Thought != nil || b.Phase != "" }) {
		return transcript.Message{Calls: l.calls, Layout: l.blocks}
	}
	return transcript.Message{Calls: l.calls}
}
