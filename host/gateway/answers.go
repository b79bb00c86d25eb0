package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/sdk/wire"
)

const maxAnswerBytes = 64 << 10

type answerBody struct {
	SessionID   string `json:"session_id"`
	Choice      string `json:"choice"`
	ApprovalID  string `json:"approval_id"`
	Message     string `json:"message"`
	Yolo        bool   `json:"yolo"`
	RunID       string `json:"run_id"`
	MirrorToken string `json:"mirror_token"`
}

type answerReply struct {
	OK           bool   `json:"ok"`
	Choice       string `json:"choice"`
	StaleCleared bool   `json:"stale_cleared,omitempty"`
	YoloEnabled  bool   `json:"yolo_enabled,omitempty"`

	Relayed *bool       `json:"relayed,omitempty"`
	Code    wire.Reason `json:"code,omitempty"`
	Error   string      `json:"error,omitempty"`
}

var relayStatuses = map[wire.Reason]int{
	wire.GatewayRunUnavailable: http.StatusConflict, wire.GatewayApprovalInProgress: http.StatusConflict, wire.GatewayApprovalRelayFailed: http.StatusBadGateway,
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
		reply, err := g.answerOverHTTP(body, "http "+clientName(r))
		if refused, ok := errors.AsType[*wire.Error](err); ok && relayStatuses[refused.Data.Reason] != 0 {
			reason := refused.Data.Reason
			writeJSON(w, relayStatuses[reason], answerReply{Choice: body.Choice, Relayed: new(reason == wire.GatewayApprovalRelayFailed), Code: reason, Error: err.Error()})
		} else if err != nil {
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
	relayed, err := checkRelayed(s, body)
	if err != nil {
		return reply, err
	}
	resolution, err := s.Respond(wire.RespondParams{PromptID: body.ApprovalID, Choice: body.Choice, Message: body.Message}, client)
	if err != nil && !errors.Is(err, wire.StaleGeneration) {
		return reply, err
	}
	if resolution.Status == wire.Resolved {
		if reply.StaleCleared = false; relayed {
			reply.Relayed = &relayed
		}
	} else if body.ApprovalID != "" && s.FollowsRun() {
		return reply, errStaleMirror
	} else if len(s.OpenRequests()) > 0 {
		return answerReply{Choice: body.Choice}, nil
	}
	if reply.YoloEnabled = body.Yolo; body.Yolo {
		return reply, s.Yolo(client)
	}
	return reply, nil
}

var errStaleMirror = wire.Refuse(wire.GatewayRunUnavailable, "that is no open request of the remote run; ask for the pending one again")

// checkRelayed has a page that names a run name all of an open request of it.
func checkRelayed(s *session.Session, body answerBody) (relayed bool, err error) {
	relayed = s.Info().Relay != ""
	isMeant := func(card wire.Prompt) bool {
		return card.PromptID == body.ApprovalID && card.PromptID == body.MirrorToken && card.RunID == body.RunID
	}
	if relayed && body.RunID+body.MirrorToken != "" && !slices.ContainsFunc(s.OpenRequests(), isMeant) {
		return relayed, errStaleMirror
	}
	return relayed, nil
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
