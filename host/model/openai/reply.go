package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/sidecar/sidecar/host/model/api"
)

// chunk is one event of a stream, or a whole reply. A field is untyped where servers disagree.
type chunk struct {
	Choices []struct {
		Delta        delta  `json:"delta"`
		Message      *delta `json:"message"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Input  float64 `json:"prompt_tokens"`
		Output float64 `json:"completion_tokens"`
	} `json:"usage"`
	Error   any `json:"error"`
	Message any `json:"message"` // an error without its wrapper
}

type delta struct {
	Content          any         `json:"content"`
	Refusal          string      `json:"refusal"`
	Reasoning        any         `json:"reasoning"`
	ReasoningContent any         `json:"reasoning_content"`
	Details          any         `json:"reasoning_details"`
	Calls            []callDelta `json:"tool_calls"`
}

type replyReader struct {
	out      *api.Output
	complete func()
	reply    api.Reply
	calls    callList
	details  detailList
	chunk    chunk // reused, which saves a third of the time
	started  bool  // a chunk has had a choice
	finished bool
	stray    []byte // the first document, if it had none
}

// readReply calls complete once nothing but the usage can follow.
func readReply(body io.Reader, out *api.Output, complete func()) (api.Reply, error) {
	r := replyReader{out: out, complete: complete}
	var failure error
	err := api.Events(body, func(data []byte) (done bool, _ error) {
		done, failure = r.take(data)
		return done, failure
	})
	switch {
	case failure != nil, err != nil && !r.finished:
		return api.Reply{}, err
	case !r.started && r.stray != nil:
		return api.Reply{}, api.Unreadable(r.stray)
	case !r.finished:
		return api.Reply{}, api.Cut()
	}
	r.reply.Message.Calls = r.calls.finish(r.reply.Truncated)
	r.reply.Message.Layout = r.details.finish()
	return r.reply, nil
}

func (r *replyReader) take(data []byte) (done bool, err error) {
	if string(data) == "[DONE]" {
		r.finished = true
		return true, nil
	}
	if data[0] != '{' && data[0] != '[' {
		return false, nil // a keep-alive, such as "ping"
	}
	c := &r.chunk
	clear(c.Choices)
	*c = chunk{Choices: c.Choices[:0]}
	// Skipping a broken chunk could drop the middle of a command.
	if decode(data, c) != nil {
		if data[0] == '[' {
			return true, api.Unreadable(data)
		}
		return true, api.Garbled(data)
	}
	if _, bare := c.Message.(string); (c.Error != nil && c.Error != "" && c.Error != false) || (bare && len(c.Choices) == 0) {
		return true, api.Reported(data)
	}
	if c.Usage != nil && c.Usage.Input+c.Usage.Output > 0 {
		r.reply.Usage = api.Usage{Input: int(c.Usage.Input), Output: int(c.Usage.Output)}
	}
	if len(c.Choices) == 0 {
		if c.Usage == nil && !r.started && !bytes.Contains(data, []byte(`"choices"`)) && r.stray == nil {
			r.stray = append(r.stray, data...)
		}
		return false, nil
	}
	choice := &c.Choices[0]
	// Some streams repeat the whole message beside their deltas.
	whole := choice.Message != nil && !r.started && choice.Delta.Content == nil && choice.Delta.Calls == nil
	r.started = true
	if whole {
		choice.Delta = *choice.Message
	}
	if err := r.add(&choice.Delta, whole); err != nil {
		return true, err
	}
	if choice.FinishReason == "error" {
		return true, api.Cut()
	}
	if whole || choice.FinishReason != "" {
		r.finished = true
		r.reply.Truncated = r.reply.Truncated || choice.FinishReason == "length"
		r.complete()
	}
	return false, nil
}

// decode gives small chunks, which are nearly all, to a faster library. That
// has no limit on depth, so a large one could overflow the stack.
func decode(data []byte, c *chunk) error {
	if len(data) > 8<<10 {
		return json.Unmarshal(data, c)
	}
	rest, err := fastjson.Parse(data, c, fastjson.DontMatchCaseInsensitiveStructFields)
	if len(rest) > 0 {
		return errors.New("text follows the chunk")
	}
	return err
}

func (r *replyReader) add(d *delta, whole bool) error {
	// Servers that send both names send the same text in each.
	r.out.Reasoning(cmp.Or(textOf(d.ReasoningContent), textOf(d.Reasoning)))
	if parts, ok := d.Content.([]any); ok {
		for _, part := range parts {
			if fields, ok := part.(map[string]any); ok {
				r.out.Reasoning(textOf(fields["thinking"]))
			}
		}
	}
	r.details.add(d.Details)
	r.out.Text(textOf(d.Content))
	r.out.Text(d.Refusal)
	for i, call := range d.Calls {
		if whole {
			call.Index = float64(i)
		}
		if name := r.calls.add(call); name != "" {
			r.out.CallStarted(name)
		}
		if len(r.calls.all) > api.MaxCalls {
			return api.TooLarge()
		}
	}
	if r.out.Size()+r.calls.size+r.details.size > api.MaxReplySize || len(r.details.all) > api.MaxCalls {
		return api.TooLarge()
	}
	return nil
}

// textOf reads a string, a part with a text, or a list of those.
func textOf(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case map[string]any:
		return textOf(value["text"])
	case []any:
		var text []byte
		for _, part := range value {
			text = append(text, textOf(part)...)
		}
		return string(text)
	}
	return ""
}
