package config

import (
	"maps"
	"os"
	"strings"
	"testing"
)

func TestDotenvInEverySpelling(t *testing.T) {
	want := map[string]string{
		"BASE_URL": "https://example.com/v1/", "PASS": "a#b", "COST": "$5 ${X}", "SPACED": "a b", "EMPTY": "", "HASH": "#fff",
		"SINGLE": `a\n # b`, "DOUBLE": "say \"é\"\n", "DIR": `C:\Users`, "PEM": "one\ntwo", "export": "a=b",
	}
	for name, text := range spellings(`# keys
BASE_URL=https://example.com/v1/  # mine
PASS=a#b
export COST=$5 ${X}

  SPACED = a b 
EMPTY= # none
HASH=#fff
SINGLE='a\n # b' # c
DOUBLE="say \"é\"\n"
DIR="C:\Users"
PEM="one
two"
export=a=b`) {
		env, err := LoadEnv(file(t, text))
		must(t, err)
		if got := env.FileValues(); !maps.Equal(got, want) {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestDotenvErrorsNameTheLineAndNoValue(t *testing.T) {
	for _, line := range []string{"sk-secret", "sk-secret==", "A='sk-secret", `A="sk"-secret`, "A: sk-secret", "=sk-secret"} {
		_, err := LoadEnv(file(t, "OK=1\n\n"+line+"\n"))
		if err == nil || !strings.Contains(err.Error(), "line 3") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func TestTheProcessWinsUntilTheFileChanges(t *testing.T) {
	t.Setenv("TEST_KEY", "process")
	path := file(t, "TEST_KEY=old")
	env, err := LoadEnv(path)
	must(t, err)
	for _, step := range []struct {
		text, want string
		changed    int
		fails      bool
	}{
		{"TEST_KEY=old # same", "process", 0, false},
		{"TEST_KEY=new", "new", 1, false},
		{"TEST_KEY=new", "new", 0, false},
		{"TEST_KEY='broken", "new", 0, true},
		{"OTHER=1", "process", 2, false},
		{"OTHER=1\nTEST_KEY=back", "back", 1, false},
	} {
		must(t, os.WriteFile(path, []byte(step.text), 0o600))
		changed, err := env.Reload()
		if got := env.Get("TEST_KEY"); got != step.want || changed != step.changed || (err != nil) != step.fails {
			t.Errorf("%q: value %q, %d changed, error %v", step.text, got, changed, err)
		}
	}
}
