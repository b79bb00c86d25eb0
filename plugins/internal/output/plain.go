// Package output turns what a program writes, of any size and encoding, into
// text of a bounded size for the model and for viewers.
package output

import "bytes"

const (
	escape = 0x1b
	bell   = 0x07
	// maxSequenceBytes keeps a stray escape in binary data from swallowing what follows.
	maxSequenceBytes = 4096
)

type place int

const (
	inText place = iota
	afterEscape
	inIntermediate // ESC ( B and the like
	inControl      // CSI
	inString       // OSC, DCS and the like
)

// Stripper removes ANSI escape sequences from a stream, however it is split.
type Stripper struct {
	// Terminal also turns CRLF into LF, which undoes what a terminal adds.
	Terminal bool

	place  place
	length int
	heldCR bool
}

// Strip returns the text in chunk, whose memory it reuses.
func (s *Stripper) Strip(chunk []byte) []byte {
	text := s.stripEscapes(chunk)
	if !s.Terminal || len(text) == 0 {
		return text
	}
	if s.heldCR {
		text = append([]byte{'\r'}, text...)
	}
	text, s.heldCR = bytes.CutSuffix(text, []byte("\r"))
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

func (s *Stripper) stripEscapes(chunk []byte) []byte {
	if s.place == inText && bytes.IndexByte(chunk, escape) < 0 {
		return chunk
	}
	text := chunk[:0]
	for _, b := range chunk {
		if !s.swallows(b) {
			s.place = inText
			text = append(text, b)
		}
	}
	return text
}

func (s *Stripper) swallows(b byte) bool {
	if b == escape {
		s.place, s.length = afterEscape, 0
		return true
	}
	if s.length++; s.place == inText || s.length > maxSequenceBytes || b == '\n' {
		return false
	}
	switch {
	case s.place == inString:
		if b == bell {
			s.place = inText
		}
	case b < ' ' || b > '~':
		return false
	case s.place == inControl:
		if b >= '@' {
			s.place = inText
		}
	case b < '0':
		s.place = inIntermediate
	case s.place == afterEscape && b == '[':
		s.place = inControl
	case s.place == afterEscape && bytes.IndexByte([]byte("]PX^_"), b) >= 0:
		s.place = inString
	default:
		s.place = inText
	}
	return true
}
