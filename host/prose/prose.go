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

const (
	// maxHead bounds the markers at the start of a line.
	maxHead = 200
	// codeIndent is how much further in than its surroundings a line is code.
	codeIndent = 4
)

// Reader takes one message, a piece at a time. The zero value is ready.
type Reader struct {
	sentences

	head    []rune // the start of the line, while its kind is not known
	kind    lineKind
	fence   string // that opened the code block; empty outside one
	margin  int    // the column of that fence
	listed  int    // the column of the last list item's text; 0 outside a list
	inProse bool   // the line before was prose, which an indented one continues
}

type lineKind int

const (
	unknown lineKind = iota
	paragraph
	heading
	opening // it begins with a fence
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
		if c != '\n' && len(r.head) < maxHead && (unicode.IsDigit(c) || strings.ContainsRune(" \t>#-*+.)`~=_$", c)) {
			r.head = append(r.head, c)
			return
		}
		r.beginLine(string(r.head), c == '\n')
	}
	switch {
	case c == '\n':
		r.endLine()
	case r.kind == opening && c == rune(r.fence[0]): // no block after all, since it ends on this line
		r.kind = skipped
		if c == '`' {
			r.kind, r.opener, r.code = paragraph, len(r.fence), r.code[:0]
			r.write(c)
		}
		r.fence = ""
	case r.kind >= opening:
	case (c == '|' || '│' <= c && c <= '╿') && !r.inCode(): // a row of a table, or of a drawing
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
	column := len(parts[0]) + 3*strings.Count(parts[0], "\t")
	indent := len(strings.ReplaceAll(head[:len(head)-len(strings.TrimLeft(head, " \t"))], "\t", "    "))
	r.kind = skipped
	switch {
	case r.fence != "":
		if isWhole && !isItem && !isHeading && column < r.margin+codeIndent && strings.HasPrefix(rest, r.fence) && strings.Trim(rest, r.fence[:1]+" \t") == "" {
			r.fence = ""
		}
	case strings.HasPrefix(rest, "```"), strings.HasPrefix(rest, "~~~"), strings.HasPrefix(rest, "$$"):
		if info := strings.TrimLeft(rest, rest[:1]); !strings.Contains(info, rest[:1]) {
			r.kind, r.fence, r.margin = opening, rest[:len(rest)-len(info)], column
		}
	case isWhole && !strings.ContainsFunc(rest, unicode.IsDigit): // blank, or a rule
	case !r.inProse && (r.listed == 0 || !isItem) && indent >= r.listed+codeIndent: // code
	case isHeading:
		r.kind = heading
	default:
		r.kind = paragraph
		if isItem {
			r.listed = column
		} else if !r.inProse && column == 0 {
			r.listed = 0
		}
	}
	if r.kind != paragraph || isItem {
		r.cut()
	}
	if r.kind < opening {
		for _, c := range rest {
			r.write(c)
		}
	}
}

func (r *Reader) endLine() {
	if r.inCode() && r.opener >= len("```") { // a block that was opened at the end of a line of prose
		r.kind, r.fence, r.margin, r.opener = opening, strings.Repeat("`", r.opener), r.listed, 0
	}
	if r.kind < opening {
		r.write('\n')
	}
	if r.kind == heading || r.kind == opening {
		r.cut()
	}
	r.head, r.kind, r.inProse = r.head[:0], unknown, r.kind == paragraph
}
