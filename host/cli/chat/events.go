package chat

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// handle takes what was received from s.events.
func (s *session) handle(event client.Event, connected bool) error {
	if !connected {
		return s.lost
	}
	if event.Type == wire.SessionReplayGap.Type {
		return s.catchUp()
	}
	if state, ok := client.Payload(wire.SessionInfo, event); ok {
		s.info = state.Info
	}
	ours := s.isOurs(event.AdmissionID)
	if !ours && !s.watching && event.AdmissionID != "" {
		return nil
	}
	if start, ok := client.Payload(wire.MessageStart, event); ok {
		s.running = &event.ExecutionGeneration
		if !ours {
			s.view.showInput(start.Input.Text)
		}
	} else if end, ok := client.Payload(wire.MessageComplete, event); ok {
		s.endTurn(end, event.ExecutionGeneration != 0)
	} else if prompt, ok := client.Payload(wire.ApprovalRequest, event); ok {
		s.asker.add(prompt)
	} else if settled, ok := client.Payload(wire.ApprovalSettled, event); ok {
		s.asker.settle(settled)
	} else if prompt, ok := client.Payload(wire.ClarifyRequest, event); ok {
		s.asker.add(prompt)
	} else if settled, ok := client.Payload(wire.ClarifySettled, event); ok {
		s.asker.settle(settled)
	} else {
		if end, ok := client.Payload(wire.ToolComplete, event); ok && ours {
			s.last.Calls = append(s.last.Calls, Call{end.Name, end.Args, end.Result, end.IsError})
		}
		s.view.show(event)
	}
	return nil
}

// endTurn also hears of inputs that were cancelled in the queue, and so were never on view.
func (s *session) endTurn(end wire.TurnEnd, onView bool) {
	if s.isOurs(end.AdmissionID) {
		s.input = nil
		s.last.conclude(end, s.view.direct)
	}
	if onView {
		s.running = nil
		s.view.showEnd(end)
	}
}

// conclude fills in the status. The outcome of a !command is the command's.
func (o *Outcome) conclude(end wire.TurnEnd, direct bool) {
	o.Status, o.Text, o.Usage = end.Status, end.Text, end.Usage
	if end.Status == wire.TurnError {
		o.Text, o.Error = "", cmp.Or(end.FailureReason, end.Text, "the turn failed")
		return
	}
	for _, call := range o.Calls {
		result := parseResult(call.Result)
		if direct {
			o.Text = result.Output
		}
		switch {
		case end.Status != wire.TurnComplete:
		case result.Status == TurnBlocked:
			o.Status, o.Error = TurnBlocked, "a call was blocked: "+result.Reason
		case direct && result.failure() != "":
			o.Status, o.Error = wire.TurnError, "the command failed: "+result.failure()
		}
	}
}

// adopt takes over what is going on in a snapshot.
func (s *session) adopt(snapshot wire.Snapshot) {
	s.running = nil
	ours := len(snapshot.Pending) > 0 && s.isOurs(snapshot.Pending[0].AdmissionID)
	if snapshot.Running && (ours || s.watching) {
		s.running = &snapshot.ExecutionGeneration
		s.view.showDelta(snapshot.Partial)
		s.asker.replace(snapshot.Prompts)
	} else {
		s.asker.replace(nil)
	}
}

// catchUp subscribes again after the host has dropped us for being too slow.
func (s *session) catchUp() error {
	snapshot, err := s.resume(wire.ResumeParams{SessionID: s.ref.SessionID})
	if err != nil {
		return err
	}
	s.view.note(console.Dim, "Some output was skipped, because this client fell behind.")
	s.view.forget()
	s.adopt(snapshot)
	if s.input == nil {
		return nil
	}
	calls := lastCalls(snapshot.Messages)
	if slices.ContainsFunc(snapshot.Pending, func(p wire.Pending) bool { return s.isOurs(p.AdmissionID) }) {
		if s.running != nil {
			s.last.Calls = calls
		}
		return nil
	}
	receipt, err := call(s, wire.PromptReceipt, wire.ReceiptParams{InputRef: *s.input, IncludeResult: true})
	if err != nil || receipt.Outcome == nil || receipt.Result == nil {
		return err
	}
	end := wire.TurnEnd{AdmissionID: receipt.AdmissionID, Status: wire.TurnInterrupted, Text: *receipt.Result, Usage: receipt.Usage}
	switch *receipt.Outcome {
	case "completed":
		end.Status = wire.TurnComplete
	case "failed":
		end.Status = wire.TurnError
	}
	s.last.Calls = calls
	s.endTurn(end, s.running == nil)
	return nil
}

// lastCalls finds the calls of the latest turn.
func lastCalls(messages []wire.Message) []Call {
	args, calls := map[string]string{}, []Call{}
	for _, message := range messages {
		for _, call := range message.ToolCalls {
			args[call.ID] = call.Function.Arguments
		}
		switch message.Role {
		case "user":
			calls = calls[:0]
		case "tool":
			result := asJSON(message.Content)
			calls = append(calls, Call{message.ToolName, asJSON(args[message.ToolCallID]), result, parseResult(result).failure() != ""})
		}
	}
	return calls
}

func asJSON(text string) json.RawMessage {
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return jsonString(text)
}
