package output

import (
	"strings"
	"unicode/utf8"
)

// Text makes bytes safe for JSON and protobuf: NUL and invalid UTF-8 become U+FFFD.
func Text(data []byte) string {
	return strings.ReplaceAll(strings.ToValidUTF8(string(data), "\uFFFD"), "\x00", "\uFFFD")
}

// cost is the size of a rune in a JSON string. Limits count this, so that a
// result full of newlines or control bytes still fits the host's cap whole.
func cost(r rune) int {
	switch {
	case r == '\n' || r == '\r' || r == '\t' || r == '"' || r == '\\':
		return 2
	case r < ' ' || r == '\u2028' || r == '\u2029':
		return len(`\u0000`)
	}
	return utf8.RuneLen(r)
}

// First returns the longest start of text that takes at most limit bytes in JSON.
func First(text string, limit int) string {
	for i, r := range text {
		if limit -= cost(r); limit < 0 {
			return text[:i]
		}
	}
	return text
}

// Last returns the longest end of text that takes at most limit bytes in JSON.
func Last(text string, limit int) string {
	for end := len(text); end > 0; {
		r, size := utf8.DecodeLastRuneInString(text[:end])
		if limit -= cost(r); limit < 0 {
			return text[end:]
		}
		end -= size
	}
	return text
}

// Tail keeps the last Limit bytes of a stream, in at most twice that memory.
type Tail struct {
	Limit int
	// Total counts every byte that was added.
	Total int64
	kept  []byte
}

// Add appends data.
func (t *Tail) Add(data []byte) {
	t.Total += int64(len(data))
	data = data[max(0, len(data)-t.Limit):]
	if len(t.kept)+len(data) > 2*t.Limit {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)+len(data)-t.Limit:]...)
	}
	t.kept = append(t.kept, data...)
}

// Bytes returns what is kept, from the start of a rune. It is valid until the next Add.
func (t *Tail) Bytes() []byte {
	kept := t.kept[max(0, len(t.kept)-t.Limit):]
	if t.Total > int64(len(kept)) {
		for i := 1; i < utf8.UTFMax && len(kept) > 0 && !utf8.RuneStart(kept[0]); i++ {
			kept = kept[1:]
		}
	}
	return kept
}
