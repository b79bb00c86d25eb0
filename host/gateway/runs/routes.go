package runs

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/jsonlimit"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	maxAnswerBytes = 64 << 10
	skipPatience   = 5 * time.Second
)

// Routes serves /v1/, behind a door that has checked the token. name says who is calling, for the record.
func (s *Server) Routes(name func(*http.Request) string) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v1/capabilities", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, fields{"object": "hermes.api_server.capabilities", "platform": "sidecar", "features": fields{
			"run_submission": true, "run_status": true, "run_events_sse": true, "run_stop": true, "tool_progress_events": true,
			"approval_events": true, "run_approval_response": true, "approval_identity_v1": true, "chat_completions": false,
		}})
	})
	routes.HandleFunc("GET /v1/models", s.serveModels)
	routes.HandleFunc("POST /v1/runs", s.serveStart)
	routes.Handle("GET /v1/runs/{id}", s.withRun(func(w http.ResponseWriter, _ *http.Request, r *run) { reply(w, http.StatusOK, r.describe()) }))
	routes.Handle("GET /v1/runs/{id}/events", s.withRun(s.serveEvents))
	routes.Handle("POST /v1/runs/{id}/approval", s.withRun(func(w http.ResponseWriter, req *http.Request, r *run) {
		serveApproval(w, req, r, "runs "+name(req))
	}))
	routes.Handle("POST /v1/runs/{id}/stop", s.withRun(serveStop))
	routes.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		SkipBody(w, r)
		Fail(w, http.StatusBadRequest, "runs_api_required",
			"sidecar serves chat through /v1/runs only, because approvals need it; set HERMES_WEBUI_GATEWAY_USE_RUNS_API=1 for the WebUI and restart it")
	})
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		Fail(w, http.StatusNotFound, "unknown_route", "no such route or method; the base URL must not end in /v1, and runs begin with POST /v1/runs")
	})
	return routes
}

func reply(w http.ResponseWriter, status int, body fields) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller has gone
}

// Fail answers with an error in this API's shape.
func Fail(w http.ResponseWriter, status int, code, message string) {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	reply(w, status, fields{"error": fields{"message": message, "type": kind, "code": code}})
}

// SkipBody lets a caller finish sending, who would otherwise see a reset instead of the refusal.
func SkipBody(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(skipPatience))
	_, _ = io.Copy(io.Discard, http.MaxBytesReader(w, r.Body, wire.MaxRequestBytes))
}

func refuse(w http.ResponseWriter, err error) {
	statuses := map[wire.Reason]int{
		wire.InvalidParams: http.StatusBadRequest, wire.AdmissionConflict: http.StatusConflict, wire.NotFound: http.StatusConflict,
		wire.QueueFull: http.StatusTooManyRequests, wire.RuntimeDraining: http.StatusServiceUnavailable,
	}
	reason := wire.Reason("internal_error")
	if refusal := new(wire.Error); errors.As(err, &refusal) {
		reason = refusal.Data.Reason
	} else if errors.Is(err, store.ErrUnavailable) {
		reason = wire.StorageUnavailable
	}
	Fail(w, cmp.Or(statuses[reason], http.StatusInternalServerError), string(reason), err.Error())
}

// readBody has answered the caller if it returns nil.
func readBody(w http.ResponseWriter, r *http.Request, limit int64, into any) []byte {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		Fail(w, http.StatusRequestEntityTooLarge, "body_too_large", fmt.Sprintf("the body is larger than %d KiB; send less", limit>>10))
		return nil
	}
	if err := jsonlimit.Check(body); err != nil {
		Fail(w, http.StatusRequestEntityTooLarge, "body_too_large", err.Error())
		return nil
	}
	err = cmp.Or(err, json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), into))
	if wrong := new(json.UnmarshalTypeError); errors.As(err, &wrong) {
		err = fmt.Errorf("%s cannot be of type %s", cmp.Or(wrong.Field, "it"), wrong.Value)
	}
	if err != nil {
		Fail(w, http.StatusBadRequest, "invalid_json", "the body must be a JSON object: "+err.Error())
		return nil
	}
	return body
}

