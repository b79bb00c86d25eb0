package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSettingAValueLeavesTheRestAlone(t *testing.T) {
	for before, want := range map[string]string{
		"":                                    "[model]\nname = \"x\"\n",
		"# only":                              "# only\n\n[model]\nname = \"x\"\n",
		"[model] # a\r\n\r\n[log]\r\n":        "[model] # a\r\nname = \"x\"\r\n\r\n[log]\r\n",
		"[model]\n  name='''a\nb''' # c\n":    "[model]\n  name = \"x\" # c\n",
		"[other]\nname = 1\n[model]\na = 1":   "[other]\nname = 1\n[model]\na = 1\nname = \"x\"\n",
		"model.a = 1\n[log]\n":                "model.a = 1\nmodel.name = \"x\"\n[log]\n",
		"model.name = 'a'\n":                  "model.name = \"x\"\n",
		"[model]\n[model.headers]\nname = ''": "[model]\nname = \"x\"\n[model.headers]\nname = ''\n",
	} {
		edit := Edit{text: before}
		if err := edit.SetSetting("model", "name", "x"); err != nil || edit.text != want {
			t.Errorf("%q: got %q, %v", before, edit.text, err)
		}
	}
	inline := Edit{text: "model = {name = 'a'}"}
	if err := inline.SetSetting("model", "name", "x"); err == nil || inline.text != "model = {name = 'a'}" {
		t.Errorf("an inline table became %q, %v", inline.text, err)
	}
}

func TestASavedVariableReadsBackThroughASymlink(t *testing.T) {
	for _, value := range []string{"plain", "", ` a # "b" 'c' $d \n` + "\n"} {
		target, link := file(t, "export A='old' # why\r\nB=1\r\nA= # again\r\n"), filepath.Join(t.TempDir(), "link")
		must(t, os.Symlink(target, link))
		edit, err := NewEdit(link)
		must(t, err)
		must(t, edit.SetVariable("A", value))
		must(t, edit.Save())
		if got, err := readDotenv(target); err != nil || got["A"] != value || got["B"] != "1" {
			t.Errorf("%q: got %q, %v", value, got, err)
		}
		if want := "export A=plain # why\r\nB=1\r\nA=plain # again\r\n"; value == "plain" && edit.text != want {
			t.Errorf("got %q", edit.text)
		}
	}
}
