package mcp

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sidecar/sidecar/sdk"
)

// modelImages are the kinds that model APIs take; another would fail the whole request.
var modelImages = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

func convert(from *mcp.CallToolResult) *sdk.Result {
	result := &sdk.Result{Failed: from.IsError}
	var parts []string
	binary := func(mime string, data []byte) {
		switch {
		case slices.Contains(modelImages, mime):
			result.Images = append(result.Images, &sdk.Image{Mime: mime, Data: data})
		case (strings.HasPrefix(mime, "text/") || strings.HasSuffix(mime, "json") || strings.HasSuffix(mime, "xml")) && utf8.Valid(data):
			parts = append(parts, string(data))
		default:
			parts = append(parts, fmt.Sprintf("[%d bytes of type %q, which cannot be shown]", len(data), mime))
		}
	}
	for _, content := range from.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, content.Text)
		case *mcp.ImageContent:
			binary(content.MIMEType, content.Data)
		case *mcp.AudioContent:
			binary(content.MIMEType, content.Data)
		case *mcp.ResourceLink:
			parts = append(parts, link(content.URI, content.Name, content.Description))
		case *mcp.EmbeddedResource:
			if r := content.Resource; r != nil && r.Blob != nil {
				parts = append(parts, link(r.URI))
				binary(r.MIMEType, r.Blob)
			} else if r != nil {
				parts = append(parts, link(r.URI), r.Text)
			}
		}
	}
	result.Text = strings.Join(parts, "\n")
	addStructured(result, from)
	return result
}

// addStructured keeps structured content unless the rest already says the same.
func addStructured(result *sdk.Result, from *mcp.CallToolResult) {
	structured, err := sdk.JSON(from.StructuredContent)
	if from.StructuredContent == nil || err != nil {
		return
	}
	if says(result.Text, from.StructuredContent) {
		result.Json, result.Text = result.Text, "" // the text has large integers exactly
		return
	}
	if fields, ok := from.StructuredContent.(map[string]any); ok && len(fields) == 1 && len(from.Content) > 0 {
		content, _ := json.Marshal(from.Content) // it was decoded from JSON
		for _, only := range fields {
			if only == any(result.Text) || says(string(content), only) {
				return
			}
		}
	}
	if result.Text == "" {
		result.Json = structured.Json
	} else {
		result.Text += "\n" + structured.Json
	}
}

func says(text string, value any) bool {
	var decoded any
	return json.Unmarshal([]byte(text), &decoded) == nil && reflect.DeepEqual(decoded, value)
}

func link(uri string, about ...string) string {
	return strings.TrimSpace("[resource " + uri + "] " + strings.Join(about, " "))
}
