package config

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// keyPath leads to a value. An element of a list is named by element.
type keyPath []string

func (p keyPath) child(name string) keyPath { return append(slices.Clip(p), name) }
func (p keyPath) element(index int) keyPath { return p.child("\x00" + strconv.Itoa(index)) }

func (p keyPath) String() string {
	return toml.Key(slices.DeleteFunc(slices.Clone(p), func(part string) bool {
		return strings.HasPrefix(part, "\x00")
	})).String()
}

type problem struct {
	at   keyPath
	text string
}

func mustBe(at keyPath, want string) *problem {
	return &problem{at, fmt.Sprintf("%s must be %s", at, want)}
}

// binder copies parsed TOML into a struct. The library's own decoder ignores
// case, lets a list's old elements show through, and knows no valid values.
type binder struct{ root reflect.Type }

func (b binder) bind(into reflect.Value, value any, tag reflect.StructTag, at keyPath) *problem {
	switch into.Kind() {
	case reflect.Interface:
		into.Set(reflect.ValueOf(value))
	case reflect.Pointer:
		if into.IsNil() {
			into.Set(reflect.New(into.Type().Elem()))
		}
		return b.bind(into.Elem(), value, tag, at)
	case reflect.Struct, reflect.Map:
		return b.bindTable(into, value, tag, at)
	case reflect.Slice:
		return b.bindList(into, value, tag, at)
	case reflect.String:
		text, ok := value.(string)
		if !ok {
			return mustBe(at, "text in quotes")
		}
		text, want := checkText(text, tag)
		if want != "" {
			return mustBe(at, want)
		}
		into.SetString(text)
	case reflect.Bool:
		flag, ok := value.(bool)
		if !ok {
			return mustBe(at, "true or false, without quotes")
		}
		into.SetBool(flag)
	default:
		return bindNumber(into, value, tag, at)
	}
	return nil
}

// maxNumber is small enough that a number of seconds fits a time.Duration.
const maxNumber = 9e9

func bindNumber(into reflect.Value, value any, tag reflect.StructTag, at keyPath) *problem {
	number, ok := value.(float64)
	if whole, isWhole := value.(int64); isWhole {
		number, ok = float64(whole), true
	}
	if !ok || math.IsNaN(number) {
		return mustBe(at, "a number, without quotes")
	}
	if least, err := strconv.ParseFloat(tag.Get("min"), 64); err == nil && number < least {
		return mustBe(at, "at least "+tag.Get("min"))
	}
	if most, err := strconv.ParseFloat(tag.Get("max"), 64); err == nil && number > most {
		return mustBe(at, "at most "+tag.Get("max"))
	}
	switch {
	case math.Abs(number) > maxNumber:
		return mustBe(at, "no larger than 9,000,000,000")
	case into.CanFloat():
		into.SetFloat(number)
	case number != math.Trunc(number):
		return mustBe(at, "a whole number")
	default:
		into.SetInt(int64(number))
	}
	return nil
}

func (b binder) bindList(into reflect.Value, value any, tag reflect.StructTag, at keyPath) *problem {
	items, wantsTables := reflect.ValueOf(value), into.Type().Elem().Kind() == reflect.Struct
	list, _ := value.([]any)
	notTable := func(item any) bool { _, is := item.(map[string]any); return !is }
	if wantsTables && (items.Kind() != reflect.Slice || slices.ContainsFunc(list, notTable)) {
		return mustBe(at, fmt.Sprintf("a list of tables, each under [[%s]]", at))
	} else if items.Kind() != reflect.Slice {
		return mustBe(at, `a list in brackets, such as ["a", "b"]`)
	}
	into.Set(reflect.MakeSlice(into.Type(), items.Len(), items.Len()))
	for i := range items.Len() {
		if bad := b.bind(into.Index(i), items.Index(i).Interface(), tag, at.element(i)); bad != nil {
			return bad
		}
	}
	return nil
}

func (b binder) bindTable(into reflect.Value, value any, tag reflect.StructTag, at keyPath) *problem {
	table, ok := value.(map[string]any)
	if !ok {
		return mustBe(at, fmt.Sprintf("a table, with its settings under [%s]", at))
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		var bad *problem
		if into.Kind() == reflect.Map {
			bad = b.bindEntry(into, name, table[name], tag, at)
		} else {
			bad = b.bindField(into, name, table[name], at)
		}
		if bad != nil {
			return bad
		}
	}
	if checked, ok := into.Interface().(interface{ Validate() error }); ok {
		if err := checked.Validate(); err != nil {
			return &problem{at, fmt.Sprintf("%s: %v", at, err)}
		}
	}
	return nil
}

func (b binder) bindEntry(into reflect.Value, name string, value any, tag reflect.StructTag, at keyPath) *problem {
	if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	key, entry := reflect.ValueOf(name), reflect.New(into.Type().Elem()).Elem()
	if old := into.MapIndex(key); old.IsValid() {
		entry.Set(old)
	}
	bad := b.bind(entry, value, tag, at.child(name))
	into.SetMapIndex(key, entry)
	return bad
}

func (b binder) bindField(into reflect.Value, name string, value any, at keyPath) *problem {
	var valid []string
	for field := range into.Type().Fields() {
		switch key := keyOf(field); key {
		case "":
		case name:
			return b.bind(into.FieldByIndex(field.Index), value, field.Tag, at.child(name))
		default:
			valid = append(valid, key)
		}
	}
	at = at.child(name)
	return &problem{at, fmt.Sprintf("unknown setting %s; %s", at, b.advice(name, valid))}
}

// advice prefers the very key in another table to a similar one in this table.
func (b binder) advice(name string, valid []string) string {
	switch { // as other programs spell an MCP server
	case name == "args" && slices.Contains(valid, "command"):
		return `the arguments go in command, as in ["program", "argument"]`
	case strings.HasPrefix(fold(name), "mcpserver") && slices.Contains(valid, "mcp"):
		return "did you mean [mcp.NAME]?"
	}
	var names []string
	tables := map[string][]string{}
	for _, path := range settingsOf(b.root, nil) {
		if last := len(path) - 1; last > 0 {
			names = append(names, path[last])
			tables[path[last]] = append(tables[path[last]], "["+path[:last].String()+"]")
		}
	}
	if homes := tables[name]; homes != nil {
		advice := fmt.Sprintf("%s belongs under %s", name, strings.Join(homes, " or "))
		if near := Nearest(name, valid); near != "" {
			advice += fmt.Sprintf(", or did you mean %s?", near)
		}
		return advice
	}
	if near := Nearest(name, valid); near != "" {
		return fmt.Sprintf("did you mean %s?", near)
	}
	advice := "valid here: " + strings.Join(valid, ", ")
	if near := Nearest(name, names); near != "" {
		advice = fmt.Sprintf("did you mean %s under %s? Otherwise, %s", near, strings.Join(tables[near], " or "), advice)
	}
	return advice
}

// settingsOf lists every table and key below t. NAME stands for a map's keys.
func settingsOf(t reflect.Type, at keyPath) []keyPath {
	var paths []keyPath
	switch t.Kind() {
	case reflect.Map:
		return settingsOf(t.Elem(), at.child("NAME"))
	case reflect.Slice, reflect.Pointer:
		return settingsOf(t.Elem(), at)
	case reflect.Struct:
		for field := range t.Fields() {
			if key := keyOf(field); key != "" {
				paths = append(append(paths, at.child(key)), settingsOf(field.Type, at.child(key))...)
			}
		}
	}
	return paths
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
	return key
}
