package harness

import (
	"fmt"
	"maps"
	"net/http"
)

func typed(w http.ResponseWriter, kind string, fields Args) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "event: %s\n", kind)
	fields["type"] = kind
	chunk(w, fields)
}

func halves(value any) []string {
	text := []rune(value.(string))
	return []string{string(text[:len(text)/2]), string(text[len(text)/2:])}
}

// Claude streams blocks as the Messages API does. The prompt has 111 tokens, nearly all from the cache.
// Without a reason to stop, the stream is cut after the blocks.
func Claude(stop string, blocks ...Args) Reply {
	return func(w http.ResponseWriter, _ *http.Request) {
		typed(w, "message_start", Args{"message": Args{"usage": Args{"input_tokens": 1, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 100, "output_tokens": 1}}})
		typed(w, "ping", Args{})
		for i, block := range blocks {
			start, deltas := maps.Clone(block), []Args{}
			for _, f := range [][3]string{{"text", "text_delta", "text"}, {"thinking", "thinking_delta", "thinking"}, {"input", "input_json_delta", "partial_json"}} {
				if block[f[0]] != nil {
					start[f[0]] = ""
					for _, half := range halves(block[f[0]]) {
						deltas = append(deltas, Args{"type": f[1], f[2]: half})
					}
				}
			}
			if block["input"] != nil {
				start["input"] = Args{}
			}
			if block["signature"] != nil {
				start["signature"], deltas = "", append(deltas, Args{"type": "signature_delta", "signature": block["signature"]})
			}
			typed(w, "content_block_start", Args{"index": i, "content_block": start})
			for _, delta := range deltas {
				typed(w, "content_block_delta", Args{"index": i, "delta": delta})
			}
			typed(w, "content_block_stop", Args{"index": i})
		}
		if stop != "" {
			typed(w, "message_delta", Args{"delta": Args{"stop_reason": stop}, "usage": Args{"output_tokens": 7}})
			typed(w, "message_stop", Args{})
		}
	}
}

// ToolUse is a call as a block for Claude.
func ToolUse(id string, call Call) Args {
	return Args{"type": "tool_use", "id": id, "name": call.Name, "input": call.Arguments}
}

// Respond streams items as the Responses API does. The prompt has 111 tokens. A nil item cuts the stream.
func Respond(items ...Args) Reply {
	return func(w http.ResponseWriter, _ *http.Request) {
		typed(w, "response.created", Args{"response": Args{"status": "in_progress", "error": nil}})
		for i, item := range items {
			if item == nil {
				return
			}
			item = maps.Clone(item)
			item["id"] = fmt.Sprint("item_", i)
			typed(w, "response.output_item.added", Args{"output_index": i, "item": Args{"type": item["type"], "id": item["id"], "call_id": item["call_id"], "name": item["name"]}})
			kind, text := "function_call_arguments", item["arguments"]
			if parts, ok := item["content"].([]Args); ok {
				kind, text = "output_text", parts[0]["text"]
			} else if parts, ok := item["summary"].([]Args); ok {
				kind, text = "reasoning_summary_text", parts[0]["text"]
			}
			for _, half := range halves(text) {
				typed(w, "response."+kind+".delta", Args{"output_index": i, "item_id": item["id"], "delta": half})
			}
			typed(w, "response.output_item.done", Args{"output_index": i, "item": item})
		}
		typed(w, "response.completed", Args{"response": Args{"status": "completed", "output": items, "usage": Args{"input_tokens": 111, "output_tokens": 7}}})
	}
}

// Spoken is a message as an item for Respond.
func Spoken(text, phase string) Args {
	return Args{"type": "message", "role": "assistant", "phase": phase, "content": []Args{{"type": "output_text", "text": text}}}
}

// Reasoned is reasoning as an item for Respond.
func Reasoned(summary, encrypted string) Args {
	return Args{"type": "reasoning", "encrypted_content": encrypted, "summary": []Args{{"type": "summary_text", "text": summary}}}
}

// FunctionCall is a call as an item for Respond.
func FunctionCall(id string, call Call) Args {
	return Args{"type": "function_call", "call_id": id, "name": call.Name, "arguments": call.Arguments}
}
