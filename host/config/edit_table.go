package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Setting is a key and its value.
type Setting struct {
	Key   string
	Value any
}

// AddTable appends [parent.name], which must not exist yet.
func (e *Edit) AddTable(parent, name string, settings []Setting) error {
	path, newline := keyPath{parent, name}, newlineOf(e.text)
	text := e.text
	if text != "" {
		text = endLine(text) + newline
	}
	text += "[" + path.String() + "]" + newline
	for _, setting := range settings {
		line, err := toml.Marshal(map[string]any{setting.Key: setting.Value})
		if err != nil {
			return err
		}
		text += strings.TrimSpace(string(line)) + newline
	}
	if !e.holds(text, parent, name) {
		return fmt.Errorf("cannot add [%s] to %s; write each of its %s under a header of its own", path, e.path, parent)
	}
	e.text = text
	return nil
}

// RemoveTable drops the lines that define [parent.name]. Comments on lines of their own stay.
func (e *Edit) RemoveTable(parent, name string) error {
	path, text := keyPath{parent, name}, e.text
	for _, s := range slices.Backward(statements(text)) {
		if len(s.path) < 2 || !slices.Equal(s.path[:2], path) {
			continue
		}
		before := text[:strings.LastIndexByte(text[:s.start], '\n')+1]
		after := text[min(len(text), endOfLine(text, s.end)+1):]
		if blank := newlineOf(e.text); strings.HasSuffix(before, "\n"+blank) && (after == "" || strings.HasPrefix(after, blank)) {
			before = strings.TrimSuffix(before, blank)
		}
		text = before + after
	}
	if _, err := parse(e.path, text); err != nil || e.holds(text, parent, name) {
		return fmt.Errorf("cannot remove %s from %s, where it shares a line with other settings; remove it by hand", path, e.path)
	}
	e.text = text
	return nil
}

func (e *Edit) holds(text, parent, name string) bool {
	parsed, _ := parse(e.path, text)
	tables, _ := parsed[parent].(map[string]any)
	return tables[name] != nil
}
