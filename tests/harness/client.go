package harness

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"testing"

	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Client is one connection, made with the public Go client.
type Client struct {
	*client.Client
	T testing.TB
	// Seen holds every event that has been read, in order.
	Seen []client.Event
}

// Connect opens a connection, which closes when the test ends.
func (h *Host) Connect() *Client {
	h.T.Helper()
	ctx, cancel := patient()
	defer cancel()
	c, err := client.Dial(ctx, h.URL, h.Token)
	Must(h.T, err)
	h.T.Cleanup(c.Close)
	return &Client{Client: c, T: h.T}
}

// Do calls a method that must succeed.
func Do[P, R any](c *Client, method wire.Method[P, R], params P) R {
	c.T.Helper()
	ctx, cancel := patient()
	defer cancel()
	result, err := client.Call(ctx, c.Client, method, params)
	if err != nil {
		c.T.Fatalf("%s: %v", method.Name, err)
	}
	return result
}

// Raw calls a method with any params.
func (c *Client) Raw(method string, params any) (result Args, err error) {
	ctx, cancel := patient()
	defer cancel()
	err = c.Call(ctx, method, params, &result)
	return result, err
}

// Refused calls a method that must fail for this reason.
func (c *Client) Refused(reason wire.Reason, method string, params any) *wire.ErrorData {
	c.T.Helper()
	result, err := c.Raw(method, params)
	refused, ok := errors.AsType[*wire.Error](err)
	if !ok || !errors.Is(err, reason) {
		c.T.Fatalf("%s %v: got %v, %#v; want %s", method, params, result, err, reason)
	}
	return refused.Data
}

// Event reads the next event.
func (c *Client) Event() client.Event {
	c.T.Helper()
	ctx, cancel := patient()
	defer cancel()
	event, err := c.Next(ctx)
	if err != nil {
		c.T.Fatalf("waiting for an event: %v; so far: %v", err, c.Types())
	}
	c.Seen = append(c.Seen, event)
	return event
}

// Await skips to the next event of a type. Passing an unexpected request or
// the end of the turn on the way fails the test at once.
func Await[P any](c *Client, wanted wire.Event[P]) P {
	c.T.Helper()
	for {
		event := c.Event()
		if payload, ok := client.Payload(wanted, event); ok {
			return payload
		}
		if event.Type == wire.ApprovalRequest.Type || event.Type == wire.MessageComplete.Type {
			c.T.Fatalf("waiting for %s, got %s: %s\nresults so far: %+v", wanted.Type, event.Type, event.Payload, All(c, wire.ToolComplete))
		}
	}
}

// All returns the payloads of the events of a type that have been read.
func All[P any](c *Client, wanted wire.Event[P]) (payloads []P) {
	for _, event := range c.Seen {
		if payload, ok := client.Payload(wanted, event); ok {
			payloads = append(payloads, payload)
		}
	}
	return payloads
}

// Types lists the types of the events that have been read.
func (c *Client) Types() (types []string) {
	for _, event := range c.Seen {
		types = append(types, event.Type)
	}
	return types
}

// Session is a session as one client sees it.
type Session struct {
	*Client
	wire.SessionRef
	Snapshot wire.Snapshot
}

// Session connects and creates a session with default options.
func (h *Host) Session() *Session {
	h.T.Helper()
	return h.Create(wire.CreateParams{})
}

// Create connects and creates a session.
func (h *Host) Create(params wire.CreateParams) *Session {
	h.T.Helper()
	c := h.Connect()
	return c.view(Do(c, wire.SessionCreate, params))
}

// Resume attaches to a session on a new connection.
func (h *Host) Resume(id string) *Session {
	h.T.Helper()
	c := h.Connect()
	return c.view(Do(c, wire.SessionResume, wire.ResumeParams{SessionID: id}))
}

func (c *Client) view(snapshot wire.Snapshot) *Session {
	return &Session{Client: c, SessionRef: wire.SessionRef{SessionID: snapshot.SessionID}, Snapshot: snapshot}
}

// Submit queues a prompt.
func (s *Session) Submit(text string) wire.Receipt {
	s.T.Helper()
	return Do(s.Client, wire.PromptSubmit, wire.SubmitParams{SessionRef: s.SessionRef, Text: text})
}

