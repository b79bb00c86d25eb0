package files

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxMatchBytes = 500

// match is a matching line, or a line of context around one.
type match struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Content string `json:"content"`
}

// grep searches one file at a time. Each goroutine needs its own copy.
type grep struct {
	pattern *regexp.Regexp
	// A matching line holds one of the needles, which is far quicker to test than the pattern.
	needles [][]byte
	folded  bool // the needles are in lower case

	context  int
	maxLines int // stop once there are this many; 0 only counts

	lines lineReader
	lower []byte
}

func newGrep(pattern string) (grep, error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return grep{}, fmt.Errorf(`pattern is not an RE2 regular expression (%w); escape symbols with \, or use target "files" for a glob`, err)
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return grep{}, err
	}
	g := grep{pattern: compiled}
	for _, needle := range g.required(parsed) {
		g.needles = append(g.needles, []byte(needle))
	}
	if g.folded {
		for i, needle := range g.needles {
			g.needles[i] = appendLower(nil, needle)
		}
	}
	return g, nil
}

// required returns strings of which every match holds one, or nil if it knows none.
func (g *grep) required(re *syntax.Regexp) []string {
	byLength := func(a, b string) int { return len(a) - len(b) }
	var best []string
	switch re.Op {
	case syntax.OpLiteral:
		folded := re.Flags&syntax.FoldCase != 0
		g.folded = g.folded || folded
		// U+FFFD matches any invalid byte, and K and S also fold to letters outside ASCII.
		pieces := strings.FieldsFunc(string(re.Rune), func(r rune) bool {
			return r == utf8.RuneError || folded && (r >= utf8.RuneSelf || strings.ContainsRune("KkSs", r))
		})
		if len(pieces) > 0 {
			best = []string{slices.MaxFunc(pieces, byLength)}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, sub := range re.Sub {
			found := g.required(sub)
			if found != nil && (best == nil || len(slices.MinFunc(found, byLength)) > len(slices.MinFunc(best, byLength))) {
				best = found
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			found := g.required(sub)
			if found == nil {
				return nil
			}
			best = append(best, found...)
		}
	}
	return best
}

func appendLower(to, text []byte) []byte {
	for _, b := range text {
		if b-'A' < 26 {
			b += 'a' - 'A'
		}
		to = append(to, b)
	}
	return to
}

func (g *grep) matches(line []byte) bool {
	haystack := line
	if g.folded && g.needles != nil {
		g.lower = appendLower(g.lower[:0], line)
		haystack = g.lower
	}
	for _, needle := range g.needles {
		if bytes.Contains(haystack, needle) {
			return g.pattern.Match(line)
		}
	}
	return g.needles == nil && g.pattern.Match(line)
}

// scan returns the lines to show and the number that matched.
func (g *grep) scan(ctx context.Context, file io.Reader) (shown []match, count int, err error) {
	head, err := g.lines.start(ctx, file)
	if err != nil || isBinary(head) {
		return nil, 0, err
	}
	var before []match
	after := 0
	for number := 1; g.maxLines == 0 || len(shown) < g.maxLines; number++ {
		line, err := g.lines.next()
		if err == io.EOF {
			break
		}
		if err != nil {
			return shown, count, err
		}
		switch {
		case g.matches(line):
			if count++; g.maxLines > 0 {
				shown = append(append(shown, before...), match{Line: number, Content: g.excerpt(line)})
				before, after = nil, g.context
			}
		case after > 0:
			shown = append(shown, match{Line: number, Content: excerptFrom(line, 0)})
			after--
		case g.context > 0:
			before = append(before[max(len(before)-g.context+1, 0):], match{Line: number, Content: excerptFrom(line, 0)})
		}
	}
	return shown, count, nil
}

// excerpt keeps the match in view when a line is too long to show.
func (g *grep) excerpt(line []byte) string {
	if len(line) <= maxMatchBytes {
		return string(line)
	}
	return excerptFrom(line, max(g.pattern.FindIndex(line)[0]-maxMatchBytes/4, 0))
}

func excerptFrom(line []byte, start int) string {
	if len(line) <= maxMatchBytes {
		return string(line)
	}
	end := min(start+maxMatchBytes, len(line))
	text := strings.ToValidUTF8(string(line[start:end]), "") // either cut may split a character
	if start > 0 {
		text = "..." + text
	}
	if end < len(line) {
		text += cutMark
	}
	return text
}
