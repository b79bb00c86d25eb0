package config

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func defaults(t *testing.T) []byte {
	data, err := os.ReadFile("../../sidecar.toml")
	must(t, err)
	return data
}

// spellings returns text as different editors save it.
func spellings(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	wide := func(order binary.ByteOrder, text string) string {
		data, _ := binary.Append(nil, order, utf16.Encode([]rune(text)))
		return string(data)
	}
	return map[string]string{
		"plain": text, "BOM and CRLF": "\uFEFF" + crlf, "UTF-16 without a mark": wide(binary.LittleEndian, text),
		"UTF-16LE": wide(binary.LittleEndian, "\uFEFF"+crlf), "UTF-16BE": wide(binary.BigEndian, "\uFEFF"+text),
	}
}

func TestSettingsLieOverTheDefaultsInEverySpelling(t *testing.T) {
	want, err := Load(defaults(t), filepath.Join(t.TempDir(), "missing"), false)
	must(t, err)
	want.Model.BaseURL, want.Model.Name, want.Approvals.Timeout = "http://x/v1", "模型🙂", 3
	want.Plugins = map[string]Plugin{"db": {Command: []string{"a"}, Settings: map[string]any{"n": int64(1)}}}
	for name, text := range spellings("approvals.timeout = 3\n[model]\nbase_url = 'http://x/v1/' # mine\nname = '模型🙂'\n[plugins.db]\ncommand = ['a']\nsettings.n = 1\n") {
		if got, err := Load(defaults(t), file(t, text), true); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestAFileThatCannotBeUsedIsNamed(t *testing.T) {
	for _, path := range []string{filepath.Join(t.TempDir(), "missing"), t.TempDir(), file(t, strings.Repeat("#", maxFileSize+1)), file(t, "ab\x00")} {
		if _, err := Load(nil, path, true); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAMistakeNamesItsLineAndItsMend(t *testing.T) {
	for text, want := range map[string]string{
		"[model]\n\nbaseURL = 'x'":                                       "line 3: unknown setting model.baseURL; did you mean base_url?",
		"[model]\nnmae = 'x'":                                            "line 2: unknown setting model.nmae; did you mean name?",
		"[model]\napi_key = 'sk-secret'":                                 "did you mean api_key_env?",
		"[model]\napi_key_env = 'sk-secret'":                             "line 2: model.api_key_env must be the name of a variable",
		"[model]\nzzz = 1":                                               "valid here: provider, base_url",
		"[model]\nbase_url = 'localhost:80'":                             "must be a URL that starts with http://",
		"# x\n[modle]\nname = 'x'":                                       "line 2: unknown setting modle; did you mean model?",
		"[agent]\nlevel = 'info'":                                        "line 2: unknown setting agent.level; level belongs under [log]",
		"max_step = 1":                                                   "did you mean max_steps under [agent] or [delegation]?",
		"model = 'x'":                                                    "model must be a table",
		"[agent]\nmax_steps = '5'":                                       "line 2: agent.max_steps must be a number",
		"[agent]\nmax_steps = 0":                                         "at least 1",
		"[agent]\nmax_steps = 1.5":                                       "a whole number",
		"approvals.timeout = inf":                                        "no larger than",
		"\napprovals = {mode = 'yollo'}":                                 `line 2: approvals.mode must be one of "ask", "risk", "yolo", "read-only"; did you mean "yolo"?`,
		"server.listen = '8080'":                                         "a host and a port",
		"[plugins.'a.b']\ncommand = 'x'":                                 `line 2: plugins."a.b".command must be a list`,
		"[voice]\nrecord_key = 'b'":                                      "ctrl+ or alt+ and a small letter",
		"[voice]\nrecord_key = 'ctrl+m'":                                 "a terminal takes for",
		"[voice]\nmax_seconds = 601":                                     "line 2: voice.max_seconds must be at most 600",
		"[voice.speech]\napi_key_env = 'KEY'":                            "needs a base_url",
		"[voice.speech]\ncommand = ['x']\nbase_url = 'http://localhost'": "not both",
		"[voice.recognition]\ncommand = ['x', '{model}']":                "so set model there",
		"[voice.recognition]\ncommand = ['x']\nlanguage = 'de'":          "put {language} in the command",
		"[log]\nlevel = info":                                            "line 2: ",
		"[model]\nname = '''\n[log]\nlevl = 1 \" '''' # [\n[server]\nallowed_origins = [\n\"\\\"]\", # ]\n]\n[log]\nlevl = 1": "line 10: ",
	} {
		for _, spelt := range spellings(text) {
			path := file(t, spelt)
			_, err := Load(defaults(t), path, true)
			if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), path) || strings.Contains(err.Error(), "sk-secret") {
				t.Errorf("%q: got %v, want %q", text, err, want)
			}
		}
	}
}

func TestArraysOfTablesAreReplacedAndCheckedByElement(t *testing.T) {
	type rule struct {
		Verdict string `toml:"verdict" enum:"allow,ask"`
		Tool    string `toml:"tool"`
	}
	var settings struct {
		Rules []rule `toml:"rules"`
	}
	must(t, overlay(&settings, "a", "[[rules]]\nverdict = 'ask'\ntool = 'old'"))
	must(t, overlay(&settings, "b", "rules = [{verdict = 'allow'}]"))
	if !reflect.DeepEqual(settings.Rules, []rule{{Verdict: "allow"}}) {
		t.Errorf("got %+v", settings.Rules)
	}
	err := overlay(&settings, "c", "[[rules]]\nverdict = 'ask'\n[[rules]]\nverdict = 'no'\n[[rules]]\nverdict = 'ask'")
	if err == nil || !strings.HasPrefix(err.Error(), "c, line 4: rules.verdict must be") {
		t.Errorf("got %v", err)
	}
}

func TestTheDefaultsMentionEverySetting(t *testing.T) {
	// A setting without a default is shown in a comment.
	mentioned, table := map[string]bool{}, ""
	for line := range strings.Lines(string(defaults(t))) {
		line = strings.Trim(line, "# \r\n")
		if strings.HasPrefix(line, "[") {
			table = strings.Trim(line, "[]") + "."
			for i, c := range table {
				if c == '.' {
					mentioned[table[:i]] = true
				}
			}
		} else if key, _, ok := strings.Cut(line, " = "); ok {
			mentioned[table+key] = true
		}
	}
	for _, path := range settingsOf(reflect.TypeFor[Config](), nil) {
		if !mentioned[path.String()] {
			t.Errorf("sidecar.toml does not mention %s", path)
		}
	}
}

func TestNearestSuggestsOnlyWhatIsNear(t *testing.T) {
	for word, want := range map[string]string{"sesion_id": "session_id", "sessionId": "session_id", "txet": "text", "session": "session_id", "banana": "", "x": "", "": ""} {
		if got := Nearest(word, []string{"id", "text", "session_id"}); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
