package anthropic

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/sidecar/sidecar/host/model/api"
)

// event is one event of a stream, or a whole reply.
type event struct {
	Type    string
	Index   int
	Block   content `json:"content_block"`
	Delta   content
	Message json.RawMessage
	Usage   usage
	Error   any

	Content    []content
	StopReason string `json:"stop_reason"`
}

// content is a block, or a delta of a block or of the message.
type content struct {
	Type, Text, Thinking, Signature, Data, ID, Name string

	Input      json.RawMessage
	JSON       string `json:"partial_json"`
	StopReason string `json:"stop_reason"`
}

type usage struct {
	Fresh   int `json:"input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Output  int `json:"output_tokens"`
}

// growing is a block on its way in.
type growing struct {
	content
	body   []byte // the thinking, or a call's arguments
	length int    // of the text
}

type replyReader struct {
	out     *api.Output
	blocks  []*growing
	byIndex map[int]*growing
	usage   usage
	size    int
	stop    string
	started bool
	stray   []byte // the first document, if it was no event
}

// readReply calls complete once nothing of worth can follow.
func readReply(body io.Reader, out *api.Output, complete func()) (api.Reply, error) {
	r := replyReader{out: out, byIndex: map[int]*growing{}}
	var failure error
	err := api.Events(body, func(data []byte) (done bool, _ error) {
		if done, failure = r.take(data); r.stop != "" {
			complete()
		}
		return done, failure
	})
	switch {
	case failure != nil, err != nil && r.stop == "":
		return api.Reply{}, err
	case !r.started && r.stray != nil:
		return api.Reply{}, api.Unreadable(r.stray)
	case r.stop == "":
		return api.Reply{}, api.Cut()
	case r.stop == "refusal":
		return api.Reply{}, api.Declined()
	}
	return r.reply(), nil
}

func (r *replyReader) take(data []byte) (done bool, err error) {
	if data[0] != '{' {
		return false, nil // a keep-alive
	}
	var e event
	if json.Unmarshal(data, &e) != nil {
		return true, api.Garbled(data)
	}
	if e.Type == "error" || e.Error != nil {
		return true, api.Reported(data)
	}
	switch e.Type {
	case "message_start":
		var message struct{ Usage usage }
		_ = json.Unmarshal(e.Message, &message) // the reply is good without a count
		r.usage = message.Usage
	case "content_block_start":
		r.start(e.Index, e.Block)
	case "content_block_delta":
		if r.byIndex[e.Index] == nil {
			return true, api.Garbled(data)
		}
		r.extend(r.byIndex[e.Index], e.Delta)
	case "message_delta":
		r.stop = cmp.Or(e.Delta.StopReason, r.stop)
		// Counts are totals so far, and may be left out.
		now, before := e.Usage, r.usage
		r.usage = usage{cmp.Or(now.Fresh, before.Fresh), cmp.Or(now.Written, before.Written), cmp.Or(now.Read, before.Read), cmp.Or(now.Output, before.Output)}
	case "message":
		if len(e.Content) > api.MaxCalls {
			return true, api.TooLarge()
		}
		for i, block := range e.Content {
			r.start(i, block)
		}
		r.usage, r.stop = e.Usage, e.StopReason
		fallthrough
	case "message_stop":
		r.stop, done = cmp.Or(r.stop, "end_turn"), true
	case "":
		if r.stray == nil {
			r.stray = append(r.stray, data...)
		}
		return false, nil
	}
	r.started = true
	if r.size > api.MaxReplySize || len(r.blocks) > api.MaxCalls {
		return true, api.TooLarge()
	}
	return done, nil
}

func (r *replyReader) start(index int, c content) {
	block := &growing{content: c}
	r.blocks, r.byIndex[index] = append(r.blocks, block), block
	r.size += len(c.Type) + len(c.StopReason) + len(c.Data) + len(c.ID) + len(c.Name) + len(c.Input)
	if c.Type == "tool_use" {
		r.out.CallStarted(c.Name)
	}
	r.extend(block, c)
}

func (r *replyReader) extend(block *growing, delta content) {
	r.size += len(delta.Text) + len(delta.Thinking) + len(delta.JSON) + len(delta.Signature)
	switch block.Type {
	case "text":
		r.out.Text(delta.Text)
		block.length += len(delta.Text)
	case "thinking":
		r.out.Reasoning(delta.Thinking)
		block.body, block.Signature = append(block.body, delta.Thinking...), cmp.Or(delta.Signature, block.Signature)
	case "tool_use":
		block.body = append(block.body, delta.JSON...)
	}
}

func (r *replyReader) reply() api.Reply {
	truncated := r.stop == "max_tokens" || r.stop == "model_context_window_exceeded"
	var layout api.Layout
	for i, block := range r.blocks {
		switch block.Type {
		case "text":
			layout.Text(block.length, "")
		case "thinking":
			layout.Thought(map[string]string{"type": block.Type, "thinking": string(block.body), "signature": block.Signature})
		case "redacted_thinking":
			layout.Thought(map[string]string{"type": block.Type, "data": block.Data})
		case "tool_use":
			// The input of a block that was cut short is a placeholder, or the server's repair of half of one.
			cutShort := truncated && i == len(r.blocks)-1
			if len(block.body) == 0 && !cutShort && string(block.Input) != "null" {
				block.body = block.Input
			}
			layout.Call(block.ID, block.Name, string(block.body), cutShort)
		}
	}
	return api.Reply{
		Message: layout.Message(), Truncated: truncated,
		Usage: api.Usage{Input: r.usage.Fresh + r.usage.Written + r.usage.Read, Output: r.usage.Output},
	}
}
