package responses

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/model/api"
)

const paragraph = "\n\n"

// event is one event of a stream, or a whole reply.
type event struct {
	Type     string
	ItemID   string `json:"item_id"`
	Index    *int   `json:"output_index"`
	Part     int    `json:"summary_index"`
	Delta    any
	Item     json.RawMessage
	Response json.RawMessage
	Object   string
	Error    any
}

type response struct {
	Status     string
	Output     []json.RawMessage
	Error      map[string]any
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

// item is a message, a call or a piece of reasoning.
type item struct {
	Type, ID, Phase, Name, Arguments string

	CallID           string `json:"call_id"`
	Encrypted        string `json:"encrypted_content"`
	Content, Summary []struct{ Text, Refusal string }
}

// growing is an item on its way in.
type growing struct {
	item
	index     *int
	raw       json.RawMessage
	arguments []byte
	held      int // bytes of it that count in the reader's size
	shown     int // bytes of its text or reasoning
	gap       int // bytes put before its text, to part it from an earlier message
	part      int
	done      bool
}

type replyReader struct {
	out          *api.Output
	items        []*growing
	size         int
	spoke, mused bool // there has been text; there has been reasoning
	reply        *api.Reply
	stray        []byte // the first document, if it was no event
}

func readReply(body io.Reader, out *api.Output) (api.Reply, error) {
	r := replyReader{out: out}
	err := api.Events(body, func(data []byte) (bool, error) {
		err := r.take(data)
		if err == nil && (r.size+out.Size() > api.MaxReplySize || len(r.items) > api.MaxCalls) {
			err = api.TooLarge()
		}
		return r.reply != nil, err
	})
	switch {
	case err != nil:
		return api.Reply{}, err
	case r.reply != nil:
		return *r.reply, nil
	case r.items == nil && r.stray != nil:
		return api.Reply{}, api.Unreadable(r.stray)
	}
	return api.Reply{}, api.Cut()
}

func (r *replyReader) take(data []byte) error {
	if data[0] != '{' {
		return nil // a keep-alive
	}
	var e event
	if json.Unmarshal(data, &e) != nil {
		return api.Garbled(data)
	}
	if e.Type == "error" || e.Error != nil {
		return api.Reported(data)
	}
	switch kind := strings.TrimPrefix(e.Type, "response."); kind {
	case "output_item.added", "output_item.done":
		return r.put(e.Item, e.Index, kind == "output_item.done")
	case "output_text.delta", "refusal.delta", "reasoning_summary_text.delta", "reasoning_text.delta", "function_call_arguments.delta":
		delta, isText := e.Delta.(string)
		it := r.find(e.ItemID, e.Index)
		if it == nil && e.ItemID == "" && e.Index == nil && len(r.items) > 0 {
			it = r.items[len(r.items)-1]
		}
		if it == nil && kind == "output_text.delta" {
			it = r.add(item{Type: "message", ID: e.ItemID}, e.Index)
			r.size += len(e.ItemID)
		}
		if it == nil || !isText {
			return api.Garbled(data)
		}
		r.extend(it, delta, e.Part)
	case "completed", "incomplete", "failed":
		return r.finish(e.Response, kind)
	case "":
		if e.Object == "response" {
			return r.finish(data, "")
		}
		if r.stray == nil {
			r.stray = append(r.stray, data...)
		}
	}
	return nil
}

// find prefers the position to the id, which some gateways change from event to event.
func (r *replyReader) find(id string, index *int) *growing {
	for _, it := range slices.Backward(r.items) {
		if index != nil && it.index != nil {
			if *index == *it.index {
				return it
			}
		} else if id != "" && (id == it.ID || id == it.CallID) {
			return it
		}
	}
	return nil
}

func (r *replyReader) add(fields item, index *int) *growing {
	it := &growing{item: fields, index: index}
	r.items = append(r.items, it)
	if it.Type == "function_call" {
		r.out.CallStarted(it.Name)
	}
	return it
}

// put takes an item as it begins, or whole.
func (r *replyReader) put(raw json.RawMessage, index *int, whole bool) error {
	var fields item
	if json.Unmarshal(raw, &fields) != nil {
		return api.Garbled(raw)
	}
	// A call is known by its own id, wherever the server says that it stands.
	at := slices.IndexFunc(r.items, func(it *growing) bool { return fields.CallID != "" && it.CallID == fields.CallID && !it.done })
	it := r.find(fields.ID, index)
	if at >= 0 && (it == nil || it.CallID != fields.CallID) {
		it = r.items[at]
	}
	if it == nil || it.Type != fields.Type || it.CallID != "" && it.CallID != fields.CallID {
		it = r.add(fields, index)
	}
	r.size -= it.held
	it.item, it.raw, it.held, it.done = fields, raw, len(raw), whole
	if it.Type == "message" { // its text is kept, and counted, in the output
		it.item, it.raw = item{Type: fields.Type, ID: fields.ID, CallID: fields.CallID, Phase: fields.Phase}, nil
		it.held = len(it.ID) + len(it.CallID) + len(it.Phase)
	}
	r.size += it.held
	if whole && it.shown == 0 { // it came without deltas
		for i, part := range slices.Concat(fields.Summary, fields.Content) {
			r.extend(it, part.Text+part.Refusal, i)
		}
	}
	return nil
}

func (r *replyReader) extend(it *growing, delta string, part int) {
	switch {
	case delta == "":
		return
	case it.Type == "function_call":
		it.arguments = append(it.arguments, delta...)
		r.size += len(delta)
		return
	case it.Type == "reasoning":
		if r.mused && (it.shown == 0 || part != it.part) {
			r.out.Reasoning(paragraph)
		}
		r.out.Reasoning(delta)
		r.mused, it.part = true, part
	case it.Type == "message":
		if r.spoke && it.shown == 0 {
			r.out.Text(paragraph)
			it.gap = len(paragraph)
		}
		r.out.Text(delta)
		r.spoke = true
	}
	it.shown += len(delta)
}

func (r *replyReader) finish(data []byte, status string) error {
	var whole response
	if json.Unmarshal(data, &whole) != nil {
		return api.Garbled(data)
	}
	switch status = cmp.Or(status, whole.Status); {
	case whole.Error != nil:
		failure, _ := json.Marshal(whole.Error)
		return api.Reported(failure)
	case whole.Incomplete.Reason == "content_filter":
		return api.Declined()
	case status != "completed" && status != "incomplete":
		return api.Cut()
	case len(whole.Output) > api.MaxCalls:
		return api.TooLarge()
	}
	// The list repeats what was streamed, so it counts only for items that never came whole.
	for i, raw := range whole.Output {
		if i < len(r.items) && r.items[i].done {
			continue
		}
		if i < len(r.items) {
			r.items[i].index = &i
		}
		if err := r.put(raw, &i, true); err != nil {
			return err
		}
	}
	truncated := status == "incomplete" || whole.Status == "incomplete"
	var layout api.Layout
	for i, it := range r.items {
		switch {
		case it.Type == "message":
			layout.Text(it.gap, "")
			layout.Text(it.shown, it.Phase)
		case it.Type == "reasoning" && it.done && it.Encrypted != "":
			layout.Thought(it.raw)
		case it.Type == "function_call" && it.done:
			layout.Call(it.CallID, it.Name, cmp.Or(it.Arguments, string(it.arguments)), truncated && i == len(r.items)-1)
		case it.Type == "function_call":
			layout.Call(it.CallID, it.Name, string(it.arguments), true)
		}
	}
	r.reply = &api.Reply{Message: layout.Message(), Truncated: truncated, Usage: api.Usage(whole.Usage)}
	return nil
}
