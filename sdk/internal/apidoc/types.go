// Package apidoc turns the table in sdk/wire into the reference page, the
// OpenRPC schema and the TypeScript types. Its test keeps the committed files current.
package apidoc

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/sidecar/sidecar/sdk/wire"
)

// shape is how a Go type looks in JSON.
type shape struct {
	kind     string       // a JSON Schema type, or "" for any value
	nullable bool         // a pointer
	elem     reflect.Type // of an array, or of an object with free keys
	named    reflect.Type // a struct with keys of its own
}

func shapeOf(t reflect.Type) shape {
	switch t {
	case reflect.TypeFor[json.RawMessage](), reflect.TypeFor[any]():
		return shape{}
	case reflect.TypeFor[json.Number]():
		return shape{kind: "number"}
	case reflect.TypeFor[wire.None]():
		return shape{kind: "object"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		s := shapeOf(t.Elem())
		s.nullable = true
		return s
	case reflect.Struct:
		return shape{kind: "object", named: t}
	case reflect.Map:
		return shape{kind: "object", elem: t.Elem()}
	case reflect.Slice:
		return shape{kind: "array", elem: t.Elem()}
	case reflect.String:
		return shape{kind: "string"}
	case reflect.Bool:
		return shape{kind: "boolean"}
	case reflect.Int, reflect.Int64, reflect.Uint64:
		return shape{kind: "integer"}
	case reflect.Float64:
		return shape{kind: "number"}
	}
	panic("apidoc: teach shapeOf what " + t.String() + " is in JSON")
}

// sorted makes the order independent of the files in which entries are declared.
func sorted(entries []wire.Entry) []wire.Entry {
	return slices.SortedFunc(slices.Values(entries), func(a, b wire.Entry) int { return cmp.Compare(a.Name, b.Name) })
}

// namedTypes lists, by name, the structs that results, payloads and the values of params use.
func namedTypes() []reflect.Type {
	found := map[string]reflect.Type{}
	var visit func(reflect.Type)
	visitFields := func(t reflect.Type) {
		for _, field := range wire.Fields(t) {
			visit(field.Type)
		}
	}
	visit = func(t reflect.Type) {
		if s := shapeOf(t); s.elem != nil {
			visit(s.elem)
		} else if s.named != nil && found[s.named.Name()] == nil {
			found[s.named.Name()] = s.named
			visitFields(s.named)
		}
	}
	for _, method := range slices.Concat(wire.Methods, wire.Callbacks) {
		visitFields(method.Params)
		visit(method.Result)
	}
	for _, event := range wire.Events {
		visit(event.Params)
	}
	return slices.SortedFunc(maps.Values(found), func(a, b reflect.Type) int { return cmp.Compare(a.Name(), b.Name()) })
}

func describe(field wire.Field) string {
	if field.Unused {
		return "Accepted only while off or empty."
	}
	return field.Doc
}
