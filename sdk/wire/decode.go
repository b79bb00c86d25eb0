package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Field is one key of a params, result or payload object.
type Field struct {
	Key      string
	Required bool
	Enum     []string
	Doc      string
	// Unused marks an option that is accepted only while it is off or empty.
	Unused bool
	Type   reflect.Type
	index  []int
}

// Fields lists the keys of a struct type, those of embedded structs included.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for _, f := range reflect.VisibleFields(t) {
		key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if key == "" {
			continue
		}
		field := Field{Key: key, Required: options == "", Doc: f.Tag.Get("doc"), Type: f.Type, index: f.Index}
		_, field.Unused = f.Tag.Lookup("unused")
		if values := f.Tag.Get("enum"); values != "" {
			field.Enum = strings.Split(values, ",")
		}
		fields = append(fields, field)
	}
	return fields
}

// FieldOf returns what the table says about one key of P, which must have it.
func FieldOf[P any](key string) Field {
	fields := Fields(reflect.TypeFor[P]())
	return fields[slices.IndexFunc(fields, func(f Field) bool { return f.Key == key })]
}

// Object splits params into its keys. Missing or null params are an empty object.
func Object(params json.RawMessage) (map[string]json.RawMessage, error) {
	var object map[string]json.RawMessage
	if len(params) > 0 && json.Unmarshal(params, &object) != nil {
		return nil, Invalid("params", "must be an object")
	}
	return object, nil
}

// Decode fills a params struct strictly: the keys are a closed, case-sensitive
// set, nothing is coerced, and null means absent.
func Decode[P any](object map[string]json.RawMessage) (P, error) {
	var params P
	target := reflect.ValueOf(&params).Elem()
	fields := Fields(target.Type())
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !slices.ContainsFunc(fields, func(f Field) bool { return f.Key == key }) {
			return params, Invalid(key, "unknown key; remove it")
		}
	}
	for _, field := range fields {
		if err := field.decode(object[field.Key], target.FieldByIndex(field.index)); err != nil {
			return params, err
		}
	}
	return params, nil
}

func (f Field) decode(raw json.RawMessage, value reflect.Value) error {
	if raw == nil || string(raw) == "null" {
		if f.Required {
			return Invalid(f.Key, "required, but missing")
		}
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(value.Addr().Interface()); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return Invalid(f.Key, "expected %s, got %s", jsonKind(mismatch.Type), mismatch.Value)
		}
		return Invalid(f.Key, "%s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if f.Enum != nil && !slices.Contains(f.Enum, value.String()) {
		return Invalid(f.Key, "must be one of %s", strings.Join(f.Enum, ", "))
	}
	if f.Unused && !isEmpty(value) {
		return Invalid(f.Key, "sidecar has no such feature; leave it out, off or empty")
	}
	return nil
}

func isEmpty(value reflect.Value) bool {
	if kind := value.Kind(); kind == reflect.Slice || kind == reflect.Map {
		return value.Len() == 0
	}
	return value.IsZero()
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "a boolean"
	case reflect.Slice:
		return "an array"
	case reflect.Map, reflect.Struct:
		return "an object"
	case reflect.Float64:
		return "a number"
	default:
		return "an integer"
	}
}
