package config

import (
	"maps"
	"strings"
	"testing"
)

func variablesOf(text string) (map[string]string, error) {
	assignments, err := parseDotenv(".env", text)
	values := map[string]string{}
	for _, a := range assignments {
		values[a.name] = a.value
	}
	return values, err
}

func FuzzSettingAVariableChangesOnlyThatOne(f *testing.F) {
	f.Add("# keys\r\nexport A='1\r\n2' # c\r\nKEY= # none\r\nB=\"a\\\"\"", "a b#$'\"\\\n")
	f.Add("KEY=old\nKEY = \"older\"\nC=a#b", "sk-é")
	f.Add("KEY='open", "")
	f.Add("", "a\rb")
	f.Fuzz(func(t *testing.T, text, value string) {
		want, err := variablesOf(text)
		for name := range want {
			if !IsVariable(name) {
				t.Errorf("%q was taken for a name", name)
			}
		}
		edit := Edit{".env", text}
		if err != nil || edit.SetVariable("KEY", value) != nil {
			if edit.text != text || err == nil && !strings.ContainsAny(value, "\r\x00") {
				t.Errorf("refused, leaving %q", edit.text)
			}
			return
		}
		want["KEY"] = value
		if got, err := variablesOf(edit.text); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q reads as %q, %v; want %q", edit.text, got, err, want)
		}
	})
}
