package harness

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Vendor is a scripted server for Anthropic's Messages API and OpenAI's Responses API.
// It fails the test on any request that the real one would refuse.
type Vendor struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	script   []Reply
	requests []VendorRequest
}

// VendorRequest is what the host sent.
type VendorRequest struct {
	Header http.Header
	Body   string
}

// NewVendor starts a server that stops when the test ends.
func NewVendor(t testing.TB) *Vendor {
	v := &Vendor{t: t}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", v.serve(messagesFault, Claude("end_turn", Args{"type": "text", "text": "done"})))
	mux.Handle("POST /v1/responses", v.serve(responsesFault, Respond(Spoken("done", ""))))
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"listed"},{"id":"other"}]}`)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	v.URL = server.URL + "/v1"
	return v
}

// Script sets the next replies. When they run out, the model says "done".
func (v *Vendor) Script(replies ...Reply) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.script = replies
}

// Requests lists what the model has been sent.
func (v *Vendor) Requests() []VendorRequest {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.requests)
}

// Last is the latest request.
func (v *Vendor) Last() VendorRequest {
	v.t.Helper()
	requests := v.Requests()
	if len(requests) == 0 {
		v.t.Fatal("the vendor has had no request")
	}
	return requests[len(requests)-1]
}

func (v *Vendor) serve(check func(http.Header, []byte) string, done Reply) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the host was interrupted or killed
		}
		if fault := check(r.Header, body); fault != "" {
			v.t.Errorf("invalid request to %s: %s\n%s", r.URL.Path, fault, body[max(0, len(body)-3000):])
		}
		v.mu.Lock()
		v.requests = append(v.requests, VendorRequest{r.Header, string(body)})
		reply := done
		if len(v.script) > 0 {
			reply, v.script = v.script[0], v.script[1:]
		}
		v.mu.Unlock()
		reply(w, r)
	}
}

var plainName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// ledger pairs calls with their results.
type ledger struct{ seen, owed []string }

func (l *ledger) call(id, name string, arguments []byte) string {
	var object Args
	if !plainName.MatchString(id) || slices.Contains(l.seen, id) || !plainName.MatchString(name) || json.Unmarshal(arguments, &object) != nil || object == nil {
		return "a call with a bad id, name or arguments: " + id
	}
	l.seen, l.owed = append(l.seen, id), append(l.owed, id)
	return ""
}

func (l *ledger) result(id string) string {
	if len(l.owed) == 0 || l.owed[0] != id {
		return "a result without its call: " + id
	}
	l.owed = l.owed[1:]
	return ""
}

func (l *ledger) settled() string {
	if len(l.owed) > 0 {
		return "a call without its result: " + l.owed[0]
	}
	return ""
}

func messagesFault(header http.Header, body []byte) (fault string) {
	var request struct {
		MaxTokens int `json:"max_tokens"`
		Tools     []struct {
			Schema struct{ Type string } `json:"input_schema"`
		}
		Messages []struct {
			Role    string
			Content []struct {
				Type, Text, ID, Name, Signature, Data string
				Input, Content                        json.RawMessage
				CallID                                string `json:"tool_use_id"`
			}
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return err.Error()
	}
	if header.Get("Anthropic-Version") == "" || request.MaxTokens < 1 || len(request.Messages)%2 == 0 || strings.Count(string(body), `"cache_control"`) > 4 {
		return "no version, no max_tokens, no user's message at the end, or over four breakpoints"
	}
	for _, tool := range request.Tools {
		if tool.Schema.Type != "object" {
			return "a tool whose input is no object"
		}
	}
	var calls ledger
	for i, m := range request.Messages {
		if m.Role != []string{"user", "assistant"}[i%2] || len(m.Content) == 0 {
			return "an empty message, or roles that do not alternate"
		}
		for j, b := range m.Content {
			switch kind := m.Role + " " + b.Type; {
			case kind == "assistant tool_use":
				fault = calls.call(b.ID, b.Name, b.Input)
			case kind == "user tool_result" && b.Content != nil:
				fault = calls.result(b.CallID)
			case kind == "user image", kind == "user text" && strings.TrimSpace(b.Text) != "":
				fault = calls.settled()
			case kind == "assistant text" && strings.TrimSpace(b.Text) != "":
			case (kind == "assistant thinking" && b.Signature != "" || kind == "assistant redacted_thinking" && b.Data != "") && j < len(m.Content)-1:
			default:
				fault = "an empty, unsigned or misplaced block: " + kind
			}
			if fault != "" {
				return fault
			}
		}
		if m.Role == "user" && calls.settled() != "" {
			return calls.settled()
		}
	}
	return ""
}

func responsesFault(_ http.Header, body []byte) (fault string) {
	var request struct {
		Store *bool
		Tools []struct{ Strict *bool }
		Input []struct {
			Type, ID, Role, Name, Arguments string
			Content, Output, Summary        any
			CallID                          string `json:"call_id"`
			Encrypted                       string `json:"encrypted_content"`
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return err.Error()
	}
	if request.Store == nil || *request.Store || slices.ContainsFunc(request.Tools, func(t struct{ Strict *bool }) bool { return t.Strict == nil }) {
		return "store or strict is left on"
	}
	var calls ledger
	for i, item := range request.Input {
		switch {
		case item.Type == "reasoning" && item.Encrypted != "" && item.Summary != nil && i+1 < len(request.Input) && request.Input[i+1].Role != "user":
		case item.ID != "":
			fault = "an item that was not stored: " + item.ID
		case item.Type == "function_call":
			fault = calls.call(item.CallID, item.Name, []byte(item.Arguments))
		case item.Type == "function_call_output" && item.Output != nil:
			fault = calls.result(item.CallID)
		case item.Type != "message" || item.Content == nil || item.Content == "":
			fault = "an empty or unknown item: " + item.Type
		case item.Role == "user":
			fault = calls.settled()
		}
		if fault != "" {
			return fault
		}
	}
	return calls.settled()
}
