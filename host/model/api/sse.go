package api

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/jsonlimit"
)

// Events calls handle with each JSON document in a reply, until it says done:
// the data of each server-sent event, or the body itself if it is plain JSON.
// The content decides, because servers mislabel both. data is valid only during the call.
func Events(body io.Reader, handle func(data []byte) (done bool, err error)) error {
	return events(body, func(data []byte) (bool, error) {
		if jsonlimit.Check(data) != nil {
			return true, TooLarge()
		}
		return handle(data)
	})
}

// maxFalseStarts bounds how often one event is parsed to see if it has ended, which would else take quadratic time.
const maxFalseStarts = 8

func events(body io.Reader, handle func([]byte) (bool, error)) error {
	reader := bufio.NewReaderSize(body, bufferSize)
	first, err := skipSpace(reader)
	if errors.Is(err, io.EOF) {
		return Cut()
	}
	if err != nil {
		return err
	}
	if first == '{' || first == '[' {
		return documents(reader, handle)
	}
	lines := bufio.NewScanner(reader)
	lines.Buffer(make([]byte, bufferSize), MaxEventSize)
	var data []byte
	falseStarts := 0
	for started := false; lines.Scan(); started = true {
		line := lines.Bytes()
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch string(field) {
		case "data":
			// Some servers leave out the blank line between events.
			starts := startsEvent(value) && falseStarts < maxFalseStarts
			if len(data) > 0 && (!starts || !json.Valid(data)) {
				if starts {
					falseStarts++
				}
				data = append(append(data, '\n'), value...)
				if len(data) > MaxEventSize {
					return TooLarge()
				}
				continue
			}
		case "":
			if len(line) > 0 {
				continue // a comment
			}
			value = nil
		case "error": // older llama.cpp
			return Reported(value)
		case "event", "id", "retry":
			continue
		default:
			if !started && !startsField(line) {
				return Unreadable(line)
			}
			continue
		}
		if len(data) > 0 {
			if done, err := handle(data); done || err != nil {
				return err
			}
		}
		data, falseStarts = append(data[:0], bytes.TrimSpace(value)...), 0
		if string(data) == "[DONE]" {
			break
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return TooLarge()
	}
	// The last event may lack its blank line, but half an event is only a cut.
	if string(data) == "[DONE]" || json.Valid(data) {
		if done, err := handle(data); done || err != nil {
			return err
		}
	}
	return lines.Err()
}

// startsField reports whether line is what a cut can leave of a stream's first word.
func startsField(line []byte) bool {
	return slices.ContainsFunc([]string{"data", "event", "id", "retry"}, func(field string) bool { return strings.HasPrefix(field, string(line)) })
}

// startsEvent looks at a data line's start only: in indented JSON, an inner brace has more space before it.
func startsEvent(value []byte) bool {
	value = bytes.TrimPrefix(value, []byte(" "))
	return bytes.HasPrefix(value, []byte("{")) || bytes.HasPrefix(value, []byte("[DONE]"))
}

func skipSpace(reader *bufio.Reader) (rune, error) {
	for {
		r, _, err := reader.ReadRune()
		if err != nil {
			return 0, err
		}
		if r != ' ' && r != '\t' && r != '\r' && r != '\n' && r != '\uFEFF' {
			return r, reader.UnreadRune()
		}
	}
}

func documents(reader io.Reader, handle func([]byte) (bool, error)) error {
	limited := &io.LimitedReader{R: reader, N: MaxEventSize}
	decoder := json.NewDecoder(limited)
	for {
		var data json.RawMessage
		err := decoder.Decode(&data)
		_, malformed := errors.AsType[*json.SyntaxError](err)
		switch {
		case err != nil && limited.N == 0:
			return TooLarge()
		case malformed:
			return Unreadable([]byte(err.Error()))
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if done, err := handle(data); done || err != nil {
			return err
		}
	}
}
