package export

import (
	"strings"
	"testing"

	"github.com/sidecar/sidecar/host/model/api"
)

func FuzzAnImportRoundTripsAndStaysText(f *testing.F) {
	for _, seed := range []string{
		`{"id":"a","title":"<script>","archived":true,"messages":[{"role":"system"},{"role":"user","content":[{"type":"text","text":"<p>"},{"type":"x"}],"active":0}]}`,
		`{"id":"a","messages":[{"role":"assistant","content":"hi","origin":"o","layout":[{"text":9},{"call":true},{"thought":{}}],"tool_calls":"[{\"id\":\"c\"}]"}]}`,
		`{"id":"a","started_at":1e99,"messages":[{"role":"tool","tool_name":"<b>","images":[{"mime":"image/png","data":"AA=="}],"tool_calls":[{"function":{"name":"n","arguments":{}}}]}]}`,
		`{"id":"a","sidecar_format":2}`, `[]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, _, err := Read([]byte(text)); err != nil {
			return
		}
		rewrite := func(text string) (Document, string) {
			d, messages, err := Read([]byte(text))
			if err != nil {
				t.Fatalf("%v: %s", err, text)
			}
			for _, m := range messages {
				api.Pieces(m) // a layout from a file need not fit its text
			}
			d.Fill(messages, func(s string) string { return s })
			if text, err = d.JSON(); err != nil {
				t.Fatal(err)
			}
			return d, text
		}
		d, first := rewrite(text)
		if _, second := rewrite(first); strings.ToValidUTF8(first, "\ufffd") == first && first != second {
			t.Errorf("%s\ncame back as %s", first, second)
		}
		defused := strings.NewReplacer("<", "(", `\u003c`, "(").Replace(first)
		if harmless, _ := rewrite(defused); strings.Count(d.HTML(), "<") != strings.Count(harmless.HTML(), "<") && !strings.Contains(first, `\\u003c`) {
			t.Errorf("text became a tag: %s", d.HTML())
		}
	})
}
