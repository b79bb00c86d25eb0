package api

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/jsonlimit"
	"github.com/sidecar/sidecar/host/transcript"
)

const maxNameLength = 64

// IsBlank reports whether a server would take text for empty.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }

// IsObject reports whether text is one JSON object.
func IsObject(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && text[0] == '{' && text[len(text)-1] == '}' && jsonlimit.Check(text) == nil && json.Valid(text)
}

// IsPlain reports whether every API takes text as an id or as a tool's name.
func IsPlain(text string) bool {
	return text != "" && len(text) <= maxNameLength && !strings.ContainsFunc(text, isOdd)
}

func isOdd(r rune) bool {
	return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// Sendable mends a call that a server would refuse, and with it the session for ever after.
func Sendable(call transcript.Call) transcript.Call {
	if !IsObject([]byte(call.Arguments)) {
		call.Arguments = "{}"
	}
	if !IsPlain(call.Name) {
		name := strings.Join(strings.FieldsFunc(call.Name, isOdd), "_")
		call.Name = cmp.Or(name[:min(len(name), maxNameLength)], "unnamed")
	}
	return call
}

// ResultText is never blank.
func ResultText(result transcript.Message) string {
	if IsBlank(result.Content) {
		return "(no output)"
	}
	return result.Content
}

// DataURL holds an image.
func DataURL(image transcript.Image) string {
	return "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// UniqueIDs replaces each call id that is not valid, or that an earlier call had, with nine letters
// and digits. A new id depends only on what comes before it, so it is the same in every request.
func UniqueIDs(messages []transcript.Message, valid func(id string) bool) []transcript.Message {
	messages = slices.Clone(messages)
	used, tries := map[string]bool{}, map[string]int{}
	renamed := map[string]string{}
	for i := range messages {
		m := &messages[i]
		if m.Role == transcript.Tool {
			m.CallID = renamed[m.CallID]
		}
		m.Calls = slices.Clone(m.Calls)
		for j, call := range m.Calls {
			id := call.ID
			for fits := valid(id); !fits || used[id]; fits = true {
				tries[call.ID]++
				id = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, tries[call.ID], " ", call.ID)))[:9]
			}
			used[id], renamed[call.ID], m.Calls[j].ID = true, id, id
		}
	}
	return messages
}

// Parameters is the tool's schema as an object with no choice at its top, which the vendors
// refuse. Calls are still checked against the whole schema.
func (t Tool) Parameters() json.RawMessage {
	if bytes.HasPrefix(t.Schema, []byte(`{"type":"object","properties":{`)) && !bytes.Contains(t.Schema, []byte(`Of"`)) {
		return t.Schema // the usual case, for each tool in each request
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(t.Schema, &fields) != nil || fields == nil {
		fields = map[string]json.RawMessage{}
	}
	if string(fields["type"]) == `"object"` && fields["properties"] != nil && fields["anyOf"] == nil && fields["oneOf"] == nil && fields["allOf"] == nil {
		return t.Schema
	}
	properties := map[string]json.RawMessage{}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		var branches []struct{ Properties map[string]json.RawMessage }
		_ = json.Unmarshal(fields[keyword], &branches) // a branch may be a bare true
		for _, branch := range branches {
			maps.Copy(properties, branch.Properties)
		}
		delete(fields, keyword)
	}
	if own := fields["properties"]; IsObject(own) {
		_ = json.Unmarshal(own, &properties)
	}
	fields["type"] = json.RawMessage(`"object"`)
	fields["properties"], _ = json.Marshal(properties)
	schema, _ := json.Marshal(fields)
	return schema
}

// Encode makes a body of the options, with the user's own laid over them, and then the fields of prompt.
// The prompt ends with the messages, so that each request starts with the bytes of the one before.
func (m Model) Encode(options map[string]any, prompt any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	options["model"], options["stream"] = m.Name, true
	overlay(options, m.Extra)
	if err := encoder.Encode(options); err != nil {
		return nil, fmt.Errorf("extra_body is not valid JSON: %w", err)
	}
	seam := buffer.Len() - len("}\n")
	buffer.Truncate(seam)
	if err := encoder.Encode(prompt); err != nil {
		return nil, fmt.Errorf("a stored message is not valid JSON: %w", err)
	}
	buffer.Bytes()[seam] = ','
	return buffer.Bytes(), nil
}

func overlay(base, over map[string]any) {
	for name, value := range over {
		ours, isTable := base[name].(map[string]any)
		if theirs, ok := value.(map[string]any); ok && isTable {
			overlay(ours, theirs)
		} else {
			base[name] = value
		}
	}
}
