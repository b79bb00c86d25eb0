package config

import (
	"errors"
	"fmt"
	"strings"
)

type assignment struct {
	name, value string
	start, end  int // of the value as written, with its quotes
}

// parseDotenv is written here because the usual library expands $ in values
// and quotes the file's content in its errors.
func parseDotenv(file, text string) ([]assignment, error) {
	var all []assignment
	if strings.Contains(strings.TrimSpace(text), "\r") && !strings.Contains(strings.TrimSpace(text), "\n") {
		return nil, fmt.Errorf("%s ends its lines with CR alone; save it with LF or CRLF", file)
	}
	for at := 0; at < len(text); at++ {
		if end := endOfLine(text, at); isBlank(text[at:end]) {
			at = end
			continue
		}
		a, err := parseAssignment(text, at)
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", file, lineAt(text, at), err)
		}
		all = append(all, a)
		at = endOfLine(text, a.end)
	}
	return all, nil
}

func isBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

func parseAssignment(text string, at int) (assignment, error) {
	lineEnd := endOfLine(text, at)
	left, right, found := strings.Cut(text[at:lineEnd], "=")
	words := strings.Fields(left)
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if !found || len(words) != 1 || !IsVariable(words[0]) {
		return assignment{}, errors.New("expected NAME=value, with only letters, digits and _ in the name")
	}
	a := assignment{name: words[0]}
	written := strings.TrimLeft(right, " \t")
	if written == "" || (written[0] != '"' && written[0] != '\'') {
		bare := withoutComment(right)
		a.value = strings.TrimSpace(bare)
		a.start = lineEnd - len(right) + strings.Index(bare, a.value)
		a.end = a.start + len(a.value)
		return a, nil
	}
	a.start = lineEnd - len(written)
	value, length := unquote(text[a.start:])
	if length == 0 {
		return a, errors.New("the value's quote is never closed; add the closing quote")
	}
	a.value, a.end = value, a.start+length
	if !isBlank(text[a.end:endOfLine(text, a.end)]) {
		return a, errors.New("text follows the closing quote; put the whole value in one pair of quotes")
	}
	return a, nil
}

// withoutComment cuts at the first # that follows a space.
func withoutComment(value string) string {
	for i := 1; i < len(value); i++ {
		if value[i] == '#' && (value[i-1] == ' ' || value[i-1] == '\t') {
			return value[:i]
		}
	}
	return value
}

// unquote reads the quoted value that text starts with. Its length is 0 if it never ends.
func unquote(text string) (value string, length int) {
	var out strings.Builder
	for i := 1; i < len(text); i++ {
		c := text[i]
		switch {
		case c == text[0]:
			return out.String(), i + 1
		case strings.HasPrefix(text[i:], "\r\n"):
			continue
		case c == '\\' && text[0] == '"' && i+1 < len(text):
			if n := strings.IndexByte(`n"\$`, text[i+1]); n >= 0 {
				c = "\n\"\\$"[n]
				i++
			}
		}
		out.WriteByte(c)
	}
	return "", 0
}
