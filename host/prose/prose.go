// Package prose turns streamed Markdown into sentences to be spoken, without
// its code, tables and addresses. The result does not depend on how the text is cut.
package prose

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// maxHead bounds the markers at the start of a line.
const maxHead = 200

// Reader takes one message, a piece at a time. The zero value is ready.
type Reader struct {
	sentences

	head    []rune // the start of the line, while its kind is not known
	kind    lineKind
	fence   string // that opened the code block; empty outside one
	inList  bool
	inProse bool // the line before was prose, which an indented one continues
}

type lineKind int

const (
	unknown lineKind = iota
	paragraph
	heading
	skipped
)

// Add returns the sentences that text completes.
func (r *Reader) Add(text string) []string {
	for _, c := range text {
		r.take(c)
	}
	return r.drain()
}

// End returns the rest, and makes the reader ready for another message.
func (r *Reader) End() []string {
	r.take('\n')
	r.cut()
	rest := r.drain()
	*r = Reader{}
	return rest
}

func (r *Reader) take(c rune) {
	if c == '\r' || c == '\uFEFF' {
		return
	}
	if r.kind == unknown {
		if c != '\n' && len(r.head) < maxHead && (unicode.IsDigit(c) || strings.ContainsRune(" \t>#-*+.)`~=_", c)) {
			r.head = append(r.head, c)
			return
		}
		r.beginLine(string(r.head), c == '\n')
	}
	switch {
	case c == '\n':
		r.endLine()
	case r.kind == skipped:
	case c == '|' && !r.inCode(): // a table's row
		r.text, r.kind = r.text[:bytes.LastIndexByte(r.text, '\n')+1], skipped
		r.cut()
	default:
		r.write(c)
	}
}

var marker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[ \t>]*(?:(#{1,6})[ \t]+|([-*+]|\d{1,3}[.)])[ \t]+)?`)
})

// beginLine decides the line's kind by its head, which may be all of it.
func (r *Reader) beginLine(head string, isWhole bool) {
	parts := marker().FindStringSubmatch(head)
	rest, isHeading, isItem := head[len(parts[0]):], parts[1] != "", parts[2] != ""
	indented := strings.HasPrefix(head, "    ") || strings.HasPrefix(head, "\t")
	r.kind = skipped
	switch {
	case r.fence != "":
		if isWhole && !isItem && !isHeading && strings.HasPrefix(rest, r.fence) && strings.Trim(rest, r.fence[:1]+" \t") == "" {
			r.fence = ""
		}
	case strings.HasPrefix(rest, "```"), strings.HasPrefix(rest, "~~~"):
		r.fence = rest[:len(rest)-len(strings.TrimLeft(rest, rest[:1]))]
	case isWhole && !strings.ContainsFunc(rest, unicode.IsDigit): // blank, or a rule
	case indented && !r.inProse && !r.inList: // code
	case isHeading:
		r.kind = heading
	default:
		r.kind = paragraph
		r.inList = isItem || r.inList && (r.inProse || parts[0] != "")
	}
	if r.kind != paragraph || isItem {
		r.cut()
	}
	if r.kind != skipped {
		for _, c := range rest {
			r.write(c)
		}
	}
}

func (r *Reader) endLine() {
	if r.kind != skipped {
		r.write('\n')
	}
	if r.kind == heading {
		r.cut()
	}
	r.head, r.kind, r.inProse = r.head[:0], unknown, r.kind == paragraph
}
