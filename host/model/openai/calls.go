package openai

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/transcript"
)

type callDelta struct {
	Index    any `json:"index"`
	ID       any `json:"id"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

// piece is a call so far, or a fragment of one. What the server left out is empty.
type piece struct {
	index, id, name string
	arguments       []byte
	extra           []byte
	renamed         bool // the last fragment only repeated the name, after the arguments
}

// callList puts fragments together. No field can be relied on to say which call one belongs to.
type callList struct {
	all  []*piece
	size int
}

// add returns the name of the call that the delta starts, if it starts one.
func (l *callList) add(d callDelta) (started string) {
	p := piece{index: label(d.Index), id: label(d.ID), name: d.Function.Name, arguments: argumentsOf(d.Function.Arguments)}
	if string(d.Extra) != "null" {
		p.extra = d.Extra
	}
	l.size += len(p.id) + len(p.name) + len(p.arguments) + len(p.extra)
	call := l.owner(p)
	if call != nil && call.renamed && p.name == "" {
		p.name = call.name
	}
	if call == nil || call.endsBefore(p) {
		call = &piece{index: p.index}
		l.all, l.size = append(l.all, call), l.size+len(p.index)
	}
	if call.name == "" {
		started = p.name
	}
	call.extend(p)
	return started
}

// owner is the latest call that agrees with the fragment's index and, if one does, its id.
func (l *callList) owner(p piece) *piece {
	var latest *piece
	for _, call := range slices.Backward(l.all) {
		if p.index != "" && call.index != "" && call.index != p.index {
			continue
		}
		if p.id == "" || p.id == call.id {
			return call
		}
		latest = cmp.Or(latest, call)
	}
	return latest
}

// endsBefore reports whether p starts another call.
func (c *piece) endsBefore(p piece) bool {
	switch {
	case p.id != "" && c.id != "" && p.id != c.id:
		// Some servers make up a new id for every fragment.
		return p.name != "" || len(p.arguments) > 0 && api.IsObject(c.arguments)
	case p.name == "" || c.name == "":
		return false
	case p.name != c.name:
		// Before the arguments begin, it may be the rest of the name.
		return len(c.arguments) > 0 || p.index == "" && p.id == ""
	case p.id != "" && (len(p.arguments) == 0 || bytes.Equal(p.arguments, c.arguments)):
		return false
	}
	return (p.index == "" && len(p.arguments) == 0 || bytes.HasPrefix(p.arguments, []byte("{"))) && api.IsObject(c.arguments) &&
		(p.id == "" || string(c.arguments) != "{}")
}

func (c *piece) extend(p piece) {
	c.id = cmp.Or(c.id, p.id)
	c.renamed = p.name != "" && len(p.arguments) == 0 && len(c.arguments) > 0
	if strings.HasPrefix(p.name, c.name) {
		c.name = p.name
	} else {
		c.name += p.name
	}
	switch {
	case p.id != "" && bytes.Equal(p.arguments, c.arguments) && api.IsObject(c.arguments):
		// The finished call, sent once more.
	case string(c.arguments) == "{}" && bytes.HasPrefix(p.arguments, []byte("{")):
		c.arguments = slices.Clone(p.arguments) // the first was a placeholder
	default:
		c.arguments = append(c.arguments, p.arguments...)
	}
	if len(p.extra) > 0 {
		c.extra = slices.Clone(p.extra)
	}
}

func (l *callList) finish(truncated bool) []transcript.Call {
	var calls []transcript.Call
	used := map[string]bool{"": true}
	for i, c := range l.all {
		empty := len(bytes.TrimSpace(c.arguments)) == 0
		if empty && c.name == "" {
			continue
		}
		if cutShort := truncated && i == len(l.all)-1; empty && !cutShort {
			c.arguments = []byte("{}")
		}
		if used[c.id] {
			c.id = "call_" + rand.Text()
		}
		used[c.id] = true
		calls = append(calls, transcript.Call{ID: c.id, Name: c.name, Arguments: string(c.arguments), Extra: c.extra})
	}
	return calls
}

// label spells an index or an id, whether it came as a number or as a string.
func label(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// argumentsOf takes the usual string that holds JSON, or the JSON itself.
func argumentsOf(raw json.RawMessage) []byte {
	var text string
	if len(raw) == 0 || json.Unmarshal(raw, &text) == nil {
		return []byte(text)
	}
	return raw
}
