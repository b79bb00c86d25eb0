package mcp

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// usableSchema returns a schema that the host can validate with. What it cannot
// check is left to the server; if that is everything, note tells the model instead.
func usableSchema(given any) (schema json.RawMessage, note string) {
	root, ok := given.(map[string]any)
	if !ok {
		root = map[string]any{}
	}
	version, _ := root["$schema"].(string)
	delete(root, "$schema")
	if strings.Contains(version, "/draft-0") || strings.Contains(version, "2019-09") {
		root["$schema"] = "http://json-schema.org/draft-07/schema#"
	}
	root["type"] = "object"
	if root["properties"] == nil {
		root["properties"] = map[string]any{} // some model APIs insist on it
	}
	dropForeignPatterns(root)
	schema, _ = json.Marshal(root) // it was decoded from JSON
	var parsed jsonschema.Schema
	if json.Unmarshal(schema, &parsed) == nil {
		if _, err := parsed.Resolve(nil); err == nil {
			return schema, ""
		}
	}
	return json.RawMessage(`{"type":"object","properties":{}}`), "\nIts arguments follow this JSON Schema: " + string(schema)
}

// dropForeignPatterns removes the regular expressions that only JavaScript
// reads, such as the lookahead in zod's pattern for an e-mail address.
func dropForeignPatterns(node any) {
	switch node := node.(type) {
	case []any:
		for _, child := range node {
			dropForeignPatterns(child)
		}
	case map[string]any:
		if pattern, ok := node["pattern"].(string); ok {
			if _, err := regexp.Compile(pattern); err != nil {
				delete(node, "pattern")
			}
		}
		for keyword, child := range node {
			if keyword != "const" && keyword != "enum" { // these hold values, not schemas
				dropForeignPatterns(child)
			}
		}
	}
}
