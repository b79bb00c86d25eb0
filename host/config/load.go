package config

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"

	"github.com/BurntSushi/toml"
)

// Load lays the file at path over the defaults. Tables merge; lists are replaced.
func Load(defaults []byte, path string, mustExist bool) (*Config, error) {
	cfg := new(Config)
	if err := overlay(cfg, "the built-in sidecar.toml", string(defaults)); err != nil {
		return nil, err
	}
	text, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) && !mustExist {
		return cfg, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	}
	if err := overlay(cfg, path, text); err != nil {
		return nil, err
	}
	return cfg, nil
}

// overlay sets in the struct behind target what text defines.
func overlay(target any, file, text string) error {
	table, err := parse(file, text)
	if err != nil {
		return err
	}
	root := reflect.ValueOf(target).Elem()
	if bad := (binder{root.Type()}).bind(root, table, "", nil); bad != nil {
		return fmt.Errorf("%s, line %d: %s", file, lineOf(text, bad.at), bad.text)
	}
	return nil
}

func parse(file, text string) (map[string]any, error) {
	table := map[string]any{}
	_, err := toml.Decode(text, &table)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return nil, fmt.Errorf(`%s, line %d: %s; settings look like name = "text", and a path with backslashes goes in 'single quotes'`,
			file, syntax.Position.Line, syntax.Message)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return table, nil
}
