// Package chat is the line-based client: a conversation on a terminal, and
// single turns for scripts. It reaches the host only through sdk/client.
package chat

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Options say which session to use.
type Options struct {
	Create   wire.CreateParams
	Continue bool // the folder's latest session, if it has one
}

// Outcome is how a turn went. It is what `run --json` prints.
type Outcome struct {
	SessionID string      `json:"session_id"`
	Status    string      `json:"status"`
	Text      string      `json:"text"`
	Error     string      `json:"error,omitempty"`
	Calls     []Call      `json:"calls"`
	Usage     *wire.Usage `json:"usage,omitempty"`
}

// Call is one tool call of a turn.
type Call struct {
	Name    string          `json:"name"`
	Args    json.RawMessage `json:"args"`
	Result  json.RawMessage `json:"result"`
	IsError bool            `json:"is_error"`
}

// TurnBlocked is the status of a turn that ended, but with a call that was not let through.
const TurnBlocked = "blocked"

// ErrSignal means that a signal ended the client.
var ErrSignal = errors.New("interrupted")

const (
	callTimeout = time.Minute
	// stopTimeout bounds the wait for an interrupted turn before exiting.
	stopTimeout = 10 * time.Second
)

// session follows one of the host's sessions. One goroutine owns it.
type session struct {
	client  *client.Client
	options Options
	ref     wire.SessionRef
	info    wire.Info
	view    *view
	asker   *asker // nil when nobody can be asked
	// watching shows the turns that other clients start, too.
	watching bool

	events  chan client.Event // closed after lost is set
	lost    error
	signals chan os.Signal
	close   func()

	running *int64  // the generation of the turn on view
	input   *input  // what we submitted, until its turn is over
	last    Outcome // of the latest input
}

type input struct {
	admission string
	// submit is idempotent, so that repeating it tells what became of the input.
	submit   func() (wire.Receipt, error)
	stopping bool // to be interrupted as soon as it starts
}

func call[P, R any](s *session, method wire.Method[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	result, err := client.Call(ctx, s.client, method, params)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w: no answer to %s within %s", client.ErrClosed, method.Name, callTimeout)
	}
	return result, err
}

func open(c *client.Client, options Options, view *view) (*session, wire.Snapshot, error) {
	s := &session{client: c, options: options, view: view, events: make(chan client.Event), signals: make(chan os.Signal, 2)}
	snapshot, err := s.subscribe()
	if err != nil {
		return nil, snapshot, err
	}
	s.ref, s.info = wire.SessionRef{SessionID: snapshot.SessionID}, snapshot.Info

	ctx, cancel := context.WithCancel(context.Background())
	go s.forwardEvents(ctx)
	s.close = func() {
		cancel()
		signal.Stop(s.signals)
		s.asker.close()
		view.endLines()
	}
	return s, snapshot, nil
}

func (s *session) catchSignals() {
	signal.Notify(s.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

func (s *session) subscribe() (wire.Snapshot, error) {
	create := s.options.Create
	if s.options.Continue {
		snapshot, err := s.resume(wire.ResumeParams{Latest: create.Source, Workspace: create.Cwd})
		if err == nil && create.ApprovalMode != "" {
			snapshot.Info.ApprovalMode = create.ApprovalMode
			_, err = call(s, wire.ConfigSet, wire.ConfigSetParams{
				SessionRef: wire.SessionRef{SessionID: snapshot.SessionID}, Key: "approval_mode", Value: jsonString(create.ApprovalMode),
			})
		}
		if !errors.Is(err, wire.NotFound) {
			return snapshot, err
		}
		s.view.note(console.Dim, "This folder has no session to continue, so this is a new one.")
	}
	return call(s, wire.SessionCreate, create)
}

func (s *session) resume(params wire.ResumeParams) (wire.Snapshot, error) {
	params.APIKey, params.ClientEnv = s.options.Create.APIKey, s.options.Create.ClientEnv
	return call(s, wire.SessionResume, params)
}

func (s *session) forwardEvents(ctx context.Context) {
	defer close(s.events)
	for {
		var event client.Event
		if event, s.lost = s.client.Next(ctx); s.lost != nil {
			return
		}
		select {
		case s.events <- event:
		case <-ctx.Done():
			return
		}
	}
}

// submit sends a prompt, or a command if the text begins with "!".
func (s *session) submit(text string) error {
	id, unattended := rand.Text(), s.asker == nil
	in := &input{submit: func() (wire.Receipt, error) {
		if command, ok := cutCommand(text); ok {
			args := map[string]json.RawMessage{"command": jsonString(command)}
			return call(s, wire.CallTool, wire.CallParams{SessionRef: s.ref, Name: "terminal", Args: args, InputID: id, Unattended: unattended})
		}
		return call(s, wire.PromptSubmit, wire.SubmitParams{SessionRef: s.ref, Text: text, InputID: id, Unattended: unattended})
	}}
	receipt, err := in.submit()
	if err != nil {
		return err
	}
	in.admission = receipt.AdmissionID
	s.input, s.last = in, Outcome{SessionID: s.ref.SessionID, Calls: []Call{}}
	_, s.view.direct = cutCommand(text)
	return nil
}

func cutCommand(text string) (string, bool) {
	return strings.CutPrefix(strings.TrimSpace(text), "!")
}

func (s *session) busy() bool { return s.input != nil || s.running != nil }

func (s *session) isOurs(admission string) bool {
	return s.input != nil && s.input.admission == admission
}

func (s *session) interrupt() error {
	if s.running == nil {
		if s.input != nil {
			s.input.stopping = true
		}
		return nil
	}
	_, err := call(s, wire.SessionInterrupt, wire.InterruptParams{SessionRef: s.ref, ExecutionGeneration: s.running})
	if errors.Is(err, wire.StaleGeneration) {
		return nil // It has just ended by itself.
	}
	return err
}

// stop interrupts the turn on the way out, and waits until it is over or the user insists.
func (s *session) stop() error {
	s.asker.close()
	timeout := time.After(stopTimeout)
	for err := s.interrupt(); err == nil && s.busy(); {
		select {
		case event, ok := <-s.events:
			err = s.handle(event, ok)
			continue
		case <-s.signals:
		case <-timeout:
		}
		return fmt.Errorf("%w, but the turn has not stopped yet; `sidecar --continue` shows it", ErrSignal)
	}
	return ErrSignal
}

func jsonString(text string) json.RawMessage {
	encoded, _ := json.Marshal(text) // A string always encodes.
	return encoded
}
