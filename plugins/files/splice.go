package files

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// replacements turns every from in text, which is toLF(raw), into an edit of raw that keeps its line ends.
func replacements(raw, text, from, to string) []udiff.Edit {
	at := 0 // in raw, where text now starts
	advance := func(n int) int {
		for range n {
			if raw[at] == '\r' && strings.HasPrefix(raw[at:], "\r\n") {
				at++
			}
			at++
		}
		text = text[n:]
		return at
	}
	lines, sources := strings.Split(to, "\n"), lineSources(from, to)
	var edits []udiff.Edit
	var lastEnd string
	nextLine := 0
	for {
		gap := strings.Index(text, from)
		if gap < 0 {
			return edits
		}
		start := advance(gap)
		end := advance(len(from))
		if end >= nextLine { // else still on the same line
			nextLine = endOfLine(raw, end)
			lastEnd = lastLineEnd(raw[:nextLine])
		}
		var ends []string
		for line := range strings.Lines(raw[start:end]) {
			if strings.HasSuffix(line, "\n") {
				ends = append(ends, lastLineEnd(line))
			}
		}
		if !strings.HasSuffix(from, "\n") {
			ends = append(ends, lastEnd)
		}
		var replacement strings.Builder
		for i, line := range lines {
			replacement.WriteString(line)
			if i < len(lines)-1 {
				replacement.WriteString(ends[min(sources[i], len(ends)-1)])
			}
		}
		edits = append(edits, udiff.Edit{Start: start, End: end, New: replacement.String()})
	}
}

// lineSources says, for each line of to, which line of from it keeps, replaces or is put before.
func lineSources(from, to string) []int {
	from, to = from+"\n", to+"\n"
	var sources []int
	line, at := 0, 0
	keepUntil := func(end int) {
		for range strings.Count(from[at:end], "\n") {
			sources = append(sources, line)
			line++
		}
	}
	for _, edit := range udiff.Lines(from, to) {
		keepUntil(edit.Start)
		removed := strings.Count(from[edit.Start:edit.End], "\n")
		for i := range strings.Count(edit.New, "\n") {
			sources = append(sources, line+max(min(i, removed-1), 0))
		}
		line, at = line+removed, edit.End
	}
	keepUntil(len(from))
	return sources
}

func lastLineEnd(text string) string {
	if strings.HasSuffix(text[:strings.LastIndexByte(text, '\n')+1], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// endOfLine returns where the line after the one that holds text[at] starts.
func endOfLine(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(text)
}

// wholeLines restates edits as changes to whole lines. Diffing each place on
// its own stays exact where a diff of the two files would give up.
func wholeLines(text string, edits []udiff.Edit) []udiff.Edit {
	var result []udiff.Edit
	for len(edits) > 0 {
		start := strings.LastIndexByte(text[:edits[0].Start], '\n') + 1
		at, end := start, edits[0].Start+1
		var changed strings.Builder
		for first := true; len(edits) > 0 && edits[0].Start < end; edits, first = edits[1:], false {
			changed.WriteString(text[at:edits[0].Start])
			changed.WriteString(edits[0].New)
			if at = edits[0].End; first || at >= end {
				end = endOfLine(text, at)
			}
		}
		changed.WriteString(text[at:end])
		for _, edit := range udiff.Lines(text[start:end], changed.String()) {
			result = append(result, udiff.Edit{Start: start + edit.Start, End: start + edit.End, New: edit.New})
		}
	}
	return result
}
