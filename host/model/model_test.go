package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/transcript"
)

const (
	testKey = "sk-test-secret"
	done    = "data: [DONE]\n\n"
)

func text(s string) string {
	return fmt.Sprintf(`data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{"content":%q},"finish_reason":null}]}`+"\n\n", s)
}

func send(w http.ResponseWriter, body string) {
	_, _ = io.WriteString(w, body)
	w.(http.Flusher).Flush()
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hangAfter(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		send(w, body)
		<-r.Context().Done()
	}
}

type fixture struct {
	*Client
	http     *httptest.Server
	requests atomic.Int32
	shown    string
	notices  []string
}

// serve answers with each handler in turn, and with the last from then on.
func serve(t testing.TB, handlers ...http.HandlerFunc) *fixture {
	f := &fixture{}
	f.http = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(f.requests.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(f.http.Close)
	cfg := &config.Config{Model: config.Model{BaseURL: f.http.URL + "/v1", Name: "m", APIKeyEnv: "TEST_KEY", ContextWindow: 8192}}
	var err error
	if f.Client, err = Resolve(cfg, environment(t, "TEST_KEY="+testKey), Choice{}); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) complete() (Reply, error) {
	return f.Complete(context.Background(), Request{}, Sink{
		Text:     func(s string) { f.shown += s },
		Retrying: func(notice string) { f.notices = append(f.notices, notice) },
	})
}

func TestALastingFailureNamesTheURLAndTheMendAtOnce(t *testing.T) {
	elsewhere := serve(t, answer(200, done))
	for want, handler := range map[string]http.HandlerFunc{
		"bad [key] [2J; check the key in TEST_KEY": answer(401, `{"error":{"message":"bad `+testKey+`\u001b[2J"}}`),
		"no such model; check the model's name":    answer(404, `{"error":"no such model"}`),
		"a web page; check base_url":               answer(200, "\n<!doctype html><p>"+testKey),
		"not a model's reply: hello":               answer(200, "hello"),
		"too long; check that the model":           answer(400, `[{"error":{"message":"too long"}}]`),
		"check the account's credit":               answer(429, `{"error":{"code":"insufficient_quota"}}`),
		"a wait of 1h0m0s":                         answer(429, "", "Retry-After", "3600"),
		"reported an error: no":                    answer(200, `data: {"error":{"code":400,"message":"no"}}`+"\n\n"),
		"redirects to " + elsewhere.http.URL:       answer(307, "", "Location", elsewhere.http.URL),
		"cannot be reached":                        nil,
	} {
		f := serve(t, handler)
		if handler == nil {
			f.http.Close()
		}
		_, err := f.complete()
		if got := fmt.Sprint(err); !strings.Contains(got, want) || !strings.Contains(got, f.http.URL+"/v1/chat/completions") || strings.Contains(got, testKey) || f.notices != nil {
			t.Errorf("got %q after retries %q, want %q", got, f.notices, want)
		}
	}
	if elsewhere.requests.Load() > 0 {
		t.Error("a redirect was followed to another server")
	}
}

func TestARetryNeverDoublesText(t *testing.T) {
	drop := func(w http.ResponseWriter, _ *http.Request) { send(w, text("Hello w")); panic(http.ErrAbortHandler) }
	for name, c := range map[string]struct {
		first  http.HandlerFunc
		before string
	}{
		"429":          {answer(429, "", "Retry-After", "0"), ""},
		"503":          {answer(503, "", "Retry-After", "Mon, 02 Jan 2006 15:04:05 GMT"), ""},
		"cut":          {answer(200, text("Hello w")), ""},
		"cut in data":  {answer(200, "dat"), ""},
		"cut in event": {answer(200, "ev"), ""},
		"dropped":      {drop, ""},
		"stalled":      {hangAfter(text("Hel")), ""},
		"overloaded":   {answer(200, text("He")+`data: {"error":{"type":"overloaded_error"}}`+"\n\n"), ""},
		"other words":  {answer(200, text("Good d")), "Good d\n\n"},
	} {
		f := serve(t, c.first, answer(200, text("Hello")+text(" world")+done))
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "stalled" {
				f.server.Stall = 500 * time.Millisecond
			}
			reply, err := f.complete()
			if err != nil || reply.Message.Content != "Hello world" || f.shown != c.before+"Hello world" || len(f.notices) != 1 {
				t.Errorf("got %+v, %v; showed %q and %q", reply, err, f.shown, f.notices)
			}
		})
	}
}

