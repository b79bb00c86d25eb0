package config

import (
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// statement is a table's header or an assignment. The TOML library keeps
// positions to itself, so they are found again here.
type statement struct {
	path       keyPath
	header     bool
	start, end int // without the space and the comment around it
}

// statements splits valid TOML.
func statements(text string) []statement {
	var (
		all   []statement
		table keyPath
	)
	elements := map[string]int{} // how many each array of tables has so far
	for at := 0; at < len(text); {
		start, end, next := nextStatement(text, at)
		at = next
		source := text[start:end]
		meta, err := toml.Decode(source, new(map[string]any))
		if err != nil || len(meta.Keys()) == 0 {
			continue
		}
		key := meta.Keys()[0]
		if source[0] != '[' {
			all = append(all, statement{slices.Concat(table, keyPath(key)), false, start, end})
			continue
		}
		table = nil
		for i, part := range key {
			table = table.child(part)
			id := toml.Key(table).String()
			if i == len(key)-1 && strings.HasPrefix(source, "[[") {
				elements[id]++
			}
			if n := elements[id]; n > 0 {
				table = table.element(n - 1)
			}
		}
		all = append(all, statement{table, true, start, end})
	}
	return all
}

// nextStatement reads up to the first line end outside strings and brackets.
func nextStatement(text string, at int) (start, end, next int) {
	start, end = at, at
	for depth := 0; at < len(text) && (text[at] != '\n' || depth > 0); at++ {
		switch text[at] {
		case ' ', '\t', '\r', '\n':
			if start == end {
				start, end = at+1, at+1
			}
			continue
		case '#':
			at = endOfLine(text, at) - 1
			continue
		case '"', '\'':
			at = endOfString(text, at) - 1
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		end = at + 1
	}
	return start, end, at + 1
}

func endOfString(text string, at int) int {
	quote := text[at : at+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[at:], triple) {
		quote = triple
	}
	for at += len(quote); at < len(text) && !strings.HasPrefix(text[at:], quote); at++ {
		if text[at] == '\\' && quote[0] == '"' {
			at++
		}
	}
	at += len(quote)
	for len(quote) == 3 && at < len(text) && text[at] == quote[0] {
		at++ // a multi-line string may end in quotes of its own
	}
	return min(at, len(text))
}

// endOfLine returns the position of the next "\n", or the end of text.
func endOfLine(text string, at int) int {
	if n := strings.IndexByte(text[at:], '\n'); n >= 0 {
		return at + n
	}
	return len(text)
}

func lineAt(text string, at int) int { return 1 + strings.Count(text[:at], "\n") }

// lineOf returns the line of the first statement that shares the most of path.
func lineOf(text string, path keyPath) int {
	start, most := 0, 0
	for _, s := range statements(text) {
		shared := 0
		for shared < min(len(path), len(s.path)) && path[shared] == s.path[shared] {
			shared++
		}
		if shared > most {
			start, most = s.start, shared
		}
	}
	return lineAt(text, start)
}
