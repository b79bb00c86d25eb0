package tests

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// otherGateway answers a route, named by the last part of its path, with what its function returns.
func otherGateway(t *testing.T, routes map[string]func(*http.Request) string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]
		if route := routes[name]; route != nil {
			_, _ = io.WriteString(w, route(r))
		} else if name == "runs" {
			_, _ = io.WriteString(w, `{"run_id":"run/1"}`)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

type routes = map[string]func(*http.Request) string

func always(body string) func(*http.Request) string {
	return func(*http.Request) string { return body }
}

func events(each ...string) string { return "data: " + strings.Join(each, "\n\ndata: ") + "\n\n" }

func TestGarbageFromARemoteEndsTheTurnClearly(t *testing.T) {
	t.Parallel()
	const garbage = "not the runs protocol"
	for name, test := range map[string]struct {
		routes routes
		want   string
	}{
		"a page for a run":      {routes{"runs": always("<html>")}, garbage},
		"no run id":             {routes{"runs": always("{}")}, garbage},
		"a page for a stream":   {routes{"events": always("<html>\n")}, garbage},
		"a broken event":        {routes{"events": always(events(`{"event":"message.delta","delta":"a"}`, `{"event":`, `{}`))}, garbage},
		"an endless event":      {routes{"events": always("data: " + strings.Repeat("x", 17<<20))}, garbage},
		"a stream that is over": {routes{"events": always(events(`{"event":"new"}`, `[1]`))}, "could not be reopened"},
		"no stream":             {nil, "no longer knows it"},
		"a failure":             {routes{"events": always(events(`{"event":"run.failed","error":{"message":"no\u001b[2J model"}}`))}, `no\x1b[2J model`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Contains(t, relayTo(t, otherGateway(t, test.routes), remoteToken).Session().Turn("go").FailureReason, test.want)
		})
	}
}

// Hermes numbers no events, may name no call, and forgets the stream of a run that is over.
func TestAGatewayLikeHermesIsFollowed(t *testing.T) {
	t.Parallel()
	first := events(`{"event":"message.delta","delta":"Hm. "}`, `{"event":"tool.started","tool":"terminal","preview":"ls"}`)
	streams := []string{first, first + events(`{"event":"tool.completed","tool":"terminal","error":true}`), events(`{"event":"message.delta","delta":"Done."}`)}
	var opened atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/events") {
			_, _ = io.WriteString(w, `{"run_id":"1","status":"completed","output":"unused","usage":{"input_tokens":7}}`)
		} else if n := int(opened.Add(1)); n <= len(streams) {
			_, _ = io.WriteString(w, streams[n-1])
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s := relayTo(t, server.URL+"/v1", remoteToken).Session()
	end := s.Turn("go")
	Equal(t, "the end", fmt.Sprint(end.Status, end.Text, end.Usage.Input), "completeDone.7")
	Equal(t, "deltas", fmt.Sprint(All(s.Client, wire.MessageDelta)), "[{Hm. } {Done.}]")
	starts, ends := All(s.Client, wire.ToolStart), All(s.Client, wire.ToolComplete)
	Equal(t, "one call that failed", len(starts) == 1 && len(ends) == 1 && ends[0].ToolID == starts[0].ToolID && ends[0].IsError, true)
}

func TestOnlyAConfirmedAnswerCounts(t *testing.T) {
	t.Parallel()
	arrived, replies := make(chan string), make(chan string)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case strings.HasSuffix(r.URL.Path, "/events"):
			_, _ = io.WriteString(w, events(`{"event":"approval.request","id":"a","command":"rm\u202e a","choices":7}`, `{"event":"approval.request","command":"b"}`))
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		case strings.HasSuffix(r.URL.Path, "/approval"):
			arrived <- string(body)
			_, _ = io.WriteString(w, <-replies)
		default:
			_, _ = io.WriteString(w, `{"run_id":"1"}`)
		}
	}))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	near := relayTo(t, server.URL, remoteToken)
	s := near.Session()
	s.Submit("go")
	oldest, second := s.Card(), s.Card()
	Equal(t, "the card", fmt.Sprint(oldest.Command, oldest.Choices), `rm\u202e a[once deny]`)
	Equal(t, "an answer that would go to the oldest", click(near, s, Args{"approval_id": second.PromptID}), notSent)
	for _, reply := range []string{"<html>", `{"resolved":0}`, `{}`, `{"resolved":1}`} {
		Equal(t, "open requests", len(s.OpenRequests()), 2)
		outcome := make(chan string)
		go func() { outcome <- click(near, s, Args{"approval_id": oldest.PromptID}) }()
		Contains(t, Receive(t, "the answer", arrived), `"approval_id":"a"`, `"choice":"once"`)
		Equal(t, "a second click", click(near, s, Args{"approval_id": oldest.PromptID}), "409 ok=false relayed=false gateway_approval_in_progress")
		s.Refused(wire.GatewayApprovalInProgress, "approval.respond", s.Response(oldest, wire.Once))
		replies <- reply
		Equal(t, "after "+reply, <-outcome, map[bool]string{true: given, false: notSent}[reply == `{"resolved":1}`])
	}
	Equal(t, "open requests", len(s.OpenRequests()), 1)
	near.Signal(syscall.SIGKILL) // spares the wait for a stop that this remote never confirms
}

// Hermes names a request in request_id or not at all, and says nothing when one expires.
func TestAnAnswerNeverReachesALaterRequest(t *testing.T) {
	t.Parallel()
	stream, answers := make(chan string, 8), make(chan string, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case strings.HasSuffix(r.URL.Path, "/events"):
			for text := range stream {
				_, _ = io.WriteString(w, text)
				w.(http.Flusher).Flush()
			}
		case strings.Contains(string(body), `"request_id":"expired"`):
			http.Error(w, `{"error":{"message":"none","code":"approval_not_pending"}}`, http.StatusConflict)
		case strings.HasSuffix(r.URL.Path, "/approval"):
			answers <- string(body)
			_, _ = io.WriteString(w, `{"resolved":1}`)
		default:
			_, _ = io.WriteString(w, `{"run_id":"1"}`)
		}
	}))
	t.Cleanup(server.Close)
	defer close(stream)
	near := relayTo(t, server.URL, remoteToken)
	s := near.Session()
	s.Submit("go")
	stream <- events(`{"event":"tool.started","tool":"terminal"}`, `{"event":"approval.request","command":"no id"}`, `{"event":"tool.completed","tool":"terminal"}`,
		`{"event":"approval.request","request_id":"expired","command":"a"}`, `{"event":"approval.request","request_id":"waiting","command":"b"}`)
	ended, expired, waiting := s.Card(), s.Card(), s.Card()
	Equal(t, "the card of a call that has ended", click(near, s, Args{"approval_id": ended.PromptID}), runGone)
	Equal(t, "the card of an expired request", click(near, s, Args{"approval_id": expired.PromptID}), notSent)
	Equal(t, "answers that counted", len(answers), 0)
	Equal(t, "the card that is left", click(near, s, Args{"approval_id": waiting.PromptID}), given)
	Contains(t, <-answers, `"request_id":"waiting"`)
	stream <- events(`{"event":"run.completed"}`)
	Equal(t, "the turn", s.End().Status, wire.TurnComplete)
}
