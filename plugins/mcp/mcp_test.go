package mcp

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestNamesAreDistinctAndFitEveryModelAPI(t *testing.T) {
	parts := []string{"a", "a_b", "a-b", "a.b", "b", "b_b", "_b", "é", "ü", strings.Repeat("x", 70), strings.Repeat("x", 71)}
	valid, seen := regexp.MustCompile(`^mcp_[\w-]{1,60}$`), map[string]bool{}
	for _, server := range parts {
		for _, tool := range parts {
			name := toolName(server, tool)
			if seen[name] || !valid.MatchString(name) {
				t.Errorf("%s and %s give %s, which is invalid or taken", server, tool, name)
			}
			seen[name] = true
		}
	}
	if got := toolName("fs", "read_text-file"); got != "mcp_fs_read_text-file" {
		t.Errorf("a plain name became %s", got)
	}
}

func TestHintsBecomeClaims(t *testing.T) {
	for hints, want := range map[string]string{
		`null`: "", `{"title":"T"}`: "", `{"readOnlyHint":true}`: "ACCESS_READS",
		`{"destructiveHint":false}`: "ACCESS_WRITES", `{"destructiveHint":true}`: "ACCESS_DESTROYS",
	} {
		got := ""
		for _, c := range claim(decode[*mcp.ToolAnnotations](t, hints)).Claims {
			got += c.Access.String()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", hints, got, want)
		}
	}
}

func TestSchemasOfEveryDraftCanBeValidated(t *testing.T) {
	for _, c := range []struct{ schema, good, bad string }{
		{`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"a":{"$ref":"#/definitions/u"}},"definitions":{"u":{"type":"string","format":"uri"}}}`, `{"a":"x:y"}`, `{"a":1}`},
		{`{"$schema":"http://json-schema.org/draft-04/schema","properties":{"a":{"items":[{"type":"string"}]}}}`, `{"a":["x"]}`, `{"a":[1]}`},
		{`{"$schema":"https://json-schema.org/draft/2020-12/schema","properties":{"pattern":{"type":"string","pattern":"^(?!\\.)"}}}`, `{"pattern":"x"}`, `{"pattern":1}`},
		{`{"properties":{"a":{"pattern":"^x$"}}}`, `{"a":"x"}`, `{"a":"y"}`},
		{`{"properties":{"a":{"$ref":"#/nowhere"}}}`, `{"a":1}`, `[]`},
		{`null`, `{}`, `[]`},
	} {
		usable, note := usableSchema(decode[any](t, c.schema))
		resolved, err := decode[*jsonschema.Schema](t, string(usable)).Resolve(nil)
		if err != nil {
			t.Fatalf("%s: %v", c.schema, err)
		}
		if err := resolved.Validate(decode[any](t, c.good)); err != nil || resolved.Validate(decode[any](t, c.bad)) == nil {
			t.Errorf("%s should take %s (%v) and refuse %s", usable, c.good, err, c.bad)
		}
		if strings.Contains(note, "nowhere") != strings.Contains(c.schema, "nowhere") {
			t.Errorf("%s: the note is %q", c.schema, note)
		}
	}
}

func TestResultsSayEverythingOnce(t *testing.T) {
	for from, want := range map[string][2]string{ // text, JSON
		`{"content":[],"structuredContent":{"n":1}}`:                                                                 {"", `{"n":1}`},
		`{"content":[{"type":"text","text":"{\"n\":9007199254740993}"}],"structuredContent":{"n":9007199254740993}}`: {"", `{"n":9007199254740993}`},
		`{"content":[{"type":"text","text":"hi"}],"structuredContent":{"content":"hi"}}`:                             {"hi", ""},
		`{"content":[{"type":"text","text":"hi"}],"structuredContent":{"n":{}}}`:                                     {"hi\n{\"n\":{}}", ""},
		`{"content":[{"type":"audio","mimeType":"audio/wav","data":"AAAA"}]}`:                                        {`[3 bytes of type "audio/wav", which cannot be shown]`, ""},
	} {
		result := convert(decode[*mcp.CallToolResult](t, from))
		if got := [2]string{result.Text, result.Json}; got != want {
			t.Errorf("%s: got %q, want %q", from, got, want)
		}
	}
}
