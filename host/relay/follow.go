package relay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/sidecar/sidecar/host/model/api"
)

const (
	// reopenWindow is how long a stream that has ended may take to be reopened.
	reopenWindow = 3 * time.Second
	reopenPause  = 100 * time.Millisecond
	// maxSilence is more than two of Hermes' keepalives.
	maxSilence = 75 * time.Second
)

// The types of an Event.
const (
	Delta             = "message.delta"
	Reasoning         = "reasoning.available"
	ToolStarted       = "tool.started"
	ToolCompleted     = "tool.completed"
	ApprovalRequest   = "approval.request"
	ApprovalResponded = "approval.responded"
	Completed         = "run.completed"
	Failed            = "run.failed"
	Cancelled         = "run.cancelled"
)

// Event is any event of a run. A field of the wrong type is left empty.
type Event struct {
	Type string `json:"event"`
	Seq  int    `json:"seq"`
	// Raw is valid while the event is being handled.
	Raw json.RawMessage `json:"-"`

	Delta, Text, Output string
	Usage               struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
	// Error is a text for a run, and true for a tool.
	Error json.RawMessage

	Tool, Preview string
	CallID        string `json:"tool_call_id"`
	ParentID      string `json:"parent_tool_id"`
	Args          json.RawMessage
	ResultText    string `json:"result_text"`
	InlineDiff    string `json:"inline_diff"`
	Duration      float64

	ApprovalID          string `json:"approval_id"`
	RequestID           string `json:"request_id"`
	ID, Choice, Outcome string
}

// Request is the id of the request that the event is about, under any of its names. Older Hermes gives none.
func (e Event) Request() string { return cmp.Or(e.ApprovalID, e.RequestID, e.ID) }

// Failure is why a run failed.
func (e Event) Failure() string {
	var text errorText
	_ = json.Unmarshal(e.Error, &text) // it may be absent
	return string(text)
}

func (e Event) isFinal() bool { return e.Type == Completed || e.Type == Failed || e.Type == Cancelled }

// follower hands on each event once, whether a reopened stream replays the run or goes on.
type follower struct {
	Run
	handle func(Event) error
	final  *Event

	count, lastSeq int
	first          [sha256.Size]byte
	// fatal is what reopening would not mend.
	fatal error
}

// Follow passes the run's events to handle, and returns the final one.
func (r Run) Follow(ctx context.Context, handle func(Event) error) (Event, error) {
	f := &follower{Run: r, handle: handle}
	for deadline := time.Now().Add(requestTimeout); ; {
		before := f.count
		openFor, err := f.read(ctx, deadline)
		switch {
		case f.final != nil:
			return *f.final, nil
		case f.fatal != nil:
			return Event{}, f.fatal
		case hasStatus(err, http.StatusNotFound):
			return r.outcome(ctx)
		case f.count > before || openFor > reopenWindow:
			deadline = time.Now().Add(reopenWindow)
		case time.Until(deadline) < 2*reopenPause:
			return Event{}, fmt.Errorf("%w: its stream ended and could not be reopened (%w)", ErrGone, err)
		}
		select {
		case <-ctx.Done():
			return Event{}, context.Cause(ctx)
		case <-time.After(reopenPause):
		}
	}
}

// read returns why the stream has ended, unless it came to the final event.
func (f *follower) read(ctx context.Context, openBy time.Time) (openFor time.Duration, err error) {
	// The request has a life of its own, so that its connection can be used again once it is drained.
	life, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, abort)()
	watchdog := time.AfterFunc(time.Until(openBy), abort)
	body, err := f.open(life, f.path("/events"), nil)
	if err != nil {
		abort()
		return 0, err
	}
	defer func() {
		if f.final == nil {
			abort()
		}
		watchdog.Reset(time.Second)
		go func() {
			_, _ = io.CopyN(io.Discard, body, 64<<10)
			_ = body.Close()
			abort()
		}()
	}()
	opened, position, replays := time.Now(), 0, false
	err = api.Events(watched{body, watchdog}, func(data []byte) (bool, error) {
		if position++; position == 1 {
			sum := sha256.Sum256(data)
			if replays = sum == f.first; f.count == 0 {
				f.first = sum
			}
		}
		f.take(data, replays && position <= f.count)
		return f.final != nil || f.fatal != nil, nil
	})
	if unreadable, ok := errors.AsType[*api.Error](err); ok && !unreadable.Temporary {
		f.fatal = f.garbage()
	} else if ok || err == nil {
		err = io.ErrUnexpectedEOF
	}
	return time.Since(opened), err
}

func (f *follower) take(data []byte, isReplayed bool) {
	event := Event{Raw: data}
	if _, malformed := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &event)); malformed {
		f.fatal = f.garbage() // it could have been a request, which nobody would answer
		return
	}
	if event.Seq > 0 && event.Seq <= f.lastSeq || event.Seq == 0 && isReplayed {
		return
	}
	if f.count, f.lastSeq = f.count+1, event.Seq; event.isFinal() {
		f.final = &event
	} else {
		f.fatal = f.handle(event)
	}
}

// outcome asks about a run without a stream, since Hermes drops the stream of one that is over, or whose reader has gone.
func (r Run) outcome(ctx context.Context) (Event, error) {
	var reply struct {
		Event
		Status string
	}
	err := r.do(ctx, reopenWindow, r.path(""), nil, &reply)
	if reply.Type = "run." + reply.Status; err != nil {
		return Event{}, fmt.Errorf("%w: %s no longer knows it, as after a restart", ErrGone, r.Name())
	} else if !reply.isFinal() {
		return Event{}, fmt.Errorf("%w: its stream was cut, and %s does not reopen it", ErrGone, r.Name())
	}
	return reply.Event, nil
}

// watched ends a stream that has been silent for too long.
type watched struct {
	io.Reader
	watchdog *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(maxSilence)
	return w.Reader.Read(p)
}
