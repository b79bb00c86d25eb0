package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sidecar/sidecar/host/consent"
	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/host/relay"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk/wire"
)

const maxMirroredCards = 1024 // that are open at once

// mirror shows a remote run's requests as cards. The remote decides: a card
// ends as answered only once the remote has said so. Each has an id of this host's own.
type mirror struct {
	*Session
	run   relay.Run
	ctx   context.Context // ends with the turn
	end   context.CancelFunc
	leave context.CancelCauseFunc // stops following the run
	gone  atomic.Bool
	// queued is rung by each new input.
	queued chan struct{}

	answering sync.Mutex // held while an answer is on its way
	unechoed  int        // our confirmed answers that no event without an id has followed; needs answering
	cards     sync.Map   // the card's id → *mirrored
}

type mirrored struct {
	remoteID string
	// endsUnseen marks Hermes' requests, which expire without an event.
	endsUnseen bool
	withdraw   context.CancelFunc
	answered   atomic.Bool
}

func (s *Session) newMirror(ctx context.Context, run relay.Run, leave context.CancelCauseFunc) *mirror {
	m := &mirror{Session: s, run: run, leave: leave, queued: make(chan struct{}, 1)}
	m.ctx, m.end = context.WithCancel(ctx)
	s.mirror.Store(m)
	return m
}

func (m *mirror) close() {
	m.answering.Lock() // the run may end before the answer that ended it has returned
	defer m.answering.Unlock()
	m.gone.Store(true)
	m.end()
	m.desk.WithdrawStopped()
}

// outliveRun keeps the cards of a lost run until the user stops the turn or sends the next prompt.
func (m *mirror) outliveRun(why error) {
	m.gone.Store(true)
	m.mu.Lock()
	stays := len(m.prompts) > 0 && len(m.queue) < 2
	if stays {
		m.emit(wire.StatusUpdate.Type, wire.Status{Kind: "warn", Text: m.manager.Secrets.Show(why.Error()) + ". Stop the turn, or send the next prompt."})
	}
	select {
	case <-m.queued: // for an input that is in the queue, or was taken back
	default:
	}
	m.mu.Unlock()
	if stays {
		select {
		case <-m.ctx.Done():
		case <-m.queued:
		}
	}
}

// inputQueued may be called on nil.
func (m *mirror) inputQueued() {
	if m != nil && len(m.queued) == 0 { // the session's mu keeps two callers apart
		m.queued <- struct{}{}
	}
}

func (m *mirror) open(e relay.Event) error {
	if len(m.OpenRequests()) >= maxMirroredCards {
		return fmt.Errorf("the remote gateway has more than %d requests open", maxMirroredCards)
	}
	ctx, withdraw := context.WithCancel(m.ctx)
	entry, card := &mirrored{remoteID: e.Request(), endsUnseen: e.ApprovalID == "", withdraw: withdraw}, m.cardOf(e)
	m.cards.Store(card.PromptID, entry)
	m.desk.Ask(ctx, consent.Question{Card: card})
	unasked := wire.RespondParams{PromptID: card.PromptID, Choice: wire.Once}
	if mode(m.current().State) != string(policy.ModeYolo) {
		if !m.unattended() {
			return nil
		}
		unasked.Choice, unasked.Message = wire.Deny, "Nobody can be asked in this run."
	}
	m.answering.Lock()
	defer m.answering.Unlock()
	if _, err := m.send(unasked, "relay"); err != nil && m.unattended() && m.ctx.Err() == nil {
		withdraw()
		return err // nobody is there to answer the card
	}
	return nil
}

// cardOf takes what a card can show, as text that is safe to show.
func (m *mirror) cardOf(e relay.Event) (card wire.Prompt) {
	var fields any
	_ = json.Unmarshal(e.Raw, &fields)                                                              // it has been decoded once
	_ = json.Unmarshal([]byte(tool.Encode(tool.MapStrings(fields, m.manager.Secrets.Show))), &card) // a field of the wrong type stays empty
	offered := card.Choices
	card.Kind, card.PromptID, card.Choices = wire.KindApproval, newID(), []string{wire.Once, wire.Deny}
	for _, choice := range []string{wire.Session, wire.Always} {
		if slices.Contains(offered, choice) {
			card.Choices = append(card.Choices, choice)
		}
	}
	if card.Args == nil || card.Args[0] != '{' {
		card.Args = json.RawMessage("{}")
	}
	card.Command = cmp.Or(card.Command, card.Tool+" "+string(card.Args))
	card.RunID, card.Remote = m.run.ID, m.run.Name()
	card.Description = cmp.Or(card.Description, "needs consent") + ", on " + card.Remote
	card.Cwd, card.Effects = card.Remote+":"+card.Cwd, append([]wire.Effect{}, card.Effects...)
	card.Undoable, card.Undo = false, "Cannot be undone from here: it runs on the remote gateway."
	return card
}

