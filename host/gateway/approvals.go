package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/sidecar/sidecar/sdk/wire"
)

const streamKeepalive = 5 * time.Second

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

	// For a remote gateway's request. The card's own id, which that gateway never sees, serves as the token.
	RiskLevel   string `json:"risk_level,omitempty"`
	IsMirror    bool   `json:"_gateway_mirror,omitempty"`
	MirrorToken string `json:"_gateway_mirror_token,omitempty"`
}

func oldestOf(open []wire.Prompt) pendingBody {
	if len(open) == 0 {
		return pendingBody{}
	}
	card := open[0]
	entry := &pendingEntry{Prompt: card, ApprovalID: card.PromptID, PatternKey: card.Description, PatternKeys: []string{card.Description}}
	if card.RunID != "" {
		entry.RiskLevel, entry.IsMirror, entry.MirrorToken = "high", true, card.PromptID
	}
	return pendingBody{entry, len(open)}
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
