package config

import "testing"

func TestRemovingATableKeepsEverythingElse(t *testing.T) {
	for before, after := range map[string]string{
		"# why\n[plugins.a] # mine\ncommand = [\n  'x', # [plugins.b]\n]\n[plugins.a.settings]\nk = 1\n[plugins.ab]\nk = 2": "# why\n[plugins.ab]\nk = 2",
		"x = 1\n\n[plugins.a]\nk = 1\n\n[log]\n":       "x = 1\n\n[log]\n",
		"[plugins]\na = { k = 1 }\nb.k = 2\n":          "[plugins]\nb.k = 2\n",
		"plugins.a.k = 1\nplugins.'b'.k = 2\n":         "plugins.'b'.k = 2\n",
		"plugins = { a = { k = 1 }, b = { k = 2 } }\n": "",
	} {
		edit := &Edit{"sidecar.toml", before}
		err := edit.RemoveTable("plugins", "a")
		if refused := after == ""; refused != (err != nil) || refused && edit.text != before || !refused && edit.text != after {
			t.Errorf("%q became %q, %v", before, edit.text, err)
		}
	}
}
