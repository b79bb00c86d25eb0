package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/jsonlimit"
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/relay"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	maxRelayedText   = 16 << 20 // in one reply
	maxRelayedResult = 256 << 10
	maxRelayedCalls  = 1024 // that are running at once
)

// runCopier turns a remote run's events into the session's own events and transcript.
type runCopier struct {
	*Session
	cards    *mirror
	text     strings.Builder // since the last call
	streamed bool
	running  []wire.CallStart
}

func (r *runCopier) take(e relay.Event) error {
	switch e.Type {
	case relay.Delta:
		if r.text.Len()+len(e.Delta) > maxRelayedText {
			return fmt.Errorf("the remote gateway's reply is over the limit of %d MiB", maxRelayedText>>20)
		}
		r.stream(e.Delta)
	case relay.Reasoning:
		r.Emit(wire.ReasoningDelta.Type, wire.Text{Text: e.Text})
	case relay.ToolStarted:
		if len(r.running) == maxRelayedCalls {
			return fmt.Errorf("the remote gateway runs more than %d calls at once", maxRelayedCalls)
		}
		err := r.storeText()
		r.running = append(r.running, r.callOf(e))
		r.Emit(wire.ToolStart.Type, r.running[len(r.running)-1])
		return err
	case relay.ToolCompleted:
		call := r.callOf(e)
		if i := slices.IndexFunc(r.running, func(c wire.CallStart) bool { return c.ToolID == e.CallID || e.CallID == "" && c.Name == call.Name }); i >= 0 {
			call = r.running[i]
			r.running = slices.Delete(r.running, i, i+1)
		}
		if len(r.running) == 0 {
			r.cards.dropExpired()
		}
		return cmp.Or(r.storeText(), r.storeCall(call, e))
	case relay.ApprovalRequest:
		return cmp.Or(r.storeText(), r.cards.open(e))
	case relay.ApprovalResponded:
		r.cards.settle(e)
	}
	return nil
}

func (r *runCopier) stream(text string) {
	if text != "" {
		r.text.WriteString(text)
		r.streamed = true
		conversation{r.Session}.Stream(text)
	}
}

func (r *runCopier) storeText() error {
	if r.text.Len() == 0 {
		return nil
	}
	defer r.text.Reset()
	return conversation{r.Session}.AddReply(model.Reply{Message: transcript.Message{Content: r.text.String()}}, r.current().State.Budget)
}

func (r *runCopier) callOf(e relay.Event) wire.CallStart {
	show := r.manager.Secrets.Show
	id, name := cmp.Or(e.CallID, "relay_"+newID()[:12]), show(transcript.Clip(cmp.Or(e.Tool, "unknown"), 200))
	args := map[string]any{}
	if len(e.Args) <= maxRelayedResult {
		_ = json.Unmarshal(e.Args, &args) // they may be absent, or no object
	}
	if len(args) == 0 && e.Preview != "" { // Hermes may send nothing else
		args = map[string]any{"preview": transcript.Clip(e.Preview, maxRelayedResult)}
	}
	return wire.CallStart{
		CallRef: wire.CallRef{ToolID: id, ToolCallID: id, Name: name, ToolName: name, ParentID: e.ParentID},
		Context: show(transcript.Clip(e.Preview, 400)), Args: json.RawMessage(tool.Encode(tool.MapStrings(args, show))),
	}
}

// storeCall commits a call together with its result, since the remote's calls may overlap.
func (r *runCopier) storeCall(call wire.CallStart, e relay.Event) error {
	secrets := r.manager.Secrets
	end := wire.CallEnd{
		CallRef: call.CallRef, Args: call.Args, IsError: string(e.Error) == "true", Duration: e.Duration,
		ResultText: secrets.Hide(transcript.Clip(cmp.Or(e.ResultText, "(the remote gateway sent no result)"), maxRelayedResult)),
		InlineDiff: secrets.Hide(transcript.Clip(e.InlineDiff, maxRelayedResult)),
	}
	if end.Result = json.RawMessage(end.ResultText); !strings.HasPrefix(end.ResultText, "{") || jsonlimit.Check(end.Result) != nil || !json.Valid(end.Result) {
		end.Result = json.RawMessage(tool.Encode(end.ResultText))
	}
	r.writeMu.Lock()
	defer r.writeMu.Unlock()
	c := r.change()
	if call.ParentID == "" {
		c.add(transcript.Message{Role: transcript.Assistant, Calls: []transcript.Call{{ID: call.ToolID, Name: call.Name, Arguments: string(call.Args)}}})
		c.add(transcript.Message{Role: transcript.Tool, CallID: call.ToolID, ToolName: call.Name, Content: end.ResultText, Failed: end.IsError})
	}
	c.then(func() { r.emit(wire.ToolComplete.Type, end) })
	return r.commitFact(c)
}

// end closes the calls that the remote has not, and returns the last reply.
func (r *runCopier) end(final relay.Event) (reply string, err error) {
	unknown := relay.Event{Error: json.RawMessage("true"), ResultText: "The remote gateway never said how this call ended. It may have had effects."}
	for _, call := range r.running {
		err = cmp.Or(r.storeCall(call, unknown), err)
	}
	if !r.streamed {
		r.stream(final.Output)
	}
	return r.text.String(), err
}
