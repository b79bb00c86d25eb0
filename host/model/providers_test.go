package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/transcript"
)

func events(documents ...string) string {
	return "data: " + strings.Join(documents, "\n\ndata: ") + "\n\n"
}

func complaint(message string) string {
	body, _ := json.Marshal(map[string]any{"error": map[string]string{"message": message}})
	return string(body)
}

var plainReplies = map[string]string{
	OpenAI:          text("ok") + done,
	Anthropic:       `{"type":"message","content":[{"type":"text","text":"ok"}],"stop_reason":"end_turn"}`,
	OpenAIResponses: `{"object":"response","status":"completed","error":null,"output":[{"type":"message","content":[{"text":"ok"}]}]}`,
}

func TestAFullContextIsRecognisedAndNotRetried(t *testing.T) {
	const no = -1
	for _, c := range []struct {
		status int
		body   string
		limit  int
	}{
		{400, complaint("This model's maximum context length is 128000 tokens. However, your messages resulted in 130000 tokens."), 128000},
		{400, complaint("Input tokens exceed the configured limit of 272,000 tokens. Your messages resulted in 300,000 tokens."), 272000},
		{400, complaint("prompt is too long: 213462 tokens > 200000 maximum"), 200000},
		{400, complaint("input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000, decrease input length"), 200000},
		{400, "[" + complaint("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).") + "]", 1048575},
		{400, complaint("This model's maximum prompt length is 131072 but the request contains 537812 tokens."), 131072},
		{400, complaint("Prompt contains 40000 tokens, too large for model with 32768 maximum context length"), 32768},
		{400, complaint("The decoder prompt (length 5000) is longer than the maximum model length of 4096."), 4096},
		{400, complaint("The input (9000 tokens) is longer than the model's context length (8192 tokens)."), 8192},
		{400, complaint("prompt token count of 70000 exceeds the limit of 64000"), 64000},
		{400, complaint("Your request exceeded model token limit: 262144 (requested: 291351)"), 262144},
		{400, `{"error":"Trying to keep the first 9000 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens"}`, 4096},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"prompt is too long: 9 tokens \\u003e 8 maximum\"}}"}}}`, 8},
		{500, `{"error":{"message":"the request exceeds the available context size, try increasing it","n_prompt_tokens":3000,"n_ctx":2048}}`, 2048},
		{400, complaint("Please reduce the length of the messages or completion."), 0},
		{400, complaint("Input is too long for requested model."), 0},
		{500, complaint("Context size has been exceeded."), 0},
		{413, complaint("over the limit of 33554432 bytes"), 0},
		{200, events(`{"error":{"code":"context_length_exceeded","message":"Your input exceeds the context window of this model."}}`), 0},
		{413, complaint("Request too large on tokens per minute (TPM): Limit 6000, Requested 9000"), no},
		{400, complaint("max_tokens is too large: 32000. This model supports at most 16384 completion tokens"), no},
		{400, complaint("timeout exceeded: context deadline exceeded"), no},
		{400, complaint("context canceled"), no},
	} {
		f := serve(t, answer(c.status, c.body))
		_, err := f.complete()
		if limit, ok := Overflow(fmt.Errorf("wrapped: %w", err)); ok != (c.limit != no) || limit != max(c.limit, 0) || f.requests.Load() != 1 {
			t.Errorf("%s: got %d, %v after %d requests", c.body, limit, ok, f.requests.Load())
		}
	}
}

func TestTheWindowIsLearntFromTheList(t *testing.T) {
	for list, want := range map[string]int{
		`{"id":"x","context_length":1},{"id":"m","context_length":2}`:            2,
		`{"id":"x"},{"id":"m-20250929","max_input_tokens":3,"max_tokens":1}`:     3,
		`{"id":"any.gguf","meta":{"n_ctx":4,"n_ctx_train":9}}`:                   4,
		`{"id":"m","max_model_len":5}`:                                           5,
		`{"id":"m","context_length":"big","meta":{"n_ctx_train":9}}`:             0,
		`{"id":"m-mini","context_window":9},{"id":"another","context_window":9}`: 0,
	} {
		long := `{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}],"usage":{"prompt_tokens":1024}}`
		f := serve(t, answer(200, plainReplies[OpenAI]), answer(200, long), answer(200, `{"data":[`+list+`]}`))
		f.settings.ContextWindow = 0
		lists.Clear()
		if _, err := f.complete(); err != nil || f.listed() != nil {
			t.Errorf("after a short prompt: %v, %v", f.listed(), err)
		}
		_, err := f.complete()
		for deadline := time.Now().Add(10 * time.Second); f.listed() == nil && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond) // a slow list arrives after the reply
		}
		if err != nil || f.listed() == nil || f.ContextWindow() != want {
			t.Errorf("%s: got %d, %v", list, f.ContextWindow(), err)
		}
	}
}

func TestARefusedRequestIsAdaptedOnce(t *testing.T) {
	thought := []transcript.Block{{Thought: []byte(`{"k":"stale"}`)}}
	for _, c := range []struct{ provider, refused, complaint, want string }{
		{OpenAI, `"max_tokens"`, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", `"max_completion_tokens":16000`},
		{OpenAI, `"toolu_01"`, "Tool call id was toolu_01 but must be a-z, A-Z, 0-9, with a length of 9.", `"tool_call_id":"`},
		{OpenAI, `"{}"}}`, "Function call is missing a thought_signature in functionCall parts.", "skip_thought_signature_validator"},
		{Anthropic, `16000`, "max_tokens: 16000 > 8192, which is the maximum allowed number of output tokens", `"max_tokens":8192`},
		{Anthropic, `adaptive`, "adaptive thinking is not supported on this model", `"budget_tokens":4000`},
		{Anthropic, `stale`, "messages.1.content.0: Invalid `signature` in `thinking` block", `"toolu_01"`},
		{OpenAIResponses, `stale`, "The encrypted content for item rs_1 could not be verified.", `"include"`},
		{OpenAIResponses, `"include"`, "Encrypted content is not supported with this model.", `"summary"`},
		{OpenAIResponses, `"summary"`, "Your organization must be verified to generate reasoning summaries.", `"reasoning":{"effort":"low"}`},
	} {
		f := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), c.refused) || !strings.Contains(string(body), c.want) {
				answer(400, complaint(c.complaint))(w, r)
				return
			}
			send(w, plainReplies[c.provider])
		})
		f.settings.Provider, f.settings.MaxOutput, f.effort = c.provider, 16000, "low"
		request := Request{Messages: []transcript.Message{
			{Role: "user", Content: "go"},
			{Role: "assistant", Calls: []transcript.Call{{ID: "toolu_01", Name: "f"}}, Layout: thought, Origin: f.model().Origin},
			{Role: "tool", CallID: "toolu_01"},
		}}
		for range 2 {
			if reply, err := f.Complete(t.Context(), request, Sink{}); err != nil || reply.Message.Content != "ok" {
				t.Errorf("%s: %+v, %v", c.complaint, reply, err)
			}
		}
		if f.requests.Load() != 3 {
			t.Errorf("%s: %d requests, want one refusal and two replies", c.complaint, f.requests.Load())
		}
	}
}

