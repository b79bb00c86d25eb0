package openai

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/model/internal/streamtest"
)

// parse makes one attempt at a body.
func parse(body io.Reader, sink api.Sink) (api.Reply, error) {
	return api.Retry(context.Background(), sink, func(out *api.Output) (api.Reply, error) {
		reply, err := readReply(body, out, func() {})
		if err != nil {
			err = fmt.Errorf("%v", err) // unwrapped, so that it is not retried
		}
		return reply, err
	})
}

func deltas(all ...string) string {
	var stream strings.Builder
	for _, d := range all {
		stream.WriteString(`data: {"choices":[{"delta":` + d + "}]}\n\n")
	}
	return stream.String() + "data: [DONE]\n\n"
}

// calls makes a stream from fragments written as index|id|name|arguments.
func calls(fragments ...string) string {
	var all []string
	for _, fragment := range fragments {
		f := strings.Split(fragment, "|")
		if f[0] != "" {
			f[0] = `"index":` + f[0] + ","
		}
		all = append(all, fmt.Sprintf(`{"tool_calls":[{%s"id":%q,"function":{"name":%q,"arguments":%q}}]}`, f[0], f[1], f[2], f[3]))
	}
	return deltas(all...)
}

func summary(reply api.Reply, err error) string {
	if err != nil {
		return reply.Message.Content + " ERROR"
	}
	text := reply.Message.Content
	if reply.Message.Reasoning != "" {
		text += " think:" + reply.Message.Reasoning
	}
	for _, call := range reply.Message.Calls {
		if strings.HasPrefix(call.ID, "call_") {
			call.ID = "new"
		}
		text += fmt.Sprintf(" %s:%s(%s)%s", call.ID, call.Name, call.Arguments, string(call.Extra))
	}
	if reply.Usage != (api.Usage{}) {
		text += fmt.Sprint(" ", reply.Usage)
	}
	if reply.Truncated {
		text += " truncated"
	}
	return text
}

const hi = `data: {"choices":[{"delta":{"content":"hi"}}]}`

var shapes = map[string][2]string{
	"fragments":                  {calls("0|a|f|", `0|||{"x"`, "0|||:1}"), ` a:f({"x":1})`},
	"interleaved":                {calls("0|a|f|{", "1|b|g|{", `0|||"x":1}`, "1|||}"), ` a:f({"x":1}) b:g({})`},
	"one index, two ids":         {calls(`0|a|f|{"x":1}`, `0|b|f|{"x":1}`), ` a:f({"x":1}) b:f({"x":1})`},
	"one index, ids interleaved": {calls("0|a|f|{", "0|b|g|{", `0|a||"x":1}`, "0|b||}"), ` a:f({"x":1}) b:g({})`},
	"one index, no ids":          {calls(`0||f|{"x":1}`, `0||f|{"x":2}`), ` new:f({"x":1}) new:f({"x":2})`},
	"one index, no ids, headers": {calls("0||f|", `0|||{"x":1}`, "0||f|", `0|||{"x":2}`), ` new:f({"x":1}) new:f({"x":2})`},
	"two indexes, one id":        {calls("0|a|f|{}", "1|a|f|{}"), ` a:f({}) new:f({})`},
	"no index":                   {calls("|a|f|{", `|||"x":1}`, "|b|g|", "|||{}"), ` a:f({"x":1}) b:g({})`},
	"no index or id":             {calls("||f|", "||g|{}"), ` new:f({}) new:g({})`},
	"name on every fragment":     {calls(`0|a|f|{"x":`, "0|a|f|{}", "0|a|f|}", "0||f|"), ` a:f({"x":{}})`},
	"new id on every fragment":   {calls("0|a|f|{", `0|b||"x":1}`), ` a:f({"x":1})`},
	"name in fragments":          {calls("0|a|read_|", "0||file|", "0|||{}"), ` a:read_file({})`},
	"id comes late":              {calls("0||f|{", "0|a||}"), ` a:f({})`},
	"whole call repeated":        {calls("0|a|f|{", `0|||"x":1}`, `0|a|f|{"x":1}`), ` a:f({"x":1})`},
	"placeholder arguments":      {calls("0|a|f|{}", `0|||{"x":`, "0|||1}"), ` a:f({"x":1})`},
	"malformed arguments":        {calls(`0|a|f|{"command":"echo hi`), ` a:f({"command":"echo hi)`},
	"empty call":                 {calls("0|||"), ``},
	"object arguments, extra": {
		deltas(`{"tool_calls":[{"id":7,"function":{"name":"f","arguments":{"x":1}},"extra_content":{"google":{"thought_signature":"s"}}}]}`),
		` 7:f({"x":1}){"google":{"thought_signature":"s"}}`,
	},
	"no calls, nulls":    {deltas(`{"content":"hi","tool_calls":[]}`, `{"content":null,"tool_calls":null,"refusal":null}`, `null`), "hi"},
	"reasoning":          {deltas(`{"reasoning":"a"}`, `{"reasoning_content":"b"}`, `{"reasoning":"c","reasoning_content":"c"}`, `{"content":"hi"}`), "hi think:abc"},
	"content in parts":   {deltas(`{"content":[{"type":"thinking","thinking":[{"text":"a"}]},{"type":"text","text":"hi"}]}`), "hi think:a"},
	"CRLF, BOM, comment": {"\uFEFF: wait\r\n\r\nevent: x\r\n" + hi + "\r\n\r\ndata: ping\r\n\r\ndata:[DONE]", "hi"},
	"no blank lines":     {hi + "\n" + hi + "\ndata: [DONE]\n", "hihi"},
	"event on two lines": {"data: {\"choices\":[\ndata: {\"delta\":{\"content\":\"hi\"}}]}\n\ndata: [DONE]\n\n", "hi"},
	"usage, no DONE":     {hi + "\n\n" + `data: {"choices":[{"finish_reason":"length"}]}` + "\n\n" + `data: {"choices":[],"usage":{"prompt_tokens":3,"completion_tokens":4}}`, "hi {3 4} truncated"},
	"not streamed":       {"\n" + `{"choices":[{"message":{"content":"hi","tool_calls":[{"function":{"name":"f"}},{"function":{"name":"f"}}]}}]}`, "hi new:f({}) new:f({})"},
	"message repeated":   {hi + "\n\n" + `data: {"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}]}`, "hi"},
	"error in stream":    {hi + "\n\n" + `data: {"error":{"message":"no"}}` + "\n\ndata: [DONE]\n\n", "hi ERROR"},
	"broken event":       {hi + "\n\ndata: {\"cho\n\ndata: [DONE]\n\n", "hi ERROR"},
	"cut":                {hi + "\n\ndata: {\"cho", "hi ERROR"},
	"cut after a call":   {strings.TrimSuffix(calls("0|a|f|{}"), "data: [DONE]\n\n"), " ERROR"},
	"other JSON":         {`{"status":"ok"}`, " ERROR"},
	"nothing":            {"", " ERROR"},
}