func (s *Server) withRun(serve func(http.ResponseWriter, *http.Request, *run)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		if r := s.find(req.PathValue("id")); r != nil {
			serve(w, req, r)
		} else {
			Fail(w, http.StatusNotFound, "run_not_found", "there is no such run: it ended long ago, or the gateway has restarted; start a new one")
		}
	}
}

func (s *Server) serveModels(w http.ResponseWriter, _ *http.Request) {
	var models []fields
	for _, name := range append([]string{"default"}, slices.Sorted(maps.Keys(s.sessions.Config.Models))...) {
		models = append(models, fields{"id": name, "object": "model", "owned_by": "sidecar"})
	}
	reply(w, http.StatusOK, fields{"object": "list", "data": models})
}

func (s *Server) serveStart(w http.ResponseWriter, req *http.Request) {
	var asked request
	body := readBody(w, req, wire.MaxRequestBytes, &asked)
	if body == nil {
		return
	}
	prompt, err := asked.prompt(req)
	if err != nil {
		Fail(w, http.StatusBadRequest, string(wire.InvalidParams), err.Error())
		return
	}
	r, err := s.begin(prompt, sha256.Sum256(body), fromWebUI(req))
	if r == nil || err != nil && !r.webUI {
		refuse(w, err)
		return
	}
	reply(w, http.StatusAccepted, fields{"run_id": r.id, "status": "started"})
}

func serveApproval(w http.ResponseWriter, req *http.Request, r *run, client string) {
	var answer struct {
		Choice     string `json:"choice"`
		ApprovalID string `json:"approval_id"`
		RequestID  string `json:"request_id"`
		PromptID   string `json:"prompt_id"`
		Message    string `json:"message"`
	}
	if readBody(w, req, maxAnswerBytes, &answer) == nil {
		return
	}
	choice := strings.ToLower(strings.TrimSpace(answer.Choice))
	if choice == "approve" || choice == "approved" || choice == "allow" {
		choice = wire.Once
	}
	if !slices.Contains(wire.FieldOf[wire.RespondParams]("choice").Enum, choice) {
		Fail(w, http.StatusBadRequest, "invalid_approval_choice", "choice must be once, session, always or deny")
		return
	}
	if r.turn() == nil {
		Fail(w, http.StatusConflict, "approval_not_active", "the run is not running; nothing was answered")
		return
	}
	// The event names a request in three ways. None may be taken for no id, which means the oldest.
	id, open := cmp.Or(answer.ApprovalID, answer.RequestID, answer.PromptID), r.openRequests()
	var resolution wire.Resolution
	var err error
	if i := slices.IndexFunc(open, func(card wire.Prompt) bool { return id == "" || card.PromptID == id }); i >= 0 {
		resolution, err = r.session.Respond(wire.RespondParams{
			PromptID: open[i].PromptID, ExecutionGeneration: &open[i].ExecutionGeneration, Choice: choice, Message: answer.Message,
		}, client)
	}
	switch {
	case resolution.Status == wire.Resolved:
		if err != nil { // the call runs, but the grant could not be stored
			choice = wire.Once
		}
		reply(w, http.StatusOK, fields{"object": "hermes.run.approval_response", "run_id": r.id, "approval_id": resolution.PromptID, "choice": choice, "resolved": 1})
	case errors.Is(err, wire.InvalidParams):
		Fail(w, http.StatusBadRequest, "invalid_approval_choice", err.Error())
	case err != nil && !errors.Is(err, wire.StaleGeneration):
		refuse(w, err)
	default:
		Fail(w, http.StatusConflict, "approval_not_pending", "this run has no such open request: it was answered, withdrawn or has expired; nothing was answered")
	}
}

func serveStop(w http.ResponseWriter, _ *http.Request, r *run) {
	status := any(stopping)
	if isClosed(r.done) {
		status = r.describe()["status"]
	}
	r.stopOnce.Do(func() { close(r.stopped) })
	r.interrupt()
	reply(w, http.StatusOK, fields{"run_id": r.id, "status": status})
}
