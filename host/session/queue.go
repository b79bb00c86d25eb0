package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	maxQueued     = 32
	maxInputBytes = 4 << 20
)

// The outcomes of an input.
const (
	completed   = "completed"
	interrupted = "interrupted"
	failed      = "failed"
	cancelled   = "cancelled"
)

// Submit queues a prompt.
func (s *Session) Submit(p wire.SubmitParams) (wire.Receipt, error) {
	switch {
	case strings.TrimSpace(p.Text) == "" && len(p.Attachments) == 0:
		return wire.Receipt{}, wire.Invalid("text", "must not be blank")
	case len(p.Text) > maxInputBytes:
		return wire.Receipt{}, wire.Invalid("text", "larger than %d MiB; put it in a file and name that", maxInputBytes>>20)
	case len(p.Context) > maxInputBytes:
		return wire.Receipt{}, wire.Invalid("context", "larger than %d MiB; offer a tool that reads it", maxInputBytes>>20)
	case p.InputID != "" && p.SubmissionID != "" && p.InputID != p.SubmissionID:
		return wire.Receipt{}, wire.Invalid("submission_id", "differs from input_id; give only one")
	}
	body := store.InputBody{Text: p.Text, Context: p.Context, Unattended: p.Unattended}
	if err := attach(&body, p.Attachments, s.current().State.Dir); err != nil {
		return wire.Receipt{}, wire.Invalid("attachments", "%v", err)
	}
	if len(body.Images) < len(p.Attachments) && s.current().State.Relay {
		return wire.Receipt{}, wire.Refuse(wire.NeedsLocalSession, "%v", needsRemoteFiles("only pictures can be attached"))
	}
	s.moveOnFromSpeech()
	return s.admit(cmp.Or(p.InputID, p.SubmissionID), body)
}

// CallTool queues a call that the user makes.
func (s *Session) CallTool(p wire.CallParams) (wire.Receipt, error) {
	if s.current().State.Relay {
		return wire.Receipt{}, wire.Refuse(wire.NeedsLocalSession, "%v", needsRemoteFiles("tools cannot be called"))
	}
	if p.Args == nil {
		p.Args = map[string]json.RawMessage{}
	}
	args, err := json.Marshal(p.Args)
	if err != nil {
		return wire.Receipt{}, err
	}
	text := p.Name + " " + readable(args)
	var command string
	if p.Name == "terminal" && json.Unmarshal(p.Args["command"], &command) == nil {
		text = "!" + command
	}
	if p.Name == "" {
		return wire.Receipt{}, wire.Invalid("name", "must be one of the session's tools: %s", strings.Join(s.Tools().Names(), ", "))
	}
	return s.admit(p.InputID, store.InputBody{Text: text, Tool: p.Name, Args: args, Unattended: p.Unattended})
}

// readable undoes the escapes that encoding/json puts on <, > and &.
func readable(args json.RawMessage) string {
	var fields any
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	_ = decoder.Decode(&fields) // CallTool encoded them
	return tool.Encode(fields)
}

// admit makes an input durable. If nothing is ahead of it, the same commit starts its turn.
func (s *Session) admit(inputID string, body store.InputBody) (wire.Receipt, error) {
	if utf8.RuneCountInString(inputID) > maxIDBytes {
		return wire.Receipt{}, wire.Invalid("input_id", "longer than %d characters; shorten it", maxIDBytes)
	}
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if s.row.OwnerID != "" && (s.task == nil || s.row.Generation > 0) {
		return wire.Receipt{}, wire.Refuse(wire.PermissionDenied, "this is a subagent's transcript; submit to its session, %s", s.row.OwnerID)
	}
	receipt, err := s.enqueue(inputID, body)
	if err == nil || inputID == "" {
		return receipt, err
	}
	// A repeat always fails, if only on its id; the first one's receipt is its answer.
	earlier, lookupErr := s.manager.store.InputByClientID(s.ID, inputID)
	switch {
	case errors.Is(lookupErr, store.ErrNotFound):
		return receipt, err
	case lookupErr == nil && !reflect.DeepEqual(earlier.Body, body):
		return wire.Receipt{}, wire.Refuse(wire.AdmissionConflict, "this input_id was used for something else; use a new one")
	}
	return s.receipt(earlier), lookupErr
}

