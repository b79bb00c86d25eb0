package tests

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func respondOverHTTP(h *Host, body Args) string {
	h.T.Helper()
	encoded, _ := json.Marshal(body)
	status, reply := h.Do(h.Request("POST", "/api/approval/respond", string(encoded)))
	return fmt.Sprint(status, " ", reply)
}

func TestHTTPAnswersTheSameRequests(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := startBatch(h, wire.CreateParams{}, risky("a"), risky("b"))
	first, second := s.Card(), s.Card()
	pending := func() string {
		status, body := h.Do(h.Request("GET", "/api/approval/pending?session_id="+s.SessionID, ""))
		Equal(t, "status", status, 200)
		return body
	}
	answer := func(id, choice string) string {
		return respondOverHTTP(h, Args{"session_id": s.SessionID, "approval_id": id, "choice": choice})
	}
	Contains(t, pending(), `"approval_id":"`+first.PromptID, `"pending_count":2`, `"pattern_key":"recursive delete"`)
	Contains(t, answer("", "once"), "400", "2 requests are open")
	Contains(t, answer(first.PromptID, "perhaps"), "400")
	Contains(t, respondOverHTTP(h, Args{"choice": "once"}), "400", "session_id")

	Equal(t, "an answer", answer(first.PromptID, "once"), `200 {"ok":true,"choice":"once"}`)
	Equal(t, "a stale id while another is open", answer(first.PromptID, "once"), `200 {"ok":false,"choice":"once"}`)
	Contains(t, pending(), second.PromptID, `"pending_count":1`)
	Equal(t, "the default choice", answer(second.PromptID, ""), `200 {"ok":true,"choice":"deny"}`)
	s.End()
	Equal(t, "what ran", [2]bool{h.Exists("a"), h.Exists("b")}, [2]bool{true, false})
	Equal(t, "a stale id with nothing open", answer(second.PromptID, "once"), `200 {"ok":true,"choice":"once","stale_cleared":true}`)
	Equal(t, "nothing pending", pending(), `{"pending":null,"pending_count":0}`)
}

func TestYoloOverHTTPReleasesWhatIsWaiting(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := startBatch(h, wire.CreateParams{}, risky("a"), risky("b"))
	first, _ := s.Card(), s.Card()
	Contains(t, respondOverHTTP(h, Args{"session_id": s.SessionID, "approval_id": first.PromptID, "choice": "once", "yolo": true}), `"yolo_enabled":true`)
	s.End()
	s.Run(risky("c"))
	Equal(t, "all ran", h.Exists("a") && h.Exists("b") && h.Exists("c"), true)
}

func TestTheApprovalStreamFollowsTheOldestRequest(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	response, err := http.DefaultClient.Do(h.Request("GET", "/api/approval/stream?session_id="+s.SessionID, ""))
	Must(t, err)
	defer func() { _ = response.Body.Close() }()
	lines := bufio.NewScanner(response.Body)
	next := func() string {
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "event:") {
		}
		event := lines.Text()
		lines.Scan()
		return event + " " + lines.Text()
	}
	Equal(t, "first", next(), `event: initial data: {"pending":null,"pending_count":0}`)
	s.Start(risky("a"))
	card := s.Card()
	Contains(t, next(), "event: approval", card.PromptID)
	s.Answer(card, wire.Deny)
	Equal(t, "last", next(), `event: approval data: {"pending":null,"pending_count":0}`)
	status, _ := h.Do(h.Request("GET", "/api/approval/stream", ""))
	Equal(t, "without a session", status, 400)
}

func TestHTTPApprovalsAreBehindTheSameDoor(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	s.Start(risky("a"))
	body := fmt.Sprintf(`{"session_id":%q,"approval_id":%q,"choice":"once"}`, s.SessionID, s.Card().PromptID)
	for want, spoil := range map[string]func(*http.Request){
		"401 bad credential":     func(r *http.Request) { r.Header.Set("Authorization", "Bearer wrong") },
		"403 origin not allowed": func(r *http.Request) { r.Header.Set("Origin", "https://elsewhere.example") },
		"403 host not allowed":   func(r *http.Request) { r.Host = "rebound.example" },
		"204 ":                   func(r *http.Request) { r.Method = "OPTIONS"; r.Header = http.Header{"Origin": {"app://notes"}} },
	} {
		request := h.Request("POST", "/api/approval/respond", body)
		spoil(request)
		status, reply := h.Do(request)
		Contains(t, fmt.Sprint(status, " ", strings.TrimPrefix(reply, `{"error":"`)), want)
	}
	Equal(t, "open requests", len(s.OpenRequests()), 1)
}
