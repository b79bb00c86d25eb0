package terminal

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

const (
	maxReportBytes = 4 << 20
	// Linux starts no program with a longer variable, so carrying one would end the session's use.
	maxVariableBytes = 128<<10 - 1
	// maxEnvBytes stays under the limits of Linux and macOS for a whole environment.
	maxEnvBytes = 900 << 10
)

// report collects what the script says of the shell's final state.
type report struct{ text strings.Builder }

func (r *report) Write(data []byte) (int, error) {
	r.text.Write(data[:min(len(data), maxReportBytes-r.text.Len())])
	return len(data), nil
}

// changes compares the report with what the shell started with. It is nil if there is no whole report.
func (r *report) changes(dir string, env []string) *pluginpb.ShellState {
	parts := strings.SplitN(r.text.String(), "\x00", 4)
	if len(parts) < 4 {
		return nil
	}
	clean := filepath.Clean
	if path.IsAbs(dir) { // from Windows, a remote directory
		clean = path.Clean
	}
	state := &pluginpb.ShellState{}
	if now := clean(strings.TrimSuffix(parts[1], "\n")); (path.IsAbs(now) || filepath.IsAbs(now)) && now != clean(dir) && utf8.ValidString(now) {
		state.Dir = now
	}
	exported, ok := parseExports(parts[2])
	if !ok {
		return state
	}
	size := 0
	for _, entry := range env {
		name, before, _ := strings.Cut(entry, "=")
		now, present := exported[name]
		if !present && carried(name) {
			state.Unset = append(state.Unset, name)
			continue
		}
		if now == before {
			delete(exported, name)
		}
		size += len(entry)
	}
	for _, name := range slices.Sorted(maps.Keys(exported)) {
		if entry := name + "=" + exported[name]; carried(name) && len(entry) <= maxVariableBytes && size+len(entry) <= maxEnvBytes {
			state.Set = append(state.Set, []byte(entry))
			size += len(entry)
		}
	}
	return state
}

// parseExports reads the output of `declare -px`: lines of `declare -FLAGS NAME[=VALUE]`.
func parseExports(text string) (exported map[string]string, ok bool) {
	exported = map[string]string{}
	for text != "" {
		var flags string
		if text, ok = strings.CutPrefix(text, "declare -"); !ok {
			return nil, false
		}
		flags, text, _ = strings.Cut(text, " ")
		end := strings.IndexAny(text, "=\n")
		if end < 0 {
			return nil, false
		}
		name, assigned := text[:end], text[end] == '='
		if text = text[end+1:]; !assigned {
			continue
		}
		var value string
		if value, text = unquoteLine(text); !strings.ContainsAny(flags, "aA") { // arrays never reach an environment
			exported[name] = value
		}
	}
	return exported, true
}

// unquoteLine reads up to the first newline that is outside "..." and $'...'.
func unquoteLine(text string) (value, rest string) {
	var unquoted []byte
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == 0 && c == '\n':
			return string(unquoted), text[i+1:]
		case quote == 0 && c == '"':
			quote = c
		case quote == 0 && strings.HasPrefix(text[i:], "$'"):
			quote = '\''
			i++
		case c == quote:
			quote = 0
		case c == '\\' && i+1 < len(text):
			escaped, length := text[i+1], 1
			if quote == '\'' {
				escaped, length = unescape(text[i+1:])
			}
			unquoted = append(unquoted, escaped)
			i += length
		default:
			unquoted = append(unquoted, c)
		}
	}
	return string(unquoted), ""
}

// unescape reads what follows a backslash in $'...', as bash writes it.
func unescape(text string) (value byte, length int) {
	if octal, err := strconv.ParseUint(text[:min(3, len(text))], 8, 8); err == nil {
		return byte(octal), 3
	}
	if i := strings.IndexByte("abEefnrtv", text[0]); i >= 0 {
		return "\a\b\x1b\x1b\f\n\r\t\v"[i], 1
	}
	return text[0], 1
}
