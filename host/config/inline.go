package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
)

// Overlay lays settings that an app gives as JSON, in sidecar.toml's shape, over these.
func (c *Config) Overlay(settings string) error {
	var table map[string]any
	if err := json.Unmarshal([]byte(settings), &table); err != nil {
		return fmt.Errorf(`--settings must be a JSON object, such as {"agent":{"max_steps":50}}: %w`, err)
	}
	root := reflect.ValueOf(c).Elem()
	if bad := (binder{root.Type()}).bind(root, asTOML(table), "", nil); bad != nil {
		return fmt.Errorf("--settings: %s", bad.text)
	}
	return nil
}

// asTOML gives whole numbers their own type, and takes null for absent.
func asTOML(value any) any {
	switch value := value.(type) {
	case float64:
		if value == math.Trunc(value) && math.Abs(value) < 1<<53 {
			return int64(value)
		}
	case []any:
		for i, item := range value {
			value[i] = asTOML(item)
		}
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, item any) bool { return item == nil })
		for key, item := range value {
			value[key] = asTOML(item)
		}
	}
	return value
}
