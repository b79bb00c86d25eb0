package runs

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

var (
	errStopped     = errors.New("the run was stopped")
	errHostStopped = errors.New("the gateway was shut down during the run")
)

// inbox is a viewer of a session. Its reader never waits for a caller, so it stays short.
type inbox struct {
	mu     sync.Mutex
	frames [][]byte
	filled chan struct{}
}

func (in *inbox) Offer(frame []byte) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.frames = append(in.frames, frame)
	select {
	case in.filled <- struct{}{}:
	default:
	}
	return true
}

func (in *inbox) Force(frame []byte) { in.Offer(frame) }

func (in *inbox) take() (frames [][]byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	frames, in.frames = in.frames, nil
	return frames
}

// follower takes a run through its turn, and puts the session's events into the run's shapes.
type follower struct {
	*run
	server *Server
	inbox  inbox

	admission string
	before    store.Usage
	model     string // the name to report, if not the model's own
	separator string // owed before the next text
	blank     string // reasoning that waits for a word
}

// work tells tried, once, that the run has started or has to wait, or why it cannot start.
func (f *follower) work(prompt session.Run, tried func(error)) {
	f.inbox.filled = make(chan struct{}, 1)
	if _, named := f.server.sessions.Config.Models[prompt.Model]; named && f.webUI {
		f.model = prompt.Model // The WebUI asks next for the model that it is told has answered.
	}
	_, flow, err := f.session.Subscribe(&f.inbox, false)
	if err == nil {
		defer f.session.Unsubscribe(&f.inbox, "")
		flow()
		f.server.warmth.keep(f.session)
		err = f.start(prompt, tried)
	}
	tried(err)
	if errors.Is(err, errStopped) {
		f.end(cancelled, fields{"error": err.Error()})
		return
	} else if err != nil {
		f.end(failed, fields{"error": err.Error()})
		return
	}
	for !isClosed(f.done) {
		<-f.inbox.filled
		for _, frame := range f.inbox.take() {
			var event struct {
				Params wire.Notification[json.RawMessage]
			}
			if json.Unmarshal(frame, &event) == nil && event.Params.AdmissionID == f.admission && !isClosed(f.done) {
				f.translate(event.Params.Type, event.Params.Payload)
			}
		}
	}
}

// start waits for the session's earlier runs, and then for whatever its other clients have queued.
func (f *follower) start(prompt session.Run, tried func(error)) error {
	for {
		f.inbox.take()
		ahead := f.server.ahead(f.run)
		if isClosed(f.stopped) {
			return errStopped
		} else if ahead == nil {
			receipt, before, err := f.session.StartRun(prompt)
			if err == nil {
				f.began(receipt, before)
			}
			if !errors.Is(err, wire.SessionBusy) {
				return err
			}
		}
		tried(nil)
		select {
		case <-ahead:
		case <-f.inbox.filled:
		case <-f.stopped:
		case <-f.server.closing:
			return errHostStopped
		}
	}
}

func (f *follower) began(receipt wire.Receipt, before store.Usage) {
	f.admission, f.before = receipt.AdmissionID, before
	f.mu.Lock()
	f.status, f.generation = running, receipt.ExecutionGeneration
	f.mu.Unlock()
	if isClosed(f.stopped) {
		f.interrupt()
	}
}

func payloadOf[P any](_ wire.Event[P], raw json.RawMessage) (payload P) {
	_ = json.Unmarshal(raw, &payload) // the session encoded it from this type
	return payload
}

func (f *follower) translate(eventType string, raw json.RawMessage) {
	switch eventType {
	case wire.MessageDelta.Type:
		f.emit("message.delta", fields{"delta": f.separator + payloadOf(wire.MessageDelta, raw).Text})
		f.separator = ""
	case wire.MessageInterim.Type:
		if f.webUI {
			f.separator = "\n\n"
		}
	case wire.ReasoningDelta.Type:
		// The WebUI drops an event that is all white space, and with it the gap between two words.
		if f.blank += payloadOf(wire.ReasoningDelta, raw).Text; strings.TrimSpace(f.blank) != "" {
			f.emit("reasoning.available", fields{"text": f.blank})
			f.blank = ""
		}
	case wire.ToolStart.Type:
		call := payloadOf(wire.ToolStart, raw)
		event := callFields(call.CallRef, call.Args)
		event["preview"] = call.Context
		f.emit("tool.started", event)
	case wire.ToolComplete.Type:
		call := payloadOf(wire.ToolComplete, raw)
		event := callFields(call.CallRef, call.Args)
		event["duration"], event["error"], event["result_text"], event["inline_diff"] = call.Duration, call.IsError, call.ResultText, call.InlineDiff
		f.emit("tool.completed", event)
	case wire.ApprovalRequest.Type:
		f.emit("approval.request", approvalFields(payloadOf(wire.ApprovalRequest, raw)))
	case wire.ApprovalSettled.Type:
		settled := payloadOf(wire.ApprovalSettled, raw)
		f.emit("approval.responded", fields{"approval_id": settled.PromptID, "outcome": settled.Outcome, "choice": settled.Choice, "resolved": 1})
	case wire.MessageComplete.Type:
		f.conclude(payloadOf(wire.MessageComplete, raw))
	}
}

func callFields(call wire.CallRef, args json.RawMessage) fields {
	return fields{"tool": call.Name, "tool_call_id": call.ToolID, "parent_tool_id": call.ParentID, "args": args}
}

func approvalFields(card wire.Prompt) fields {
	encoded, _ := json.Marshal(card)
	raw, _ := wire.Object(encoded)
	event := fields{"approval_id": card.PromptID, "pattern_key": card.Description, "pattern_keys": []string{card.Description}}
	for key, value := range raw {
		event[key] = value
	}
	return event
}

func (f *follower) conclude(end wire.TurnEnd) {
	input, output := end.Usage.Input-f.before.Input, end.Usage.Output-f.before.Output
	result := fields{"usage": fields{"input_tokens": input, "output_tokens": output, "total_tokens": input + output}, "runtime": fields{"model": cmp.Or(f.model, end.Usage.Model)}}
	status := failed
	switch {
	case end.Status == wire.TurnComplete:
		status, result["output"], result["warning"] = completed, end.Text, end.Warning
	case end.Status == wire.TurnError:
		result["error"] = end.FailureReason
	case f.server.sessions.Draining() && !isClosed(f.stopped):
		result["error"] = errHostStopped.Error()
	default:
		status, result["error"] = cancelled, errStopped.Error()
	}
	f.end(status, result)
}
