package policy

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Values are plain strings in which wildcards stand for "any such name" and
// hole stands for text that is only known when the command runs.
const (
	hole       = "\x00"   // no real argument can hold a NUL
	someNumber = "[0-9]*" // a count, a date or a process id
	everything = "**"     // every file below a folder
	someFiles  = "**/*"   // files below a folder, chosen by some test
)

func hasHole(s string) bool     { return strings.Contains(s, hole) }
func hasWildcard(s string) bool { return strings.ContainsAny(s, "*?[") }
func showHoles(s string) string { return strings.ReplaceAll(s, hole, "…") }

// among reports whether word is in a list that is separated by spaces.
func among(word, list string) bool {
	if word == "" || strings.Contains(word, " ") {
		return false
	}
	for from := 0; ; {
		i := strings.Index(list[from:], word)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
		from = start + 1
	}
}

// anyAmong reports whether one of the words is in the list.
func anyAmong(words []string, list string) bool {
	for _, word := range words {
		if among(word, list) {
			return true
		}
	}
	return false
}

// fits reports whether text fits one of the patterns, which are separated by
// spaces.
func fits(text, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if matchStars(pattern, text) {
			return true
		}
	}
	return false
}

// matchStars matches a pattern in which * is any text, slashes included, and
// nothing else is special.
func matchStars(pattern, text string) bool {
	head, pattern, starred := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, head)
	if !ok || !starred {
		return ok && text == ""
	}
	for {
		piece, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, piece)
		}
		if _, text, ok = strings.Cut(text, piece); !ok {
			return false
		}
		pattern = rest
	}
}

// matchGlob matches a path against a pattern with *, ?, [...] and **.
func matchGlob(pattern, name string) bool {
	ok, err := doublestar.Match(pattern, name)
	return ok && err == nil
}

// wordsOf splits text into its runs of letters, digits and underscores.
func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

func first(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[0]
}

// after returns the words that follow the first n.
func after(words []string, n int) []string { return words[min(n, len(words)):] }
