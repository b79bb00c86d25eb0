package tests

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// apiRun is a run as a caller of /v1/runs has it.
type apiRun struct {
	h     *Host
	path  string
	lines *bufio.Scanner
	seen  []Args
}

// postRun takes headers as names and values in turn.
func postRun(h *Host, body Args, headers ...string) (int, string) {
	h.T.Helper()
	encoded, _ := json.Marshal(body)
	request := h.Request("POST", "/v1/runs", string(encoded))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return h.Do(request)
}

func startRun(h *Host, body Args, headers ...string) *apiRun {
	h.T.Helper()
	status, reply := postRun(h, body, headers...)
	var started struct {
		ID string `json:"run_id"`
	}
	if json.Unmarshal([]byte(reply), &started) != nil || status != http.StatusAccepted {
		h.T.Fatalf("the run did not start: %d %s", status, reply)
	}
	return &apiRun{h: h, path: "/v1/runs/" + started.ID}
}

func (r *apiRun) call(method, route, body string) string {
	r.h.T.Helper()
	status, reply := r.h.Do(r.h.Request(method, r.path+route, body))
	return fmt.Sprint(status, " ", reply)
}

func (r *apiRun) answer(id any, choice string) string {
	return r.call("POST", "/approval", fmt.Sprintf(`{"approval_id":%q,"choice":%q}`, id, choice))
}

// await reads the stream up to an event.
func (r *apiRun) await(name string) Args {
	r.h.T.Helper()
	if r.lines == nil {
		response, err := (&http.Client{Timeout: Patience}).Do(r.h.Request("GET", r.path+"/events", ""))
		Must(r.h.T, err)
		r.h.T.Cleanup(func() { _ = response.Body.Close() })
		r.lines = bufio.NewScanner(response.Body)
	}
	for r.lines.Scan() {
		var event Args
		if data, ok := strings.CutPrefix(r.lines.Text(), "data: "); ok {
			Must(r.h.T, json.Unmarshal([]byte(data), &event))
			if r.seen = append(r.seen, event); event["event"] == name {
				return event
			}
		}
	}
	r.h.T.Fatalf("the stream ended without %s: %v (%v)", name, r.seen, r.lines.Err())
	return nil
}

func TestARunStreamsAsksAndReplays(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(risky("a")), Calls(risky("b")), Say("all done"))
	r := startRun(h, Args{"input": "go", "session_id": "chat-1", "model": "gpt-of-elsewhere", "provider": "other", "instructions": "Be brief."})
	first := r.await("approval.request")
	Contains(t, fmt.Sprint(first), "pattern_key:recursive delete", "tool:terminal", "effects:[", "choices:[once")
	Contains(t, r.call("GET", "", ""), `"status":"waiting_for_approval"`, `"approval_id":"`+first["approval_id"].(string))
	Contains(t, r.answer(first["approval_id"], "perhaps"), "400", "invalid_approval_choice")
	Contains(t, r.answer("", "approve"), "200", `"choice":"once"`, `"resolved":1`)

	second := r.await("approval.request")
	Contains(t, r.answer(first["approval_id"], "once"), "409", "approval_not_pending")
	Contains(t, r.call("POST", "/approval", fmt.Sprintf(`{"request_id":%q,"choice":"once"}`, first["approval_id"])), "409")
	Contains(t, r.call("POST", "/approval", fmt.Sprintf(`{"approval_id":%q,"choice":"deny","message":"keep b"}`, second["approval_id"])), "200")
	Equal(t, "output", r.await("run.completed")["output"], "all done")
	Equal(t, "what ran", [2]bool{h.Exists("a"), h.Exists("b")}, [2]bool{true, false})
	Contains(t, h.Model.Last().Body, "keep b", "Be brief.", `"model":"scripted"`)
	Contains(t, r.answer("", "once"), "409", "approval_not_active")

	var names []string
	for i, event := range r.seen {
		names = append(names, event["event"].(string))
		Equal(t, "seq", event["seq"], any(float64(i+1)))
	}
	Equal(t, "events", strings.Join(names, " "), "approval.request approval.responded tool.started tool.completed "+
		"approval.request approval.responded tool.completed message.delta run.completed")
	again := &apiRun{h: h, path: r.path}
	again.await("run.completed")
	Equal(t, "the replay", fmt.Sprint(again.seen), fmt.Sprint(r.seen))
	Contains(t, r.call("GET", "/events", ""), "200", "run.completed") // and it closes
	Equal(t, "the stored session", h.Resume("chat-1").Now().Info.Cwd, h.Project)
}