func TestRepliesInEveryShape(t *testing.T) {
	const (
		use   = `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}`
		added = `{"type":"response.output_item.added","output_index":0,"item":{"type":"function_call","call_id":"a","name":"f","arguments":""}}`
		whole = `{"type":"function_call","call_id":"a","name":"f","arguments":"{\"x\":1}"}`
		end   = `{"type":"response.completed","response":{"output":[]}}`
	)
	stop := func(reason string) string { return `{"type":"message_delta","delta":{"stop_reason":"` + reason + `"}}` }
	finished := func(item string) string {
		return `{"type":"response.output_item.done","output_index":0,"item":` + item + `}`
	}
	for _, c := range []struct{ provider, body, want string }{
		{Anthropic, events(use, `{"type":"novelty"}`, stop("tool_use")), `"" [a f {}] false`},
		{Anthropic, events(use, stop("max_tokens")), `"" [a f ] true`},
		{Anthropic, `{"type":"message","content":[{"type":"tool_use","id":"a","name":"f","input":{"x":1}}],"stop_reason":"tool_use"}`, `"" [a f {"x":1}] false`},
		{Anthropic, `{"type":"message","content":[{"type":"tool_use","id":"a","name":"f","input":{"x":1}}],"stop_reason":"max_tokens"}`, `"" [a f ] true`},
		{Anthropic, events(use, stop("refusal")), "content policy"},
		{Anthropic, events(use, `{"type":"error","error":{"type":"invalid_request_error","message":"no"}}`), "reported an error: no"},
		{Anthropic, plainReplies[OpenAI], "not a model's reply"},
		{OpenAIResponses, events(finished(whole), finished(strings.Replace(whole, `"a"`, `"b"`, 1)), end), `"" [a f {"x":1} b f {"x":1}] false`},
		{OpenAIResponses, events(added, `{"type":"response.completed","response":{"output":[`+whole+`]}}`), `"" [a f {"x":1}] false`},
		{OpenAIResponses, events(added, `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`), `"" [a f ] true`},
		{OpenAIResponses, events(`{"type":"response.output_text.delta","item_id":"m","delta":"hi"}`, end), `"hi" [] false`},
		{OpenAIResponses, `{"object":"response","status":"completed","output":[{"type":"message","content":[{"text":"a"}]},{"type":"message","content":[{"refusal":"b"}]}]}`, `"a\n\nb" [] false`},
		{OpenAIResponses, events(`{"type":"response.failed","response":{"error":{"code":"invalid_prompt","message":"no"}}}`), "reported an error: no"},
		{OpenAIResponses, events(`{"type":"error","code":"invalid_prompt","message":"no"}`), "reported an error: no"},
		{OpenAIResponses, plainReplies[OpenAI], "not a model's reply"},
	} {
		f := serve(t, answer(200, c.body))
		f.settings.Provider = c.provider
		reply, err := f.complete()
		var calls []string
		for _, call := range reply.Message.Calls {
			calls = append(calls, call.ID, call.Name, call.Arguments)
		}
		if got := fmt.Sprintf("%q %s %v, %v", reply.Message.Content, calls, reply.Truncated, err); !strings.Contains(got, c.want) || f.notices != nil {
			t.Errorf("%s\ngot %s after %q, want %s", c.body, got, f.notices, c.want)
		}
	}
}

