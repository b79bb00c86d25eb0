package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Edit is a file's new text, not yet saved. It differs from the old only in the
// values that were set, and in being plain UTF-8.
type Edit struct {
	path, text string
}

// NewEdit starts an edit of the file at path, which need not exist.
func NewEdit(path string) (*Edit, error) {
	text, err := ReadText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return &Edit{path, text}, nil
}

// SetSetting sets a key of a top-level table in a TOML file.
func (e *Edit) SetSetting(table, key, value string) error {
	line, err := toml.Marshal(map[string]string{key: value})
	if err != nil {
		return err
	}
	text := withSetting(e.text, table, key, strings.TrimSpace(string(line)))
	parsed, _ := parse(e.path, text)
	if values, _ := parsed[table].(map[string]any); values[key] != value {
		return fmt.Errorf("cannot set %s.%s in %s; write that table under a [%s] header, one setting a line", table, key, e.path, table)
	}
	e.text = text
	return nil
}

func withSetting(text, table, key, line string) string {
	after, prefix := -1, ""
	underHeader := false // of this very table, rather than in dotted keys before any header
	inSubtable := false
	for _, s := range statements(text) {
		if s.header {
			underHeader = slices.Equal(s.path, keyPath{table})
			inSubtable = !underHeader
		}
		if s.path[0] != table || inSubtable {
			continue
		}
		after, prefix = s.end, table+"."
		if underHeader {
			prefix = ""
		}
		if slices.Equal(s.path, keyPath{table, key}) {
			return text[:s.start] + prefix + line + text[s.end:]
		}
	}
	newline := newlineOf(text)
	if after < 0 {
		if text != "" {
			text = endLine(text) + newline
		}
		return text + "[" + table + "]" + newline + line + newline
	}
	text = endLine(text)
	next := endOfLine(text, after) + 1
	return text[:next] + prefix + line + newline + text[next:]
}

// SetVariable sets every assignment of name in a .env file, or adds one.
func (e *Edit) SetVariable(name, value string) error {
	assignments, err := parseDotenv(e.path, e.text)
	if err != nil {
		return err
	}
	if strings.ContainsAny(value, "\r\x00") { // the file could not be read again
		return fmt.Errorf("the value for %s has a CR or NUL in it; paste it again, on one line", name)
	}
	if value == "" || value != strings.TrimSpace(value) || strings.ContainsAny(value, " \t\n#$'\"\\`") {
		value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\n", `\n`).Replace(value) + `"`
	}
	found := false
	for _, a := range slices.Backward(assignments) {
		if a.name == name {
			e.text, found = e.text[:a.start]+value+e.text[a.end:], true
		}
	}
	if !found {
		e.text = endLine(e.text) + name + "=" + value + newlineOf(e.text)
	}
	return nil
}

// Save replaces the file in one step, readable by its owner only. A symlink stays one.
func (e *Edit) Save() error {
	path := e.path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", e.path, err)
	}
	_, err = file.WriteString(e.text)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return fmt.Errorf("cannot write %s: %w", e.path, err)
	}
	return nil
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + newlineOf(text)
}
