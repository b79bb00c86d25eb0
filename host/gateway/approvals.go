package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	maxAnswerBytes  = 64 << 10
	streamKeepalive = 5 * time.Second
)

// approvalRoutes shows the WebSocket's own requests to pages that poll.
func (g *Gateway) approvalRoutes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/approval/pending", g.servePending)
	routes.HandleFunc("GET /api/approval/stream", g.serveApprovalStream)
	routes.HandleFunc("POST /api/approval/respond", g.serveRespond)
	return routes
}

type pendingBody struct {
	Pending *pendingEntry `json:"pending"`
	Count   int           `json:"pending_count"`
}

type pendingEntry struct {
	wire.Prompt
	ApprovalID  string   `json:"approval_id"`
	PatternKey  string   `json:"pattern_key"`
	PatternKeys []string `json:"pattern_keys"`
}

func oldestOf(open []wire.Prompt) pendingBody {
	if len(open) == 0 {
		return pendingBody{}
	}
	card := open[0]
	return pendingBody{&pendingEntry{card, card.PromptID, card.Description, []string{card.Description}}, len(open)}
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, map[string]string{"error": message})
}

func (g *Gateway) servePending(w http.ResponseWriter, r *http.Request) {
	var open []wire.Prompt
	if s, err := g.Sessions.Get(r.URL.Query().Get("session_id")); err == nil {
		open = s.OpenRequests()
	}
	writeJSON(w, http.StatusOK, oldestOf(open))
}

// doorbell is a viewer that only wants to know that something has happened.
type doorbell chan struct{}

func (d doorbell) Offer([]byte) bool {
	select {
	case d <- struct{}{}:
	default:
	}
	return true
}

func (d doorbell) Force(frame []byte) { d.Offer(frame) }

func (g *Gateway) serveApprovalStream(w http.ResponseWriter, r *http.Request) {
	id := r.URL.Query().Get("session_id")
	if id == "" {
		writeError(w, http.StatusBadRequest, "session_id is required")
		return
	}
	s, err := g.Sessions.Get(id)
	bell := make(doorbell, 1)
	var flow func()
	if err == nil {
		_, flow, err = s.Subscribe(bell, false)
	}
	if err != nil {
		g.writeRefused(w, err)
		return
	}
	defer s.Unsubscribe(bell, "")
	flow()

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	send := func(format string, args ...any) {
		_, _ = fmt.Fprintf(w, format, args...) // a failed write ends the request's context
		_ = http.NewResponseController(w).Flush()
	}
	announce := func(event string, open []wire.Prompt) {
		body, _ := json.Marshal(oldestOf(open)) // it has been sent as an event already
		send("event: %s\ndata: %s\n\n", event, body)
	}
	shown := s.OpenRequests()
	announce("initial", shown)
	keepalive := time.NewTicker(streamKeepalive)
	defer keepalive.Stop()
	for {
		select {
		case <-r.Context().Done():
			return
		case <-keepalive.C:
			send(": keepalive\n\n")
		case <-bell:
			open := s.OpenRequests()
			if !slices.EqualFunc(open, shown, func(a, b wire.Prompt) bool { return a.PromptID == b.PromptID }) {
				shown = open
				announce("approval", open)
			}
		}
	}
}

type answerBody struct {
	SessionID  string `json:"session_id"`
	Choice     string `json:"choice"`
	ApprovalID string `json:"approval_id"`
	Message    string `json:"message"`
	Yolo       bool   `json:"yolo"`
}

type answerReply struct {
	OK           bool   `json:"ok"`
	Choice       string `json:"choice"`
	StaleCleared bool   `json:"stale_cleared,omitempty"`
	YoloEnabled  bool   `json:"yolo_enabled,omitempty"`
}

func (g *Gateway) serveRespond(w http.ResponseWriter, r *http.Request) {
	var body answerBody
	var otherIDs struct {
		PromptID  any `json:"prompt_id"`
		RequestID any `json:"request_id"`
	}
	var raw json.RawMessage
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxAnswerBytes)).Decode(&raw)
	if err == nil {
		err = cmp.Or(json.Unmarshal(raw, &body), json.Unmarshal(raw, &otherIDs))
	}
	body.Choice = cmp.Or(body.Choice, wire.Deny)
	switch {
	case err != nil:
		writeError(w, http.StatusBadRequest, fmt.Sprintf("the body must be a JSON object of at most %d KiB: %v", maxAnswerBytes>>10, err))
	case body.SessionID == "":
		writeError(w, http.StatusBadRequest, "session_id is required")
	case body.ApprovalID == "" && (otherIDs.PromptID != nil || otherIDs.RequestID != nil):
		// Taken for an answer without an id, it would approve whatever is open now.
		writeError(w, http.StatusBadRequest, "send the request's id as approval_id")
	case !slices.Contains(wire.FieldOf[wire.RespondParams]("choice").Enum, body.Choice):
		writeError(w, http.StatusBadRequest, "choice must be once, session, always or deny")
	default:
		if reply, err := g.answerOverHTTP(body, "http "+clientName(r)); err != nil {
			g.writeRefused(w, err)
		} else {
			writeJSON(w, http.StatusOK, reply)
		}
	}
}

// answerOverHTTP lets a page clear a stale card, unless another request has taken its place.
func (g *Gateway) answerOverHTTP(body answerBody, client string) (answerReply, error) {
	reply := answerReply{OK: true, Choice: body.Choice, StaleCleared: true}
	s, err := g.Sessions.Get(body.SessionID)
	if errors.Is(err, wire.NotFound) {
		return reply, nil
	} else if err != nil {
		return reply, err
	}
	resolution, err := s.Respond(wire.RespondParams{PromptID: body.ApprovalID, Choice: body.Choice, Message: body.Message}, client)
	if err != nil && !errors.Is(err, wire.StaleGeneration) {
		return reply, err
	}
	if resolution.Status == wire.Resolved {
		reply.StaleCleared = false
	} else if len(s.OpenRequests()) > 0 {
		return answerReply{Choice: body.Choice}, nil
	}
	if reply.YoloEnabled = body.Yolo; body.Yolo {
		return reply, s.Yolo(client)
	}
	return reply, nil
}

func (g *Gateway) writeRefused(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if errors.Is(err, wire.NotFound) {
		status = http.StatusNotFound
	} else if errors.Is(err, wire.InvalidParams) {
		status = http.StatusBadRequest
	}
	writeJSON(w, status, map[string]any{"ok": false, "error": g.wireError(err).Error()})
}