func TestAReopenedStreamGoesOnAfterLastEventID(t *testing.T) {
	t.Parallel()
	h := Start(t)
	proceed := make(chan struct{})
	h.Model.Script(Stall("first", proceed, Say(" second")))
	r := startRun(h, Args{"input": "go"})
	request := h.Request("GET", r.path+"/events", "")
	request.Header.Set("Last-Event-ID", fmt.Sprint(r.await("message.delta")["seq"]))
	for r.lines.Scan() && r.lines.Text() == "" {
	}
	Equal(t, "what a quiet stream sends", r.lines.Text(), ": keepalive")
	close(proceed)
	_, rest := h.Do(request)
	Contains(t, rest, `"delta":" second"`, "run.completed")
	Lacks(t, rest, `"delta":"first"`)
}

func TestRunsOfOneSessionKeepToThemselves(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(risky("a")), Calls(risky("b")))
	in := func(text string) *apiRun { return startRun(h, Args{"input": text, "session_id": "chat"}) }
	first, dropped, last := in("one"), in("two"), in("three")
	card := first.await("approval.request")["approval_id"]
	Contains(t, last.call("GET", "", ""), `"status":"queued"`)
	Contains(t, last.answer(card, "once"), "409")
	Contains(t, last.answer("", "once"), "409")
	Contains(t, dropped.call("POST", "/stop", "{}"), "200", "stopping")
	dropped.await("run.cancelled")
	Contains(t, first.call("GET", "", ""), "waiting_for_approval")

	first.call("POST", "/stop", "{}")
	Equal(t, "how the request ended", first.await("approval.responded")["outcome"], "withdrawn")
	first.await("run.cancelled")
	last.await("approval.request")
	Contains(t, first.call("POST", "/stop", "{}"), "200", "cancelled")
	Contains(t, last.answer(card, "once"), "409")

	viewer := h.Resume("chat")
	viewer.Answer(viewer.OpenRequests()[0], wire.Once)
	Contains(t, fmt.Sprint(last.await("approval.responded")), "outcome:answered", "choice:once")
	Equal(t, "the run's own usage", fmt.Sprint(last.await("run.completed")["usage"]), "map[input_tokens:20 output_tokens:4 total_tokens:24]")
	Equal(t, "what ran", [2]bool{h.Exists("a"), h.Exists("b")}, [2]bool{false, true})
	Lacks(t, h.Model.Last().Conversation(), "user: two")

	h.Model.Script(Stall("busy", nil, nil))
	viewer.End()
	viewer.Submit("from another client")
	Await(viewer.Client, wire.MessageDelta)
	stopped, patient := in("four"), in("five")
	stopped.call("POST", "/stop", "{}")
	stopped.await("run.cancelled")
	Equal(t, "the other client's turn goes on", viewer.Now().Running, true)
	viewer.Interrupt()
	patient.await("run.completed")
}

// said makes a history in which the user and the assistant take turns.
func said(texts ...string) []Args {
	history := []Args{}
	for i, text := range texts {
		history = append(history, Args{"role": []string{"user", "assistant"}[i%2], "content": text})
	}
	return history
}

