package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/internal/voiceop"
)

// Voice is [voice]. The voice plugin reads the same fields.
type Voice voiceop.Settings

// Validate is called when the settings are read.
func (v Voice) Validate() error {
	modifier, letter, _ := strings.Cut(v.RecordKey, "+")
	if modifier != "ctrl" && modifier != "alt" || len(letter) != 1 || letter < "a" || letter > "z" {
		return errors.New(`record_key must be ctrl+ or alt+ and a small letter, such as "ctrl+b"`)
	}
	if modifier == "ctrl" && strings.Contains("chijm", letter) {
		return fmt.Errorf(`record_key cannot be %s, which a terminal takes for Interrupt, Backspace, Tab or Enter; try "ctrl+b"`, v.RecordKey)
	}
	r, s := v.Recognition, v.Speech
	return cmp.Or(
		checkEngine("recognition", r.Command, r.BaseURL, r.APIKeyEnv, [2]string{"model", r.Model}, [2]string{"language", r.Language}),
		checkEngine("speech", s.Command, s.BaseURL, s.APIKeyEnv, [2]string{"model", s.Model}, [2]string{"voice", s.Voice}),
	)
}

// checkEngine refuses settings that would be ignored. Each option is a name and its value.
func checkEngine(table string, command []string, url, key string, options ...[2]string) error {
	switch {
	case len(command) > 0 && url != "":
		return fmt.Errorf("[voice.%s] takes a command or a base_url, not both", table)
	case key != "" && url == "":
		return fmt.Errorf("api_key_env under [voice.%s] needs a base_url, since no server is a default", table)
	case len(command) == 0:
		return nil
	}
	for _, option := range options {
		name, set := option[0], option[1] != ""
		switch used := slices.ContainsFunc(command, func(word string) bool { return strings.Contains(word, "{"+name+"}") }); {
		case used && !set:
			return fmt.Errorf("the command under [voice.%s] has {%s}, so set %[2]s there", table, name)
		case set && !used:
			return fmt.Errorf("%s under [voice.%s] is not used; put {%[1]s} in the command", name, table)
		}
	}
	return nil
}
