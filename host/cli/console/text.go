// Package console is the terminal: keys in, a line editor, and text out that
// can never act as a control sequence.
package console

import (
	"fmt"
	"strings"
	"unicode"
)

const escape = 0x1b

// stripper removes escape sequences and control characters from a stream,
// wherever its chunks are cut.
type stripper struct {
	state    int
	returned bool // a carriage return is waiting to see whether a line feed follows
}

const (
	inText = iota
	afterEscape
	inSequence // ESC [, until a final byte
	inString   // ESC ] and its kin, until BEL or ESC \
)

func (s *stripper) strip(chunk string) string {
	var out strings.Builder
	for _, r := range chunk {
		switch {
		case r == '\n':
			// No sequence spans lines, so one that never ends cannot hide the rest.
			*s = stripper{}
			out.WriteByte('\n')
		case r == escape:
			s.state = afterEscape
		case s.state != inText:
			s.state = stateAfter(s.state, r)
		case r == '\r':
			s.returned = true
		case !isControl(r):
			if s.returned { // A progress bar's next frame may not overwrite the last.
				s.returned = false
				out.WriteByte('\n')
			}
			out.WriteRune(r)
		}
	}
	return out.String()
}

func stateAfter(state int, r rune) int {
	switch {
	case state == afterEscape && r == '[':
		return inSequence
	case state == afterEscape && strings.ContainsRune("]PX^_", r):
		return inString
	case state == afterEscape && r >= ' ' && r <= '/', state == inSequence && r < '@', state == inString && r != '\a':
		return state
	}
	return inText
}

// isControl includes the marks that reorder the text around them.
func isControl(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069
}

// Escape spells out control characters as JSON does, for text of which nothing may be hidden.
func Escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		if isControl(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