// settle ends the card that the remote says has ended. An event that names none means the oldest.
func (m *mirror) settle(e relay.Event) {
	id := e.Request()
	if id == "" { // it may be the echo of an answer of ours, which has settled its own card if it was confirmed
		m.answering.Lock()
		defer m.answering.Unlock()
		if m.unechoed > 0 {
			m.unechoed--
			return
		}
	}
	for _, card := range m.OpenRequests() {
		entry := m.find(card.PromptID)
		if entry == nil || id != "" && id != entry.remoteID {
			continue
		}
		if slices.Contains(card.Choices, e.Choice) {
			entry.answered.Store(true)
			_, _ = m.desk.Answer(card.PromptID, consent.Answer{Choice: e.Choice, Confirmed: true}) // the choice is one of the card's
		}
		entry.withdraw()
		m.desk.WithdrawStopped()
		return
	}
}

// dropExpired is for when no call is running. The answer to a card that stayed could go to a later request.
func (m *mirror) dropExpired() {
	for _, card := range m.OpenRequests() {
		if entry := m.find(card.PromptID); entry != nil && entry.endsUnseen {
			m.answering.Lock() // the call may have ended through an answer that is still to be confirmed
			entry.withdraw()
			m.desk.WithdrawStopped()
			m.answering.Unlock()
		}
	}
}

func (m *mirror) find(id string) *mirrored {
	value, _ := m.cards.Load(id)
	entry, _ := value.(*mirrored)
	return entry
}

var errRunGone = wire.Refuse(wire.GatewayRunUnavailable, "the remote run that asked is gone, so the answer was not given; stop the turn, or send the next prompt")

// respond relays an answer. handled is false if it is for no request of this run.
func (m *mirror) respond(p wire.RespondParams, client string) (_ wire.Resolution, handled bool, err error) {
	if open := m.OpenRequests(); p.PromptID == "" && len(open) > 1 {
		return wire.Resolution{}, true, wire.Invalid("prompt_id", "%d requests are open; say which one this answers", len(open))
	} else if p.PromptID == "" && len(open) == 1 && (p.ExecutionGeneration == nil || *p.ExecutionGeneration == open[0].ExecutionGeneration) {
		p.PromptID = open[0].PromptID
	}
	switch entry := m.find(p.PromptID); {
	case entry == nil && p.PromptID != "" && !m.gone.Load():
		return wire.Resolution{}, true, wire.Refuse(wire.GatewayRunUnavailable, "the remote run has no such request; approval.pending lists those it has")
	case entry == nil, entry.answered.Load():
		return wire.Resolution{}, false, nil
	case m.gone.Load():
		return wire.Resolution{}, true, errRunGone
	case !m.answering.TryLock():
		return wire.Resolution{}, true, wire.Refuse(wire.GatewayApprovalInProgress, "another answer for this run is on its way; wait for it")
	}
	defer m.answering.Unlock()
	resolution, err := m.send(p, client)
	return resolution, true, err
}

// send needs answering.
func (m *mirror) send(p wire.RespondParams, client string) (wire.Resolution, error) {
	open, entry := m.OpenRequests(), m.find(p.PromptID)
	i := slices.IndexFunc(open, func(card wire.Prompt) bool { return card.PromptID == p.PromptID })
	switch {
	case i < 0:
		return wire.Resolution{Status: wire.AlreadyResolved, PromptID: p.PromptID}, nil
	case !slices.Contains(open[i].Choices, p.Choice):
		return wire.Resolution{}, wire.Invalid("choice", "this request offers only %v", open[i].Choices)
	case i > 0:
		if has, _ := m.run.Capabilities(m.ctx); !has.Identity || entry.remoteID == "" { // the answer would go to the oldest
			return wire.Resolution{}, wire.Refuse(wire.GatewayApprovalRelayFailed, "the remote gateway may not tell requests apart; answer the oldest first")
		}
	}
	err := m.run.Answer(m.ctx, entry.remoteID, p.Choice, p.Message)
	if errors.Is(err, relay.ErrGone) {
		m.gone.Store(true)
		m.leave(err)
		return wire.Resolution{}, errRunGone
	} else if errors.Is(err, relay.ErrNotPending) {
		entry.withdraw()
		m.desk.WithdrawStopped()
		return wire.Resolution{}, wire.Refuse(wire.GatewayApprovalRelayFailed, "the answer was not given, since %v", err)
	} else if err != nil {
		return wire.Resolution{}, wire.Refuse(wire.GatewayApprovalRelayFailed, "the answer may not have arrived: %s", m.manager.Secrets.Show(err.Error()))
	}
	m.unechoed++
	entry.answered.Store(true)
	_, err = m.desk.Answer(p.PromptID, consent.Answer{Choice: p.Choice, Client: client, Confirmed: true})
	entry.withdraw()
	return wire.Resolution{Status: wire.Resolved, PromptID: p.PromptID}, err
}

// FollowsRun reports whether a remote gateway is working on the session's turn.
func (s *Session) FollowsRun() bool {
	m := s.mirror.Load()
	return m != nil && !m.gone.Load()
}
