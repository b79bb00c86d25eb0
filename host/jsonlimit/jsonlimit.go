// Package jsonlimit bounds the shape of JSON from outside. A limit on bytes is not
// enough: the three bytes of "{}," become hundreds once they are decoded.
package jsonlimit

import (
	"bytes"
	"fmt"
)

const (
	// MaxDepth leaves room to wrap a value in an event that every client can still parse.
	MaxDepth = 256
	// MaxValues counts the members of all arrays and objects; an empty one counts as having one.
	MaxValues = 1_000_000
)

var (
	errDeep = fmt.Errorf("the JSON nests more than %d deep; flatten it", MaxDepth)
	errWide = fmt.Errorf("the JSON has more than %d values; send it in parts", MaxValues)
)

// Check allocates nothing, and leaves the syntax to the decoder.
func Check(data []byte) error {
	if len(data) <= MaxValues && bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= MaxDepth {
		return nil
	}
	return check(data, MaxDepth, MaxValues)
}

func check(data []byte, depthLeft, valuesLeft int) error {
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = closingQuote(data, i)
		case '[', '{':
			depthLeft, valuesLeft = depthLeft-1, valuesLeft-1
		case ']', '}':
			depthLeft++
		case ',':
			valuesLeft--
		}
		if depthLeft < 0 {
			return errDeep
		} else if valuesLeft < 0 {
			return errWide
		}
	}
	return nil
}

func closingQuote(data []byte, at int) int {
	for {
		next := bytes.IndexByte(data[at+1:], '"')
		if next < 0 {
			return len(data)
		}
		at += 1 + next
		if backslashes := at - len(bytes.TrimRight(data[:at], `\`)); backslashes%2 == 0 {
			return at
		}
	}
}
