package session

import (
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

// adoptHistory makes the conversation the caller's, and returns it as it will be. A caller
// keeps only what was said, so where a stored turn says the same, it stays, with its calls
// and their results. What is cut stays stored, as after any rewind. It needs writeMu.
func (s *Session) adoptHistory(c *change, theirs []transcript.Message) []transcript.Message {
	stored, given, kept := turnsOf(s.history), turnsOf(theirs), 0
	for len(stored) > 0 && len(given) > 0 && slices.Contains(wordings(stored[0]), wordings(given[0])[0]) {
		kept, stored, given = kept+len(stored[0]), stored[1:], given[1:]
	}
	if len(stored)+len(given) == 0 {
		return s.history
	}
	result := wire.Mutation{SessionID: s.ID, Operation: "rewind", RewoundCount: new(len(s.history) - kept)}
	if kept < len(s.history) {
		s.cutHistory(c, kept)
		c.then(func() { s.history = append(s.history, c.messages...) })
	}
	displaced := map[wording][][]transcript.Message{}
	for _, turn := range stored {
		for _, said := range wordings(turn) {
			displaced[said] = append(displaced[said], turn)
		}
	}
	for _, turn := range given {
		if said := wordings(turn)[0]; len(displaced[said]) > 0 {
			turn, displaced[said] = displaced[said][0], displaced[said][1:]
		}
		for _, m := range turn {
			m.ID, m.Images = 0, slices.DeleteFunc(slices.Clone(m.Images), isUnusable)
			c.add(m)
		}
	}
	c.row.Revision++
	result.Revision, result.ExecutionGeneration = c.row.Revision, c.row.Generation
	c.then(func() { s.emit(wire.SessionUpdated.Type, result) })
	return slices.Concat(s.history[:kept], c.messages)
}

// turnsOf splits a conversation before each input but the first, which notes may precede.
func turnsOf(messages []transcript.Message) (turns [][]transcript.Message) {
	start, begun := 0, false
	for i, m := range messages {
		if m.BeginsTurn() && begun {
			turns, start = append(turns, messages[start:i]), i
		}
		begun = begun || m.Via == ""
	}
	if start < len(messages) {
		turns = append(turns, messages[start:])
	}
	return turns
}

// wording is what was said in a turn.
type wording struct{ input, reply string }

// wordings are the ways a caller may have kept a turn: with all that the model said, or with its last reply alone.
// Replies are compared without white space, which callers trim and put between them.
func wordings(turn []transcript.Message) []wording {
	var input, last string
	var all strings.Builder
	for _, m := range turn {
		if m.BeginsTurn() {
			input = strings.TrimSpace(m.Content)
		} else if m.Role == transcript.Assistant {
			last = strings.Join(strings.Fields(m.Content), "")
			all.WriteString(last)
		}
	}
	return slices.Compact([]wording{{input, all.String()}, {input, last}})
}