// enqueue needs writeMu.
func (s *Session) enqueue(inputID string, body store.InputBody) (wire.Receipt, error) {
	if waiting := slices.IndexFunc(s.queue, isQueued); waiting >= 0 && len(s.queue)-waiting >= maxQueued {
		return wire.Receipt{}, wire.Refuse(wire.QueueFull, "%d inputs are waiting; let some run, or cancel them", maxQueued)
	}
	if s.manager.Draining() {
		return wire.Receipt{}, ErrDraining
	}

	in := &store.Input{ID: newID(), SessionID: s.ID, Status: store.Queued, Body: body}
	in.InputID = cmp.Or(inputID, in.ID)
	c := s.change()
	c.write(func(tx *store.Tx) error { return tx.AddInput(in) })
	c.then(func() {
		s.queue = append(s.queue, *in)
		s.mirror.Load().inputQueued()
		s.announceState()
	})
	var err error
	if len(s.queue) == 0 && (body.Tool != "" || !s.needsKey()) {
		err = s.commitAndStart(c, in)
	} else if err = s.commit(c); err == nil {
		s.advance()
	}
	return s.receipt(*in), err
}

func isQueued(in store.Input) bool { return in.Status == store.Queued }

func isOver(in store.Input) bool { return in.Status == store.Terminal }

// Receipt says what has become of an input.
func (s *Session) Receipt(p wire.ReceiptParams) (wire.Receipt, error) {
	in, err := s.input(p.AdmissionID)
	receipt := s.receipt(in)
	if p.IncludeResult && in.Status == store.Terminal {
		s.mu.Lock()
		defer s.mu.Unlock()
		receipt.Result, receipt.Usage = &in.Result, s.usage()
	}
	return receipt, err
}

func (s *Session) input(id string) (store.Input, error) {
	in, err := s.manager.store.Input(s.ID, id)
	if errors.Is(err, store.ErrNotFound) {
		return in, wire.Refuse(wire.NotFound, "this session has no input %q", id)
	}
	return in, err
}

// Cancel takes a queued input back.
func (s *Session) Cancel(p wire.InputRef) (wire.Receipt, error) {
	return s.withdraw(p.AdmissionID, cancelled, func(in store.Input) error {
		switch in.Status {
		case store.Started:
			return wire.Refuse(wire.StaleGeneration, "this input has started; use session.interrupt")
		case store.Unknown:
			return wire.Refuse(wire.UnknownExecution, "this input was lost in a crash; use prompt.resolve_unknown")
		}
		return nil
	})
}

// ResolveUnknown lets the queue go on past a turn that a crash took.
func (s *Session) ResolveUnknown(p wire.ResolveParams) (wire.Receipt, error) {
	return s.withdraw(p.AdmissionID, interrupted, func(in store.Input) error {
		if in.Status != store.Unknown || in.Generation != p.ExecutionGeneration {
			return wire.Refuse(wire.StaleGeneration, "this is not the lost turn; the session's pending list names it")
		}
		return nil
	})
}

// withdraw ends an input that is not running. One that is over stays as it is.
func (s *Session) withdraw(id, outcome string, check func(store.Input) error) (wire.Receipt, error) {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	in, err := s.input(id)
	if err != nil || in.Status == store.Terminal {
		return s.receipt(in), err
	}
	if err := check(in); err != nil {
		return wire.Receipt{}, err
	}
	in.Status, in.Outcome = store.Terminal, outcome
	c := s.change()
	c.row.Revision++
	c.write(func(tx *store.Tx) error { return tx.SaveInput(in) })
	c.then(func() {
		s.dequeue(id)
		if outcome == cancelled {
			// Without a generation, so that no client takes it for the end of the running turn.
			s.publish(wire.Notification[any]{Type: wire.MessageComplete.Type, AdmissionID: id,
				Payload: wire.TurnEnd{AdmissionID: id, Status: wire.TurnInterrupted, Outcome: cancelled}})
		}
		s.announceState()
	})
	if err := s.commit(c); err != nil {
		return wire.Receipt{}, err
	}
	s.advance()
	return s.receipt(in), nil
}

// dequeue needs both locks.
func (s *Session) dequeue(id string) {
	s.queue = slices.DeleteFunc(s.queue, func(in store.Input) bool { return in.ID == id })
}