func TestTheModelSeesTheCallersHistory(t *testing.T) {
	t.Parallel()
	h := Start(t)
	seen := func(body Args, headers ...string) string {
		body["session_id"] = "a chat/of one's own"
		startRun(h, body, headers...).await("run.completed")
		var texts []string
		for _, m := range h.Model.Last().Messages[1:] {
			texts = append(texts, map[bool]string{true: "(result)", false: m.Text()}[m.Role == "tool"])
		}
		return strings.Join(texts, "|")
	}
	with := func(input string, history ...string) string {
		return seen(Args{"input": input, "conversation_history": said(history...)})
	}
	h.Model.Script(func(w http.ResponseWriter, r *http.Request) {
		Delta(w, Args{"content": "Looking."})
		Calls(Shell("true"))(w, r)
	})
	Equal(t, "seeded", with("q2", "q1", "a1"), "q1|a1|q2|Looking.|(result)")
	Equal(t, "resent", with("q3", "q1", "a1", "q2", "Looking.\n\ndone"), "q1|a1|q2|Looking.|(result)|done|q3")
	Equal(t, "retried", with("q3", "q1", "a1", "q2", "done"), "q1|a1|q2|Looking.|(result)|done|q3")
	Equal(t, "edited", with("q3", "Q1", "a1", "q2", "done"), "Q1|a1|q2|Looking.|(result)|done|q3")
	Equal(t, "truncated", with("q4", "Q1", "a1"), "Q1|a1|q4")
	Equal(t, "left out", seen(Args{"input": "q5"}), "Q1|a1|q4|done|q5")
	Equal(t, "cleared", with("q6"), "q6")
	Equal(t, "cleared in the WebUI", seen(Args{"input": "q7"}, "X-Hermes-Session-Key", "webui:x"), "q7")
	Equal(t, "in the input", seen(Args{"input": said("q8", "a8", "q9")}), "q8|a8|q9")
	seen(Args{"input": "q10", "instructions": "Speak French."})
	Equal(t, "new instructions are given once", strings.Count(seen(Args{"input": "q11", "instructions": "Speak French."}), "Speak French."), 1)

	listed := Do(h.Connect(), wire.SessionList, wire.ListParams{}).Sessions
	Equal(t, "sessions, and messages", fmt.Sprint(len(listed), listed[0].MessageCount, len(h.Resume(listed[0].ID).Now().Messages)), "1 8 8")
}

func TestARunTakesPicturesAndNamedModelsAndAsksNoQuestions(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write("elsewhere/marker", "")
	w.Configure("[server]\nruns_dir = \"~/project/elsewhere\"\n[models.big]\nname = \"big-one\"\nbase_url = %q", w.Model.URL)
	h := w.Serve()
	const picture = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUg=="
	parts := []Args{{"type": "text", "text": "what is it?"}, {"type": "image_url", "image_url": Args{"url": picture}}}
	h.Model.Script(Calls(Tool("clarify", Args{"question": "Which?"}), Shell("ls")))
	startRun(h, Args{"input": []Args{{"role": "user", "content": parts}}, "model": "big", "session_id": "s"}).await("run.completed")
	Contains(t, h.Model.Last().Body, picture, "what is it?", "Nobody can be asked", "marker", `"model":"big-one"`)
	startRun(h, Args{"input": parts, "model": "default", "session_id": "s"}).await("run.completed")
	Equal(t, "the model", h.Model.Last().Model, "scripted")
	end := startRun(h, Args{"input": "go", "model": "big"}, "X-Hermes-Session-Key", "webui:x").await("run.completed")
	Equal(t, "the name that the WebUI asks for next", fmt.Sprint(end["runtime"]), "map[model:big]")
}

func TestRunsAcrossACrashAndAStop(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(risky("a")), Calls(risky("b")))
	body := Args{"input": "one", "session_id": "chat"}
	lost := startRun(h, body, "Idempotency-Key", "k")
	Equal(t, "the same request again", startRun(h, body, "Idempotency-Key", "k").path, lost.path)
	Contains(t, fmt.Sprint(postRun(h, Args{"input": "other"}, "Idempotency-Key", "k")), "409")
	lost.await("approval.request")
	startRun(h, Args{"input": "waiting", "session_id": "chat"})
	h.Signal(syscall.SIGKILL)
	for lost.lines.Scan() {
	}
	Contains(t, fmt.Sprint(lost.lines.Err()), "reset") // Python reads a plain close as the stream's proper end

	h = h.Serve()
	lost.h = h
	Contains(t, lost.answer("", "once"), "404", `"code":"run_not_found"`)
	Contains(t, fmt.Sprint(postRun(h, body, "Idempotency-Key", "k")), "409", "not run again")
	next := startRun(h, Args{"input": "two", "session_id": "chat"})
	next.await("approval.request")
	Contains(t, h.Model.Last().Conversation(), "user: one", "user: two")
	Lacks(t, h.Model.Last().Conversation(), "waiting")
	h.Signal(syscall.SIGTERM)
	Contains(t, fmt.Sprint(next.await("run.failed")["error"]), "shut down")
	Equal(t, "anything ran", h.Exists("a") || h.Exists("b"), false)
}

