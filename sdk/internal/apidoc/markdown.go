package apidoc

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/sidecar/sidecar/sdk/wire"
)

// Update is the command that regenerates the files.
const Update = "go test ./sdk/internal/apidoc -update"

// Markdown returns the reference page.
func Markdown() []byte {
	page := fmt.Appendf(nil, "<!-- Generated from sdk/wire by `%s`. Do not edit. -->\n\n", Update)
	add := func(format string, args ...any) { page = fmt.Appendf(page, format, args...) }
	add("# Methods and events\n\n[protocol.md](protocol.md) covers connecting, the envelope and errors. " +
		"[openrpc.json](../sdk/wire/openrpc.json) has this page as a schema.\nA key marked `?` is optional.\n\n## Methods\n")
	for _, method := range sorted(wire.Methods) {
		add("\n### `%s`\n\n%s Returns %s.\n%s", method.Name, method.Doc, typeName(method.Result), table("Param", method.Params))
	}
	add("\n## Callbacks\n\nThe host sends these requests to a client, with a string as `id`.\n")
	for _, callback := range sorted(wire.Callbacks) {
		add("\n### `%s`\n\n%s Returns %s.\n%s", callback.Name, callback.Doc, typeName(callback.Result), table("Param", callback.Params))
	}
	add("\n## Events\n\n| Type | Payload | Meaning |\n|---|---|---|\n")
	for _, event := range sorted(wire.Events) {
		add("| `%s` | %s | %s |\n", event.Name, typeName(event.Params), cell(event.Doc))
	}
	add("\n## Types\n")
	for _, t := range namedTypes() {
		add("\n### %s\n%s", t.Name(), table("Key", t))
	}
	return page
}

func table(heading string, t reflect.Type) string {
	var rows string
	for _, field := range wire.Fields(t) {
		key, kind := field.Key, typeName(field.Type)
		if field.Enum != nil {
			kind = "`" + strings.Join(field.Enum, "`, `") + "`"
		}
		if !field.Required {
			key += "?"
		} else if shapeOf(field.Type).nullable {
			kind += " or null"
		}
		rows += fmt.Sprintf("| `%s` | %s | %s |\n", key, kind, cell(describe(field)))
	}
	if rows == "" {
		return ""
	}
	return "\n| " + heading + " | Type | Meaning |\n|---|---|---|\n" + rows
}

func typeName(t reflect.Type) string {
	switch s := shapeOf(t); {
	case s.named != nil:
		return fmt.Sprintf("[%s](#%s)", s.named.Name(), strings.ToLower(s.named.Name()))
	case s.elem != nil:
		return s.kind + " of " + typeName(s.elem)
	case s.kind == "":
		return "any"
	default:
		return s.kind
	}
}

func cell(text string) string { return strings.ReplaceAll(text, "|", `\|`) }