func TestAChoiceAtTheTopOfASchemaIsFlattened(t *testing.T) {
	tool := Tool{Schema: []byte(`{"anyOf":[{"properties":{"a":{}}},true,{"properties":{"b":{}}}],"properties":{"c":{}}}`)}
	if got := string(tool.Parameters()); got != `{"properties":{"a":{},"b":{},"c":{}},"type":"object"}` {
		t.Error(got)
	}
}

func TestEachModelHasOnlyItsOwnSettings(t *testing.T) {
	const keys = "ANTHROPIC_API_KEY=claude\nGATE=pass\n"
	own := config.Model{BaseURL: "http://a/v1", Name: "m", ContextWindow: 9, HeaderEnv: map[string]string{"X-Gate": "GATE"}}
	for _, c := range []struct {
		settings config.Model
		choice   Choice
		want     string
	}{
		{config.Model{}, Choice{}, "anthropic " + AnthropicURL + " claude " + AnthropicModel + " 0 "},
		{config.Model{}, Choice{BaseURL: "http://b/v1"}, "openai http://b/v1  default 0 "},
		{config.Model{Provider: Anthropic, BaseURL: "http://b/anthropic"}, Choice{}, "anthropic http://b/anthropic/v1  default 0 "},
		{own, Choice{}, "openai http://a/v1  m 9 pass"},
		{own, Choice{Name: "n", Provider: OpenAIResponses}, "openai-responses http://a/v1  n 0 pass"},
		{own, Choice{BaseURL: "http://b/v1"}, "openai http://b/v1  default 0 "},
		{own, Choice{Provider: Anthropic}, "anthropic " + AnthropicURL + " claude " + AnthropicModel + " 0 "},
		{own, Choice{Name: "local", Provider: Anthropic, APIKey: "other"}, "openai http://c/v1  local 5 "},
	} {
		cfg := &config.Config{Model: c.settings, Models: map[string]config.Model{"local": {BaseURL: "http://c/v1", ContextWindow: 5}}}
		client, err := Resolve(cfg, environment(t, keys), c.choice)
		if err != nil {
			t.Fatalf("%+v: %v", c, err)
		}
		s := client.server
		if got := fmt.Sprintf("%s %s %s %s %d %s", client.settings.Provider, s.BaseURL, s.Key, client.Name(), client.ContextWindow(), s.Header.Get("X-Gate")); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	if _, err := Resolve(&config.Config{Model: own}, environment(t, ""), Choice{}); err == nil || !strings.Contains(err.Error(), "needs GATE") {
		t.Errorf("without the header's variable: %v", err)
	}
}

func TestOpenRoutersSignedReasoningGoesBackWhole(t *testing.T) {
	detail := func(fields string) string { return `{"choices":[{"delta":{"reasoning_details":[{` + fields + `}]}}]}` }
	echo := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		send(w, text(string(body))+done)
	}
	f := serve(t, answer(200, events(
		detail(`"type":"reasoning.text","index":0,"text":"Let ","signature":null`), detail(`"type":"reasoning.text","index":0,"text":"me."`),
		detail(`"type":"reasoning.text","index":0,"text":"","signature":"c2ln"`), detail(`"type":"reasoning.encrypted","index":0,"data":"ZGF0YQ"`),
	)+text("ok")+done), echo)
	first, _ := f.complete()
	const want = `"reasoning_details":[{"index":0,"signature":"c2ln","text":"Let me.","type":"reasoning.text"},{"data":"ZGF0YQ","index":0,"type":"reasoning.encrypted"}]`
	for _, name := range []string{"m", "another"} {
		f.name = name
		sent, err := f.Complete(t.Context(), Request{Messages: []transcript.Message{first.Message}}, Sink{})
		if err != nil || strings.Contains(sent.Message.Content, want) != (name == "m") {
			t.Errorf("%s got %s, %v", name, sent.Message.Content, err)
		}
	}
}