// Start queues a call of the user's own.
func (s *Session) Start(call Call) {
	s.T.Helper()
	params := wire.CallParams{SessionRef: s.SessionRef, Name: call.Name}
	Must(s.T, json.Unmarshal([]byte(call.Arguments), &params.Args))
	Do(s.Client, wire.CallTool, params)
}

// Run makes a call that must not ask, and waits for the end of its turn.
func (s *Session) Run(call Call) Result {
	s.T.Helper()
	s.Start(call)
	result := s.Result()
	s.End()
	return result
}

// RunAnswering makes a call that must ask, answers, and waits for the end of its turn.
func (s *Session) RunAnswering(call Call, choice string) (wire.Prompt, Result) {
	s.T.Helper()
	s.Start(call)
	card := s.Card()
	s.Answer(card, choice)
	result := s.Result()
	s.End()
	return card, result
}

// Card waits for the next request.
func (s *Session) Card() wire.Prompt {
	s.T.Helper()
	return Await(s.Client, wire.ApprovalRequest)
}

// Response is the params that answer a card.
func (s *Session) Response(card wire.Prompt, choice string) wire.RespondParams {
	return wire.RespondParams{SessionRef: s.SessionRef, PromptID: card.PromptID, ExecutionGeneration: &card.ExecutionGeneration, Choice: choice}
}

// Answer gives an answer that must count.
func (s *Session) Answer(card wire.Prompt, choice string) {
	s.T.Helper()
	Equal(s.T, "the answer's status", Do(s.Client, wire.ApprovalRespond, s.Response(card, choice)).Status, wire.Resolved)
}

// OpenRequests asks the host which requests are open.
func (s *Session) OpenRequests() []wire.Prompt {
	s.T.Helper()
	return Do(s.Client, wire.ApprovalPending, s.SessionRef).Approvals
}

func (s *Session) Interrupt() {
	s.T.Helper()
	Do(s.Client, wire.SessionInterrupt, wire.InterruptParams{SessionRef: s.SessionRef})
}

// Set changes one of the session's settings.
func (s *Session) Set(key, value string) {
	s.T.Helper()
	encoded, _ := json.Marshal(value)
	Do(s.Client, wire.ConfigSet, wire.ConfigSetParams{SessionRef: s.SessionRef, Key: key, Value: encoded})
}

// Result is a call's end, with the fields that results share.
type Result struct {
	wire.CallEnd                                       `json:"-"`
	Output, Error, Status, Reason, Approval, Note, Cwd string
	ExitCode                                           int `json:"exit_code"`
}

// Result waits for the next call's end.
func (s *Session) Result() Result {
	s.T.Helper()
	result := Result{CallEnd: Await(s.Client, wire.ToolComplete)}
	_ = json.Unmarshal(result.Result, &result) // a result may be plain text
	return result
}

// End waits for the end of the turn.
func (s *Session) End() wire.TurnEnd {
	s.T.Helper()
	return Await(s.Client, wire.MessageComplete)
}

// Turn submits a prompt whose calls must not ask, and waits for its end.
func (s *Session) Turn(text string) wire.TurnEnd {
	s.T.Helper()
	s.Submit(text)
	return s.End()
}

// Now takes a fresh snapshot.
func (s *Session) Now() wire.Snapshot {
	s.T.Helper()
	return Do(s.Client, wire.SessionResume, wire.ResumeParams{SessionID: s.SessionID})
}

// Slash runs a command that must succeed, and returns its output.
func (s *Session) Slash(command string) string {
	s.T.Helper()
	return Do(s.Client, wire.SlashExec, wire.SlashParams{SessionRef: s.SessionRef, Command: command}).Output
}

// Mutation is the params of an operation on the session as it is now.
func (s *Session) Mutation(operation string, payload Args) wire.MutateParams {
	s.T.Helper()
	now := s.Now()
	encoded, _ := json.Marshal(payload)
	return wire.MutateParams{
		SessionRef: s.SessionRef, RequestID: rand.Text(), Operation: operation, Payload: encoded,
		ExpectedRevision: now.Revision, ExpectedGeneration: &now.ExecutionGeneration,
	}
}

// Mutate applies an operation that must succeed.
func (s *Session) Mutate(operation string, payload Args) wire.Mutation {
	s.T.Helper()
	return Do(s.Client, wire.SessionMutate, s.Mutation(operation, payload))
}
