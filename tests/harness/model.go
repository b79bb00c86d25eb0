package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Model is a scripted chat-completions server. It fails the test on any request
// whose history a strict provider would refuse.
type Model struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	script   []Reply
	requests []Request
	decide   func(Request) Reply
}

// Reply answers one request.
type Reply func(w http.ResponseWriter, r *http.Request)

// Request is what the host sent.
type Request struct {
	Authorization string `json:"-"`
	Body          string `json:"-"`
	Model         string
	Messages      []Message
	Tools         []struct{ Function struct{ Name string } }
}

type Message struct {
	Role       string
	Content    any
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

// Text is the content, which for a list of parts is its JSON.
func (m Message) Text() string {
	if text, ok := m.Content.(string); ok || m.Content == nil {
		return text
	}
	parts, _ := json.Marshal(m.Content)
	return string(parts)
}

func newModel(t testing.TB) *Model {
	m := &Model{t: t}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(server.Close)
	m.URL = server.URL + "/v1"
	return m
}

// Script sets the next replies. When they run out, the model says "done".
func (m *Model) Script(replies ...Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = replies
}

// Requests lists what the model has been sent.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Last is the latest request.
func (m *Model) Last() Request {
	m.t.Helper()
	requests := m.Requests()
	if len(requests) == 0 {
		m.t.Fatal("the model has had no request")
	}
	return requests[len(requests)-1]
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/v1/chat/completions" {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the host was interrupted or killed
	}
	request := Request{Authorization: r.Header.Get("Authorization"), Body: string(body)}
	if err := json.Unmarshal(body, &request); err != nil {
		m.t.Errorf("the model's request is no JSON: %v", err)
	} else if fault := historyFault(request.Messages); fault != "" {
		m.t.Errorf("invalid history: %s\n%.3000s", fault, body)
	}
	m.mu.Lock()
	m.requests = append(m.requests, request)
	reply := Say("done")
	if len(m.script) > 0 {
		reply, m.script = m.script[0], m.script[1:]
	} else if m.decide != nil {
		reply = m.decide(request)
	}
	m.mu.Unlock()
	reply(w, r)
}

func historyFault(messages []Message) string {
	var owed []string
	for _, m := range messages {
		if m.Role == "tool" {
			if len(owed) == 0 || owed[0] != m.ToolCallID {
				return "a result without its call: " + m.ToolCallID
			}
			owed = owed[1:]
		} else if len(owed) > 0 {
			break
		}
		if m.Text() == "" && len(m.ToolCalls) == 0 {
			return "an empty message"
		}
		for _, call := range m.ToolCalls {
			if m.Role != "assistant" || call.ID == "" || !json.Valid([]byte(call.Function.Arguments)) {
				return "half a call: " + call.ID
			}
			owed = append(owed, call.ID)
		}
	}
	if len(owed) > 0 {
		return "a call without its result: " + owed[0]
	}
	return ""
}

// Args are a call's arguments.
type Args = map[string]any

// Call is a tool call in a scripted reply.
type Call struct{ ID, Name, Arguments string }

// Tool is a call of any tool. Calls gives it an id by its position: c1, c2 and so on.
func Tool(name string, args Args) Call {
	if args == nil {
		args = Args{}
	}
	encoded, _ := json.Marshal(args)
	return Call{Name: name, Arguments: string(encoded)}
}

// Shell is a call of the terminal.
func Shell(command string) Call { return Tool("terminal", Args{"command": command}) }

// Delta streams one chunk.
func Delta(w http.ResponseWriter, delta Args) { chunk(w, Args{"choices": []Args{{"delta": delta}}}) }

func chunk(w http.ResponseWriter, body Args) {
	encoded, _ := json.Marshal(body)
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: %s\n\n", encoded)
	w.(http.Flusher).Flush()
}

// Finish ends a streamed reply.
func Finish(w http.ResponseWriter, reason string) {
	chunk(w, Args{"choices": []Args{{"delta": Args{}, "finish_reason": reason}}, "usage": Args{"prompt_tokens": 10, "completion_tokens": 2}})
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

// Say replies with text, one chunk for each piece.
func Say(pieces ...string) Reply {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, piece := range pieces {
			Delta(w, Args{"content": piece})
		}
		Finish(w, "stop")
	}
}

// Calls replies with tool calls.
func Calls(calls ...Call) Reply {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i, call := range calls {
			if call.ID == "" {
				call.ID = fmt.Sprintf("c%d", i+1)
			}
			Delta(w, Args{"tool_calls": []Args{{"index": i, "id": call.ID, "function": Args{"name": call.Name, "arguments": call.Arguments}}}})
		}
		Finish(w, "tool_calls")
	}
}

// Stall streams text, and goes on with rest only once proceed is closed; a nil one never is.
func Stall(text string, proceed <-chan struct{}, rest Reply) Reply {
	return func(w http.ResponseWriter, r *http.Request) {
		Delta(w, Args{"content": text})
		select {
		case <-proceed:
			rest(w, r)
		case <-r.Context().Done():
		}
	}
}

// Refuse replies with an HTTP error.
func Refuse(status int, message string) Reply {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(Args{"error": Args{"message": message}})
	}
}

// Conversation is the request's messages after the system prompt, a line each.
func (r Request) Conversation() string {
	var lines []string
	for _, m := range r.Messages[1:] {
		lines = append(lines, m.Role+": "+m.Text())
	}
	return strings.Join(lines, "\n")
}

// Always answers every request that has no scripted reply with what decide makes of it.
func (m *Model) Always(decide func(Request) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.decide = decide
}

// Forget drops the requests so far, which a long run has no room for.
func (m *Model) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = nil
}