func TestEveryShapeOfReply(t *testing.T) {
	for name, shape := range shapes {
		for _, body := range []io.Reader{strings.NewReader(shape[0]), iotest.OneByteReader(strings.NewReader(shape[0]))} {
			if got := summary(parse(body, api.Sink{})); got != shape[1] {
				t.Errorf("%s: got %q, want %q", name, got, shape[1])
			}
		}
	}
}

func TestTheSinkSeesDeltasInOrder(t *testing.T) {
	var got []string
	note := func(kind string) func(string) { return func(s string) { got = append(got, kind+s) } }
	stream := deltas(`{"reasoning":"a"}`, `{"reasoning":"b"}`, `{"content":"c"}`, `{"content":"d"}`, `{"tool_calls":[{"function":{"name":"f"}}]}`, `{"content":"e"}`)
	_, err := parse(strings.NewReader(stream), api.Sink{Text: note("text:"), Reasoning: note("think:"), CallStarted: note("call:")})
	if want := []string{"think:ab", "text:cd", "call:f", "text:e"}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRepliesOverALimitAreRefused(t *testing.T) {
	half := `{"content":"` + strings.Repeat("x", api.MaxReplySize/2+1) + `"}`
	var many []string
	for i := range api.MaxCalls + 1 {
		many = append(many, fmt.Sprintf("%d||f|{}", i))
	}
	for name, body := range map[string]string{
		"event": "data: " + strings.Repeat("x", api.MaxEventSize), "JSON": `{"a":"` + strings.Repeat("x", api.MaxEventSize),
		"reply": deltas(half, half), "calls": calls(many...),
	} {
		if _, err := parse(strings.NewReader(body), api.Sink{}); err == nil || !strings.Contains(err.Error(), "over the limit") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDeepNestingIsAnErrorNotACrash(t *testing.T) {
	for _, key := range []string{"content", "unknown"} {
		if _, err := parse(strings.NewReader(deltas(`{"`+key+`":`+strings.Repeat("[", 15<<20))), api.Sink{}); err == nil {
			t.Errorf("%s: no error", key)
		}
	}
}

func FuzzReply(f *testing.F) {
	for _, shape := range shapes {
		f.Add(shape[0])
	}
	f.Add(deltas(`{"reasoning_details":[{"type":"reasoning.text","text":"hm","index":0},{"type":"reasoning.text","signature":"s","index":0}]}`))
	f.Fuzz(streamtest.Provider{
		Read:   func(body io.Reader, out *api.Output) (api.Reply, error) { return readReply(body, out, func() {}) },
		Encode: func(request api.Request) ([]byte, error) { return encode(api.Model{}, request, quirks{}) },
	}.Check)
}