func TestRetriesAreBounded(t *testing.T) {
	f := serve(t, answer(500, "", "Retry-After", "0"))
	if _, err := f.complete(); err == nil || f.requests.Load() != 5 {
		t.Errorf("%d requests, error %v", f.requests.Load(), err)
	}
}

func TestCancelEndsTheWaitThatTheServerAskedFor(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	notice := ""
	_, err := serve(t, answer(429, "", "Retry-After", "100")).Complete(ctx, Request{}, Sink{Retrying: func(s string) { notice = s; cancel() }})
	if !errors.Is(err, context.Canceled) || !strings.Contains(notice, "in 1m40s") {
		t.Errorf("got %v after %q", err, notice)
	}
}

func TestTextArrivesAtOnceAndCancelKeepsItWithoutCalls(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	call := `data: {"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}}]}` + "\n\n"
	reply, err := serve(t, hangAfter(call+text("so far"))).Complete(ctx, Request{}, Sink{Text: func(string) { cancel() }})
	if !errors.Is(err, context.Canceled) || reply.Message.Content != "so far" || reply.Message.Calls != nil {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestAFinishedReplyDoesNotWaitForTheServerToHangUp(t *testing.T) {
	for _, end := range []string{done, `data: {"choices":[{"finish_reason":"stop"}]}` + "\n\n"} {
		if reply, err := serve(t, hangAfter(text("hi")+end)).complete(); err != nil || reply.Message.Content != "hi" {
			t.Errorf("got %+v, %v", reply, err)
		}
	}
}

func TestConnectionsAreReused(t *testing.T) {
	f := serve(t, func(w http.ResponseWriter, r *http.Request) { send(w, text(r.RemoteAddr)+done) })
	peers := map[string]bool{}
	for range 40 {
		reply, err := f.complete()
		if err != nil {
			t.Fatal(err)
		}
		peers[reply.Message.Content] = true
	}
	// A request may start while the connection before it is still being drained.
	if len(peers) > 10 {
		t.Errorf("40 requests took %d connections", len(peers))
	}
}

func TestWithoutANameTheServersFirstModelIsUsed(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Model string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		send(w, text(request.Model+" "+r.Header.Get("Authorization"))+done)
	}
	for want, list := range map[string]http.HandlerFunc{
		"chat":    answer(200, `{"data":[{"id":"nomic-embed-text"},{"id":"chat"},{"id":"other"}]}`),
		"default": answer(404, ""),
	} {
		f := serve(t, list, echo)
		f.name = ""
		t.Cleanup(lists.Clear)
		for range 2 {
			if reply, err := f.complete(); err != nil || reply.Message.Content != want+" Bearer "+testKey || f.Name() != want {
				t.Errorf("got %+v, %v, want %s", reply, err, want)
			}
		}
		if n := f.requests.Load(); n != 3 {
			t.Errorf("%d requests, want one list and two replies", n)
		}
	}
}

func TestWhatAServerInsistsOnIsLearntOnce(t *testing.T) {
	f := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !strings.Contains(string(body), `"reasoning_content":"hm"`) {
			http.Error(w, "reasoning_content must be passed back", http.StatusBadRequest)
			return
		}
		if strings.Contains(string(body), "stream_options") {
			w.WriteHeader(http.StatusUnprocessableEntity)
			send(w, `{"detail":[{"loc":["body","stream_options"]}]}`)
			return
		}
		send(w, text("hi")+done)
	})
	request := Request{Messages: []transcript.Message{{Role: transcript.Assistant, Content: "hi", Reasoning: "hm"}}}
	_, first := f.Complete(context.Background(), request, Sink{})
	_, second := f.Complete(context.Background(), request, Sink{})
	if first != nil || second != nil || f.requests.Load() != 4 {
		t.Errorf("%v, %v, %d requests", first, second, f.requests.Load())
	}
}

func BenchmarkReplyOf20000Chunks(b *testing.B) {
	f := serve(b, answer(200, strings.Repeat(text("word "), 20000)+done))
	deltas := 0
	for b.Loop() {
		reply, err := f.Complete(context.Background(), Request{}, Sink{Text: func(string) { deltas++ }})
		if err != nil || len(reply.Message.Content) != 100000 {
			b.Fatal(len(reply.Message.Content), err)
		}
	}
	b.ReportMetric(float64(deltas)/float64(b.N), "deltas/op")
}
