package tests

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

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
