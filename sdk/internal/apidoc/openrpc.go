package apidoc

import (
	"encoding/json"
	"reflect"

	"github.com/sidecar/sidecar/sdk/wire"
)

// object's keys are written in sorted order.
type object = map[string]any

// OpenRPC returns the schema. OpenRPC has no place for a server's
// notifications and requests, so those are under x-events and x-callbacks.
func OpenRPC() ([]byte, error) {
	var events []object
	for _, event := range sorted(wire.Events) {
		events = append(events, object{"name": event.Name, "description": event.Doc, "payload": schema(event.Params)})
	}
	schemas := object{}
	for _, t := range namedTypes() {
		schemas[t.Name()] = structSchema(t)
	}
	document, err := json.MarshalIndent(object{
		"openrpc":     "1.3.2",
		"info":        object{"title": "sidecar", "version": "1", "description": "Generated from sdk/wire by `" + Update + "`."},
		"methods":     requests(wire.Methods),
		"x-callbacks": requests(wire.Callbacks),
		"x-events":    events,
		"components":  object{"schemas": schemas},
	}, "", "  ")
	return append(document, '\n'), err
}

func requests(entries []wire.Entry) (methods []object) {
	for _, method := range sorted(entries) {
		params := []object{}
		for _, required := range []bool{true, false} { // OpenRPC wants this order.
			for _, field := range wire.Fields(method.Params) {
				if field.Required == required {
					params = append(params, object{"name": field.Key, "required": required, "schema": fieldSchema(field)})
				}
			}
		}
		methods = append(methods, object{
			"name": method.Name, "description": method.Doc, "paramStructure": "by-name", "params": params,
			"result": object{"name": "result", "schema": schema(method.Result)},
		})
	}
	return methods
}

func structSchema(t reflect.Type) object {
	properties, required := object{}, []string{}
	for _, field := range wire.Fields(t) {
		properties[field.Key] = fieldSchema(field)
		if field.Required {
			required = append(required, field.Key)
		}
	}
	return object{"type": "object", "properties": properties, "required": required}
}

func fieldSchema(field wire.Field) object {
	s := schema(field.Type)
	if field.Enum != nil {
		s["enum"] = field.Enum
	}
	if field.Required && shapeOf(field.Type).nullable {
		s = object{"anyOf": []object{s, {"type": "null"}}}
	}
	if doc := describe(field); doc != "" {
		s["description"] = doc
	}
	return s
}

func schema(t reflect.Type) object {
	switch s := shapeOf(t); {
	case s.named != nil:
		return object{"$ref": "#/components/schemas/" + s.named.Name()}
	case s.kind == "array":
		return object{"type": s.kind, "items": schema(s.elem)}
	case s.elem != nil:
		return object{"type": s.kind, "additionalProperties": schema(s.elem)}
	case s.kind == "":
		return object{}
	default:
		return object{"type": s.kind}
	}
}