func TestTheRunsAPIRefusesInItsOwnShape(t *testing.T) {
	t.Parallel()
	h := Start(t)
	send := func(method, path, body, token string) string {
		request := h.Request(method, path, body)
		request.Header.Set("Authorization", "Bearer "+token)
		return fmt.Sprint(h.Do(request))
	}
	for _, path := range []string{"/v1/capabilities", "/v1/runs/x/events", "/v1/models", "/health/detailed"} {
		Contains(t, send("GET", path, "", "wrong"), "401", `{"error":{"code":"invalid_api_key","message":`)
	}
	// Python's urllib sends the whole body before it reads.
	large := h.Request("POST", "/v1/runs", strings.Repeat(" ", 16<<20))
	large.Header.Set("Authorization", "Bearer wrong")
	socket, err := net.Dial("tcp", large.URL.Host)
	Must(t, err)
	defer func() { _ = socket.Close() }()
	Must(t, large.Write(socket))
	status, _ := bufio.NewReader(socket).ReadString('\n')
	Contains(t, status, "401")
	for _, path := range []string{"/health", "/v1/health"} {
		Equal(t, path, send("GET", path, "", ""), `200{"platform":"sidecar","status":"ok"}`)
	}
	Contains(t, send("GET", "/health/detailed", "", h.Token), `"gateway_state":"running"`)
	Contains(t, send("GET", "/v1/capabilities", "", h.Token), `"approval_events":true`, `"run_approval_response":true`, `"approval_identity_v1":true`)
	Contains(t, send("POST", "/v1/chat/completions", "{}", h.Token), "400", "HERMES_WEBUI_GATEWAY_USE_RUNS_API=1")
	const drawing = `{"input":[{"type":"image_url","image_url":"data:image/svg+xml;base64,PHN2Zy8+"}]}`
	for body, why := range map[string]string{
		`{`: "invalid_json", `[]`: "JSON object", `{}`: "input: required", `{"input":" "}`: "input: required", `{"input":7}`: "must be a string",
		`{"input":"x","session_id":7}`: "session_id", `{"input":"x","conversation_history":[{"role":"cat"}]}`: "conversation_history[0]",
		`{"input":[{"type":"image_url","image_url":"picture.png"}]}`: "data:image", drawing: "PNG",
	} {
		Contains(t, send("POST", "/v1/runs", body, h.Token), "400", why)
	}
	Equal(t, "sessions made by refused runs", len(Do(h.Connect(), wire.SessionList, wire.ListParams{}).Sessions), 0)

	var body Args
	Must(t, json.Unmarshal([]byte(drawing), &body))
	shown := startRun(h, body, "X-Hermes-Session-Key", "webui:x")
	Contains(t, fmt.Sprint(shown.await("run.failed")["error"]), "PNG")
	h.Model.Script(Refuse(400, "no such model"))
	Contains(t, fmt.Sprint(startRun(h, Args{"input": "go"}).await("run.failed")["error"]), "no such model")
}

// A turn of one reply through /v1/runs, with its history resent, beside the same over the WebSocket.
func BenchmarkRun(b *testing.B) {
	h := Start(b)
	s, history := h.Session(), []string{}
	beside(b, timed(func() {
		r := startRun(h, Args{"input": "hello", "session_id": "chat", "conversation_history": said(history...)})
		r.await("run.completed")
		r.lines.Scan() // the blank line
		r.lines.Scan() // the end, after which the connection is used again
		history = append(history, "hello", "done")
	}), timed(func() { s.Turn("hello") }))
}
