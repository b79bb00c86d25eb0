package openai

import (
	"strings"
	"testing"

	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/transcript"
)

func TestHistoryIsValidWhateverTheModelWrote(t *testing.T) {
	picture := []transcript.Image{{MIME: "image/png", Data: []byte("png")}}
	request := api.Request{System: "be <good>", Tools: []api.Tool{{Name: "f", Schema: []byte(`{"type": "object"}`)}}, Messages: []transcript.Message{
		{Role: "user", Images: picture},
		{Role: "assistant", Content: " \n", Reasoning: "hm"},
		{Role: "assistant", Calls: []transcript.Call{{ID: "a", Name: "f", Arguments: `{"x": 1}`, Extra: []byte(`{"k":"v"}`)}, {ID: "b", Arguments: `{"command":"echo hi`}}},
		{Role: "tool", CallID: "a", Content: "ok", Images: picture},
		{Role: "tool", CallID: "b"},
	}}
	const image = `{"type":"image_url","image_url":{"url":"data:image/png;base64,cG5n"}}`
	want := `{"model":"m","reasoning_effort":"low","stream":true,"stream_options":{"include_usage":true},` +
		`"tools":[{"type":"function","function":{"name":"f","parameters":{"properties":{},"type":"object"}}}],"messages":[` +
		`{"role":"system","content":"be <good>"},{"role":"user","content":[` + image + `]},` +
		`{"role":"assistant","content":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{\"x\": 1}"},"extra_content":{"k":"v"}},` +
		`{"id":"b","type":"function","function":{"name":"unnamed","arguments":"{}"}}]},` +
		`{"role":"tool","content":"ok","tool_call_id":"a"},{"role":"tool","content":"(no output)","tool_call_id":"b"},` +
		`{"role":"user","content":[{"type":"text","text":"Images from the result of call a:"},` + image + `]}`
	if got, err := encode(api.Model{Name: "m", Effort: "low"}, request, quirks{}); err != nil || string(got) != want+"]}\n" {
		t.Errorf("got %s, %v", got, err)
	}
	request.Messages = append(request.Messages, transcript.Message{Role: "user", Content: "more"})
	if got, _ := encode(api.Model{Name: "m", Effort: "low"}, request, quirks{}); !strings.HasPrefix(string(got), want) {
		t.Errorf("a longer session changed the start of the request: %s", got)
	}
}

func BenchmarkRequestOf1000Messages(b *testing.B) {
	var request api.Request
	for range 500 {
		request.Messages = append(request.Messages,
			transcript.Message{Role: "assistant", Calls: []transcript.Call{{ID: "a", Name: "terminal", Arguments: `{"command":"go test ./..."}`}}},
			transcript.Message{Role: "tool", CallID: "a", Content: strings.Repeat("a line of output\n", 60)})
	}
	for b.Loop() {
		if _, err := encode(api.Model{Name: "m", Effort: ""}, request, quirks{}); err != nil {
			b.Fatal(err)
		}
	}
}
