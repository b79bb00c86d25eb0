package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/sidecar/sidecar/host/jsonlimit"
)

// Args are a call's arguments after validation. What is judged, shown and run
// is always JSON, so duplicate keys cannot mean one thing here and another there.
type Args struct {
	Fields map[string]any
	JSON   string
}

// String returns a text argument, or "" if it is absent.
func (a Args) String(name string) string {
	text, _ := a.Fields[name].(string)
	return text
}

// ParseArgs checks what a caller wrote against the tool's schema. It never guesses.
func (t *Tool) ParseArgs(written string) (Args, error) {
	if strings.TrimSpace(written) == "" {
		written = "{}"
	}
	if err := jsonlimit.Check([]byte(written)); err != nil {
		return Args{}, fmt.Errorf("invalid arguments: %w", err)
	}
	var fields, plain map[string]any
	if err := json.Unmarshal([]byte(written), &plain); err != nil || plain == nil {
		return Args{}, errors.New("the arguments are not a complete JSON object")
	}
	// The validator wants floats; the tool must get large integers exactly.
	decoder := json.NewDecoder(strings.NewReader(written))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return Args{}, err
	}
	schema, err := t.resolvedSchema()
	if err != nil {
		return Args{}, fmt.Errorf("the tool's own schema is invalid: %w", err)
	}
	if err := schema.Validate(plain); err != nil {
		// Models often write null for an argument that they mean to leave out.
		isNull := func(_ string, value any) bool { return value == nil }
		maps.DeleteFunc(plain, isNull)
		maps.DeleteFunc(fields, isNull)
		if err := schema.Validate(plain); err != nil {
			return Args{}, fmt.Errorf("invalid arguments: %s", strings.ReplaceAll(strings.TrimPrefix(err.Error(), "validating root: "), "validating /properties/", ""))
		}
	}
	for name, value := range fields {
		fields[name] = withoutZeroFraction(value)
	}
	return Args{Fields: fields, JSON: Encode(fields)}, nil
}

// withoutZeroFraction turns 5.0 into 5. A schema counts both as integers; a Go tool's decoder does not.
func withoutZeroFraction(value any) any {
	number, _ := value.(json.Number)
	if whole, fraction, found := strings.Cut(string(number), "."); found && strings.Trim(fraction, "0") == "" {
		return json.Number(whole)
	}
	return value
}

func (t *Tool) resolvedSchema() (*jsonschema.Resolved, error) {
	t.schemaOnce.Do(func() {
		var schema jsonschema.Schema
		if t.schemaErr = json.Unmarshal([]byte(t.SchemaJson), &schema); t.schemaErr == nil {
			t.schema, t.schemaErr = schema.Resolve(nil)
		}
	})
	return t.schema, t.schemaErr
}

// Encode writes decoded JSON back as a model should read it, without HTML escapes.
func Encode(value any) string {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // callers pass only what JSON can hold
	}
	return strings.TrimSuffix(encoded.String(), "\n")
}

// MapStrings copies decoded JSON with each string value changed.
func MapStrings(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = MapStrings(item, change)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[key] = MapStrings(field, change)
		}
		return fields
	}
	return value
}
