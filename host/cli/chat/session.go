// Package chat is the line-based client: a conversation on a terminal, and
// single turns for scripts. It reaches the host only through sdk/client.
package chat

import (
	"context"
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
	Create    wire.CreateParams
	Continue  bool   // the folder's latest session, if it has one
	SessionID string // or this one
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
	// commandTimeout lets a slow model write a summary.
	commandTimeout = 15 * time.Minute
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
	// cutShort is set while the latest input is a prompt that a crash took.
	cutShort bool
	// ahead holds the keys typed during a turn or a command. They reach the next prompt, never a card.
	ahead []console.Key

	events  chan client.Event // closed after lost is set
	lost    error
	signals chan os.Signal
	close   func()

	running *int64         // the generation of the turn on view
	input   *wire.InputRef // what we submitted, until its turn is over
	last    Outcome        // of the latest input
}

func call[P, R any](s *session, method wire.Method[P, R], params P) (R, error) {
	timeout := callTimeout
	if method.Name == wire.SlashExec.Name {
		timeout = commandTimeout
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	result, err := client.Call(ctx, s.client, method, params)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w: no answer to %s within %s", client.ErrClosed, method.Name, timeout)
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
	if err := s.passLostTurn(snapshot); err != nil {
		return nil, snapshot, err
	}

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
	which := wire.ResumeParams{SessionID: s.options.SessionID}
	if s.options.Continue {
		which = wire.ResumeParams{Latest: create.Source, Workspace: create.Cwd, Remote: create.Remote}
	}
	if s.options.Continue || which.SessionID != "" {
		snapshot, err := s.resume(which)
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
	create := s.options.Create
	params.APIKey, params.BaseURL, params.ClientEnv = create.APIKey, create.BaseURL, create.ClientEnv
	snapshot, err := call(s, wire.SessionResume, params)
	if err == nil && snapshot.Info.NeedsKey { // This shell has none, so the host's own is all there is.
		_, err = call(s, wire.SessionSetKey, wire.KeyParams{SessionRef: wire.SessionRef{SessionID: snapshot.SessionID}})
	}
	return snapshot, err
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

// submit takes a line as the user typed it.
func (s *session) submit(text string) error {
	if IsSlashCommand(text) {
		return s.runSlashCommand(text)
	}
	return s.submitInput(text)
}

// submitInput sends a prompt, or a command if the text begins with "!".
func (s *session) submitInput(text string) (err error) {
	var receipt wire.Receipt
	command, direct := cutCommand(text)
	if direct {
		args := map[string]json.RawMessage{"command": jsonString(command)}
		receipt, err = call(s, wire.CallTool, wire.CallParams{SessionRef: s.ref, Name: "terminal", Args: args, Unattended: s.asker == nil})
	} else {
		receipt, err = call(s, wire.PromptSubmit, wire.SubmitParams{SessionRef: s.ref, Text: text, Unattended: s.asker == nil})
	}
	if err != nil {
		return err
	}
	s.expect(receipt, direct)
	return nil
}

// expect makes an admitted input the one to follow.
func (s *session) expect(receipt wire.Receipt, direct bool) {
	s.input = &wire.InputRef{SessionRef: s.ref, AdmissionID: receipt.AdmissionID}
	s.last = Outcome{SessionID: s.ref.SessionID, Calls: []Call{}}
	s.view.direct, s.cutShort = direct, false
}

func cutCommand(text string) (string, bool) {
	return strings.CutPrefix(strings.TrimSpace(text), "!")
}

func (s *session) busy() bool { return s.input != nil || s.running != nil }

func (s *session) isOurs(admission string) bool {
	return s.input != nil && s.input.AdmissionID == admission
}

func (s *session) interrupt() error {
	generation := s.running
	if generation == nil && s.input != nil {
		// It is still queued, or its start has not reached us.
		if _, err := call(s, wire.PromptCancel, *s.input); !errors.Is(err, wire.StaleGeneration) {
			return err
		}
		receipt, err := call(s, wire.PromptReceipt, wire.ReceiptParams{InputRef: *s.input})
		if err != nil {
			return err
		}
		generation = receipt.ExecutionGeneration
	}
	if generation == nil {
		return nil
	}
	_, err := call(s, wire.SessionInterrupt, wire.InterruptParams{SessionRef: s.ref, ExecutionGeneration: generation})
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
