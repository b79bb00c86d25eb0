package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// token matches a comment, a quoted string or name, a word, or any other character.
var token = regexp.MustCompile("(?s)--[^\n]*|/\\*.*?(?:\\*/|$)|'[^']*'?|\"[^\"]*\"?|`[^`]*`?|\\[[^\\]]*\\]?|[\\w$\\x{80}-\\x{10FFFF}]+|\\S")

// statement is exactly one SQL statement.
type statement struct {
	text  string
	words []string // its tokens in upper case, without comments
}

// parse refuses a second statement: what that does can depend on the first, so
// it could not be described beforehand.
func parse(sql string) (s statement, err error) {
	if strings.ContainsRune(sql, 0) {
		return s, errors.New("the SQL holds a NUL character; pass such a value in params")
	}
	start, ended := 0, false
	for _, at := range token.FindAllStringIndex(sql, -1) {
		word := strings.ToUpper(sql[at[0]:at[1]])
		switch {
		case strings.HasPrefix(word, "--"), strings.HasPrefix(word, "/*"):
		case word == ";" && !s.inTrigger():
			ended = len(s.words) > 0
		case ended:
			return s, errors.New("this holds more than one statement; send each in a call of its own")
		default:
			if len(s.words) == 0 {
				start = at[0]
			}
			s.words, s.text = append(s.words, word), sql[start:at[1]]
		}
	}
	if len(s.words) == 0 {
		return s, errors.New("there is no statement in sql")
	}
	return s, nil
}

// inTrigger is true inside a trigger's body, whose statements end in semicolons too.
func (s statement) inTrigger() bool {
	n := len(s.words)
	return n > 2 && s.words[0] == "CREATE" && s.words[1] == "TRIGGER" && !slices.Equal(s.words[n-2:], []string{";", "END"})
}

// removes is true if the statement's purpose is to take something away.
func (s statement) removes() bool {
	return s.words[0] != "CREATE" && (slices.Contains(s.words, "DROP") || slices.Contains(s.words, "DELETE"))
}
