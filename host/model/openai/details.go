package openai

import (
	"encoding/json"
	"maps"

	"github.com/sidecar/sidecar/host/transcript"
)

// detailList collects reasoning_details, in which OpenRouter passes on other vendors' signed reasoning.
type detailList struct {
	all    []detail
	size   int
	signed bool
}

type detail struct {
	fields map[string]any
	key    string // the field that holds the text, if it has any
	text   []byte
}

// add joins the fragments of one text, because a signature covers the whole.
func (l *detailList) add(value any) {
	fragments, _ := value.([]any)
	for _, fragment := range fragments {
		fields, _ := fragment.(map[string]any)
		if fields == nil {
			continue
		}
		key := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[label(fields["type"])]
		if last := len(l.all) - 1; last < 0 || key == "" || key != l.all[last].key || label(fields["index"]) != label(l.all[last].fields["index"]) {
			l.all = append(l.all, detail{fields: map[string]any{}, key: key})
		}
		maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil || value == "" })
		d := &l.all[len(l.all)-1]
		for name, value := range fields {
			if old, known := d.fields[name]; known {
				l.size -= len(name) + len(label(old))
			}
			d.fields[name], l.size = value, l.size+len(name)+len(label(value))
		}
		d.text = append(d.text, label(fields[key])...)
		l.size, l.signed = l.size+len(label(fields[key])), l.signed || fields["signature"] != nil || fields["data"] != nil
	}
}

// finish keeps nothing of reasoning that is only text.
func (l *detailList) finish() (layout []transcript.Block) {
	if !l.signed {
		return nil
	}
	for _, d := range l.all {
		if d.key != "" {
			d.fields[d.key] = string(d.text)
		}
		if thought, err := json.Marshal(d.fields); err == nil {
			layout = append(layout, transcript.Block{Thought: thought})
		}
	}
	return layout
}
