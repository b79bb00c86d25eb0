package apidoc

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/sdk/wire"
)

// TypeScript returns the types of sdk/ts. It leaves out the params that the
// host accepts only for the sake of older clients.
func TypeScript() []byte {
	source := fmt.Appendf(nil, "// Generated from sdk/wire by `%s`. Do not edit.\n\n", Update)
	add := func(format string, args ...any) { source = fmt.Appendf(source, format, args...) }
	add("export const API_VERSION = %d;\nexport const PATH = %q;\nexport const SUBPROTOCOL = %q;\n", wire.APIVersion, wire.Path, wire.Subprotocol)
	add("export const TICKET_PREFIX = %q;\nexport const MAX_REQUEST_BYTES = %d;\n", wire.TicketPrefix, wire.MaxRequestBytes)

	types := map[string]reflect.Type{}
	for _, t := range namedTypes() {
		types[t.Name()] = t
	}
	requests := func(name string, entries []wire.Entry) {
		add("\nexport interface %s {\n", name)
		for _, entry := range sorted(entries) {
			add("%s  %q: { params: %s; result: %s };\n", tsComment(entry.Doc), entry.Name, tsType(entry.Params), tsType(entry.Result))
			if t := shapeOf(entry.Params).named; t != nil {
				types[t.Name()] = t
			}
		}
		add("}\n")
	}
	requests("Methods", wire.Methods)
	requests("Callbacks", wire.Callbacks)
	add("\nexport interface Events {\n")
	for _, event := range sorted(wire.Events) {
		add("%s  %q: %s;\n", tsComment(event.Doc), event.Name, tsType(event.Params))
	}
	add("}\n")
	for _, name := range slices.Sorted(maps.Keys(types)) {
		add("\nexport interface %s {\n", name)
		for _, field := range wire.Fields(types[name]) {
			if !field.Unused && field.Doc != "Ignored." {
				add("%s  %s;\n", tsComment(field.Doc), tsField(field))
			}
		}
		add("}\n")
	}
	return source
}

func tsField(field wire.Field) string {
	kind := tsType(field.Type)
	if field.Enum != nil {
		kind = `"` + strings.Join(field.Enum, `" | "`) + `"`
		if shapeOf(field.Type).kind == "array" {
			kind = "(" + kind + ")[]"
		}
	}
	if !field.Required {
		return field.Key + "?: " + kind
	} else if shapeOf(field.Type).nullable {
		kind += " | null"
	}
	return field.Key + ": " + kind
}

func tsType(t reflect.Type) string {
	switch s := shapeOf(t); {
	case s.named != nil:
		return s.named.Name()
	case s.kind == "array":
		return tsType(s.elem) + "[]"
	case s.elem != nil:
		return "Record<string, " + tsType(s.elem) + ">"
	case s.kind == "object":
		return "Record<string, never>"
	case s.kind == "integer":
		return "number"
	case s.kind == "":
		return "unknown"
	default:
		return s.kind
	}
}

func tsComment(doc string) string {
	if doc == "" {
		return ""
	}
	return "  /** " + strings.ReplaceAll(doc, "*/", `*\/`) + " */\n"
}
