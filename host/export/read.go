package export

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/jsonlimit"
	"github.com/sidecar/sidecar/host/transcript"
)

const (
	maxIDBytes  = 256
	maxMessages = 200_000
)

// Read checks one exported session, and returns it with its transcript.
func Read(data []byte) (d Document, messages []transcript.Message, err error) {
	var outline struct{ Messages []struct{} } // counts them without the memory
	if _ = json.Unmarshal(data, &outline); len(outline.Messages) > maxMessages {
		return d, nil, fmt.Errorf("it has more than %d messages; split it", maxMessages)
	}
	if err := json.Unmarshal(data, &d); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "a session"), mismatch.Value)
		}
		return d, nil, err
	}
	switch {
	case d.Format > FormatVersion:
		return d, nil, fmt.Errorf("it has format %d, and this sidecar reads up to %d; update sidecar", d.Format, FormatVersion)
	case strings.TrimSpace(d.ID) == "" || len(d.ID) > maxIDBytes || strings.ContainsFunc(d.ID, func(r rune) bool { return r < ' ' }):
		return d, nil, fmt.Errorf("it needs an id of 1 to %d printable bytes", maxIDBytes)
	case d.Messages == nil:
		return d, nil, errors.New("it needs a list of messages")
	}
	for i, row := range d.Messages {
		switch row.Role {
		case transcript.User, transcript.Assistant, transcript.Tool:
			messages = append(messages, row.message(d.StartedAt))
		case "system", "developer", "session_meta": // the session gets a system prompt of its own
		default:
			return d, nil, fmt.Errorf("message %d has the role %.20q, not user, assistant or tool", i+1, row.Role)
		}
	}
	return d, messages, nil
}

func (row Message) message(started float64) transcript.Message {
	m := transcript.Message{
		Role: row.Role, Content: string(row.Content), Time: cmp.Or(row.Timestamp, started), Inactive: !row.active(), Via: row.Via,
		Images: row.Images, Reasoning: row.Reasoning, CallID: row.ToolCallID, ToolName: row.ToolName, Context: row.Context, Failed: row.Failed,
	}
	if row.Origin != "" {
		m.Origin, m.Layout = row.Origin, row.Layout
	}
	for i, call := range row.ToolCalls {
		m.Calls = append(m.Calls, transcript.Call{
			ID: cmp.Or(call.ID, fmt.Sprintf("imported_%d_%d", row.ID, i)), Name: call.Function.Name, Arguments: string(call.Function.Arguments), Extra: call.Extra,
		})
	}
	return m
}

// Flag is written as 0 or 1, and also read as a boolean.
type Flag bool

func (f Flag) MarshalJSON() ([]byte, error) {
	if f {
		return []byte("1"), nil
	}
	return []byte("0"), nil
}

func (f *Flag) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case "1", "true":
		*f = true
	case "0", "false", "null":
		*f = false
	default:
		return fmt.Errorf("a flag must be 0, 1, true or false, not %.20s", data)
	}
	return nil
}

// Content is written as a string, and also read as null or a list of parts.
type Content string

func (c *Content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = cmp.Or(part.Text, "["+part.Type+"]")
	}
	*c = Content(strings.Join(texts, "\n"))
	return nil
}

// Arguments is written as a string of JSON, and also read as that JSON itself.
type Arguments string

func (a *Arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = Arguments(data)
	return nil
}

// Calls is written as a list, and also read as a string that holds one.
type Calls []Call

func (c *Calls) UnmarshalJSON(data []byte) error {
	var text Arguments
	if err := text.UnmarshalJSON(data); err != nil || text == "" {
		return err
	}
	list := []byte(text)
	if err := jsonlimit.Check(list); err != nil { // inside a string, it has passed the frame's check unseen
		return err
	}
	if err := json.Unmarshal(list, (*[]Call)(c)); err != nil {
		return err
	}
	if slices.ContainsFunc(*c, func(call Call) bool { return call.ID == "" && call.Function.Name == "" }) {
		return errors.New("a tool call needs an id or a name")
	}
	return nil
}
