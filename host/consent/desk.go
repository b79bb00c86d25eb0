// Package consent holds a session's open requests and their answers. It is the
// only source of a permit to run.
package consent

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Listener hears of each request twice: when it opens and when it ends.
// Opened and Settled must not block or call back into the desk.
type Listener interface {
	Opened(wire.Prompt)
	Settled(wire.Settled)
	// Grant stores what an answer of session or always allows.
	Grant(choice string, grants []policy.Grant) error
}

// Desk is where one session's requests wait. An answer, an interrupt and a
// timeout compete to take the same entry, so each request ends exactly once.
type Desk struct {
	listener Listener
	slot     chan struct{} // held by whoever asks alone

	mu    sync.Mutex
	open  []*Request // oldest first
	ended int        // numbers the endings
}

func NewDesk(listener Listener) *Desk { return &Desk{listener: listener, slot: make(chan struct{}, 1)} }

// Alone waits until no other caller of Alone is asking, or ctx has ended. It is
// for clients that show one card at a time, while subagents ask side by side.
func (d *Desk) Alone(ctx context.Context) (done func()) {
	select {
	case d.slot <- struct{}{}:
		return func() { <-d.slot }
	case <-ctx.Done():
		return func() {}
	}
}

// Question is what the user is asked.
type Question struct {
	Card    wire.Prompt // only a remote gateway's comes with its id and an approval's choices
	Subject Subject
	// Grants is what session and always would store; nil offers neither.
	Grants  []policy.Grant
	Timeout time.Duration // zero waits without limit
}

// Request is a question that has been published.
type Request struct {
	Question
	// Ending is valid once Wait has returned.
	Ending Ending

	ctx       context.Context
	done      chan struct{}
	stopWatch func()
	permit    *Permit
}

// Ending is how a request ended.
type Ending struct {
	Outcome string // wire.Answered, wire.Withdrawn or wire.Expired
	Answer  Answer
	// Order rises with each ending at this desk.
	Order int
}

// Answer is all that is taken from a client; what it approves is the desk's own copy.
type Answer struct {
	// Choice is empty for the answer to a clarifying question, which is all Message.
	Choice  string
	Message string
	Client  string
	// Confirmed says that the remote gateway has taken it. No other answer ends a card of its.
	Confirmed bool
}

// Approved reports whether a person said yes.
func (e Ending) Approved() bool { return e.Answer.Choice != "" && e.Answer.Choice != wire.Deny }

func (a Answer) fits(r *Request) bool {
	return (a.Choice == "") == (r.Card.Kind == wire.KindClarify) && a.Confirmed == (r.Card.RunID != "")
}

// Wait blocks until the request has ended.
func (r *Request) Wait() { <-r.done }

// Ask publishes the questions together and in order. They are withdrawn when ctx ends.
func (d *Desk) Ask(ctx context.Context, questions ...Question) []*Request {
	d.mu.Lock()
	defer d.mu.Unlock()
	stopped := ctx.Err() != nil
	requests := make([]*Request, len(questions))
	for i, question := range questions {
		r := &Request{Question: question, ctx: ctx, done: make(chan struct{})}
		requests[i] = r
		if stopped {
			r.Ending.Outcome = wire.Withdrawn
			close(r.done)
			continue
		}
		d.publish(r)
	}
	return requests
}

func (d *Desk) publish(r *Request) {
	card := &r.Card
	card.PromptID = cmp.Or(card.PromptID, rand.Text())
	card.RequestID, card.TimeoutSeconds = card.PromptID, r.Timeout.Seconds()
	if card.Kind == wire.KindApproval && card.Choices == nil {
		card.Choices = []string{wire.Once, wire.Deny}
	}
	if r.Grants != nil {
		card.Choices = append(card.Choices, wire.Session, wire.Always)
	}
	card.AllowPermanent = card.Kind == wire.KindApproval && slices.Contains(card.Choices, wire.Always)
	watched, cancel := r.ctx, func() {}
	if r.Timeout > 0 {
		watched, cancel = context.WithTimeout(r.ctx, r.Timeout)
	}
	stop := context.AfterFunc(watched, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.withdrawStopped()
		if d.take(r) {
			d.settle(r, wire.Expired)
		}
	})
	r.stopWatch = func() { stop(); cancel() }
	d.open = append(d.open, r)
	d.listener.Opened(*card)
}

// WithdrawStopped ends, before it returns, every request whose context has ended.
func (d *Desk) WithdrawStopped() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.withdrawStopped()
}

func (d *Desk) withdrawStopped() {
	for _, r := range slices.Clone(d.open) {
		if r.ctx.Err() != nil && d.take(r) {
			d.settle(r, wire.Withdrawn)
		}
	}
}

// Answer ends the request with this id, or with an empty id the only open one.
// It returns the id, and whether this answer was the one that counted.
func (d *Desk) Answer(id string, answer Answer) (wire.Resolution, error) {
	r, err := d.claim(id, answer)
	if r == nil {
		return wire.Resolution{Status: wire.AlreadyResolved, PromptID: id}, err
	}
	if r.Grants != nil && (answer.Choice == wire.Session || answer.Choice == wire.Always) {
		if err = d.listener.Grant(answer.Choice, r.Grants); err != nil {
			answer.Choice = wire.Once // the yes stands; the caller hears that it was not kept
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	r.Ending.Answer = answer
	if r.Ending.Approved() {
		r.permit = &Permit{subject: r.Subject}
	}
	d.settle(r, wire.Answered)
	return wire.Resolution{Status: wire.Resolved, PromptID: r.Card.PromptID}, err
}

func (d *Desk) claim(id string, answer Answer) (*Request, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.withdrawStopped()
	meant := slices.DeleteFunc(slices.Clone(d.open), func(r *Request) bool { return !answer.fits(r) || id != "" && r.Card.PromptID != id })
	switch {
	case len(meant) == 0:
		return nil, nil
	case len(meant) > 1:
		return nil, wire.Invalid("prompt_id", "%d requests are open; say which one this answers", len(meant))
	case answer.Choice != "" && !slices.Contains(meant[0].Card.Choices, answer.Choice):
		return nil, wire.Invalid("choice", "this request offers only %v", meant[0].Card.Choices)
	}
	d.take(meant[0])
	return meant[0], nil
}

func (d *Desk) take(r *Request) bool {
	i := slices.Index(d.open, r)
	if i < 0 {
		return false
	}
	d.open = slices.Delete(d.open, i, i+1)
	r.stopWatch()
	return true
}

func (d *Desk) settle(r *Request, outcome string) {
	d.ended++
	r.Ending.Outcome, r.Ending.Order = outcome, d.ended
	d.listener.Settled(wire.Settled{PromptID: r.Card.PromptID, Outcome: outcome, Choice: r.Ending.Answer.Choice})
	close(r.done)
}
