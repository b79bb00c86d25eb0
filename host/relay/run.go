package relay

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/sidecar/sidecar/host/transcript"
)

const (
	maxIDBytes = 1024
	// stopPause is the wait between attempts to stop a run.
	stopPause = 500 * time.Millisecond
)

// Run is one turn on the remote.
type Run struct {
	Gateway
	ID string
}

// Request is what starts a run.
type Request struct {
	SessionID, Model, Instructions string
	// Messages end with the user's input.
	Messages []transcript.Message
}

type message struct {
	Role    string `json:"role"`
	Content any    `json:"content"`
}

func (r Request) body() map[string]any {
	last, history := r.Messages[len(r.Messages)-1], []message{}
	for _, m := range r.Messages[:len(r.Messages)-1] {
		if m.Role != transcript.Tool && m.Content != "" {
			history = append(history, message{m.Role, m.Content})
		}
	}
	body := map[string]any{"input": last.Content, "model": r.Model, "session_id": r.SessionID, "conversation_history": history}
	if r.Instructions != "" {
		body["instructions"] = r.Instructions
	}
	if len(last.Images) > 0 {
		parts := []map[string]any{{"type": "text", "text": last.Content}}
		for _, image := range last.Images {
			address := "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
			parts = append(parts, map[string]any{"type": "image_url", "image_url": map[string]string{"url": address}})
		}
		body["input"] = []message{{transcript.User, parts}}
	}
	return body
}

// Start begins a run.
func (g Gateway) Start(ctx context.Context, request Request) (Run, error) {
	var reply struct {
		ID string `json:"run_id"`
	}
	err := g.do(ctx, startTimeout, "/runs", request.body(), &reply)
	_, refused := errors.AsType[*refusal](err)
	operation, _ := errors.AsType[*net.OpError](err)
	switch {
	case err == nil && (reply.ID == "" || len(reply.ID) > maxIDBytes):
		err = g.garbage()
	case hasStatus(err, http.StatusNotFound):
		err = fmt.Errorf("%w; relay.url must be the origin of a gateway that serves /v1/runs", err)
	case err != nil && !refused && (operation == nil || operation.Op != "dial"):
		err = fmt.Errorf("%w. The prompt may have arrived, and was not sent again", err)
	}
	return Run{g, reply.ID}, err
}

func (r Run) path(route string) string { return "/runs/" + url.PathEscape(r.ID) + route }

// Answer returns nil only if the remote has said that the answer counted.
func (r Run) Answer(ctx context.Context, approvalID, choice, message string) error {
	body := map[string]string{"approval_id": approvalID, "choice": choice}
	if approvalID != "" { // Hermes reads only this name, and refuses an empty one
		body["request_id"] = approvalID
	}
	if message != "" {
		body["message"] = message
	}
	var reply struct {
		Resolved *int
		OK       bool
	}
	err := r.do(ctx, requestTimeout, r.path("/approval"), body, &reply)
	switch {
	case hasStatus(err, http.StatusNotFound):
		return ErrGone
	case hasCode(err, "approval_not_pending"):
		return ErrNotPending
	case err == nil && (reply.Resolved == nil && !reply.OK || reply.Resolved != nil && *reply.Resolved < 1):
		return fmt.Errorf("the remote gateway %s did not confirm the answer", r.Name())
	}
	return err
}

// Stop tries until the remote has heard, or ctx ends. A run that it does not know has stopped.
func (r Run) Stop(ctx context.Context) error {
	for {
		err := r.do(ctx, requestTimeout, r.path("/stop"), struct{}{}, new(any))
		if refused, ok := errors.AsType[*refusal](err); err == nil || hasStatus(err, http.StatusNotFound) || hasStatus(err, http.StatusConflict) {
			return nil
		} else if ok && refused.status < http.StatusInternalServerError {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(stopPause):
		}
	}
}
