package tests

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// soakUser works in a project of their own, in one session after another, and repeats whatever got no answer.
type soakUser struct {
	*soak
	ctx           context.Context
	name, project string
	added         map[string]bool // the files that were announced as added by a call
	connection    atomic.Pointer[client.Client]
	session       atomic.Pointer[wire.SessionRef] // nil between two
}

func (s *soak) newUser(ctx context.Context, n int) *soakUser {
	u := &soakUser{soak: s, ctx: ctx, added: map[string]bool{}, name: fmt.Sprint("user", n)}
	u.project = s.Path(u.name)
	for name, content := range map[string]string{".gitignore": marksFile, marksFile: "", "src/kept": "kept\n", "src/moved": "moved\n"} {
		s.Write(filepath.Join(u.project, name), content)
	}
	return u
}

func (u *soakUser) work() {
	defer u.disconnect()
	for n := 0; !u.ending.Load(); n++ {
		u.useSession(fmt.Sprint(u.name, ".", n))
	}
}

func (u *soakUser) useSession(name string) {
	random, files := randomFor(name), u.files()
	create := wire.CreateParams{RequestID: name, Cwd: u.project, Checkpoints: true, BatchApprovals: random.IntN(2) == 0}
	ref := wire.SessionRef{SessionID: insist(u, wire.SessionCreate, create).SessionID}
	u.session.Store(&ref)
	start := insist(u, wire.RollbackCreate, wire.CheckpointParams{SessionRef: ref})

	var inputs []string
	for burst := 0; burst < 2 && !u.ending.Load(); burst++ {
		for range 1 + random.IntN(3) {
			text := fmt.Sprint(name, ".", len(inputs))
			inputs = append(inputs, text)
			submit := wire.SubmitParams{SessionRef: ref, Text: text, InputID: text}
			receipt := insist(u, wire.PromptSubmit, submit)
			u.ledger.promise(ref.SessionID, "input", text, "SELECT 1 FROM inputs WHERE id = ? AND input_id = ?", receipt.AdmissionID, text)
			if random.IntN(3) == 0 {
				Equal(u.T, "the receipt of a repeated input", insist(u, wire.PromptSubmit, submit).AdmissionID, receipt.AdmissionID)
			}
		}
		u.attend(ref)
	}
	history := insist(u, wire.SessionResume, wire.ResumeParams{SessionID: ref.SessionID}).Messages
	calls := u.checkHistory(history, inputs)

	u.persist("restoring", func(c *client.Client) error {
		restored, err := client.Call(u.ctx, c, wire.RollbackRestore, wire.RestoreParams{SessionRef: ref, Hash: start.Hash, All: true})
		if err == nil && !restored.Success {
			return fmt.Errorf("%w: %+v", wire.StorageUnavailable, restored)
		}
		return err
	})
	u.checkRestored(files)
	now := insist(u, wire.SessionResume, wire.ResumeParams{SessionID: ref.SessionID, OmitMessages: true})
	u.session.Store(nil)
	u.checkAndClose(ref.SessionID)
	insist(u, wire.SessionMutate, wire.MutateParams{
		SessionRef: ref, RequestID: name, Operation: "delete", Payload: []byte("{}"), ExpectedRevision: now.Revision, ExpectedGeneration: &now.ExecutionGeneration,
	})
	u.ledger.ended(calls...)
}

// attend answers cards and gives up lost turns until the session has nothing left to do.
func (u *soakUser) attend(ref wire.SessionRef) {
	for idle := false; !idle; {
		u.persist("attending", func(c *client.Client) error {
			ctx, cancel := context.WithTimeout(u.ctx, Patience)
			defer cancel()
			now, err := client.Call(ctx, c, wire.SessionResume, wire.ResumeParams{SessionID: ref.SessionID, OmitMessages: true})
			if idle = err == nil && len(now.Pending) == 0; idle || err != nil {
				return err
			}
			if first := now.Pending[0]; first.Status == "unknown" {
				lost := wire.ResolveParams{InputRef: wire.InputRef{SessionRef: ref, AdmissionID: first.AdmissionID}, ExecutionGeneration: *first.ExecutionGeneration}
				_, err := client.Call(ctx, c, wire.PromptResolveUnknown, lost)
				return err
			}
			if len(now.Prompts) > 0 {
				return u.answer(c, ref, now.Prompts[randomFor(now.Prompts[0].ToolID).IntN(len(now.Prompts))])
			}
			for {
				event, err := c.Next(ctx)
				if err != nil {
					return fmt.Errorf("%w, with %+v pending", err, now.Pending)
				}
				u.hear(event)
				if slices.Contains([]string{wire.ApprovalRequest.Type, wire.MessageComplete.Type, wire.SessionReplayGap.Type}, event.Type) {
					return nil
				}
			}
		})
	}
}

func (u *soakUser) answer(c *client.Client, ref wire.SessionRef, card wire.Prompt) error {
	choice := wire.Once
	if randomFor("answer", card.ToolID).IntN(3) == 0 {
		choice = wire.Deny
		u.ledger.forbid(card.ToolID, "it was denied")
	} else {
		u.ledger.approve(card.ToolID)
	}
	_, err := client.Call(u.ctx, c, wire.ApprovalRespond, wire.RespondParams{SessionRef: ref, PromptID: card.PromptID, ExecutionGeneration: &card.ExecutionGeneration, Choice: choice})
	if errors.Is(err, wire.StaleGeneration) { // an interrupt came first
		return nil
	}
	return err
}

// hear notes what the host has announced, and so must keep.
func (u *soakUser) hear(event client.Event) {
	u.progress.Add(1)
	const stored = "SELECT 1 FROM messages WHERE session_id = ? AND role = ? AND content = ? AND instr(detail, ?)"
	if end, ok := client.Payload(wire.ToolComplete, event); ok {
		u.ledger.promise(event.SessionID, "result", end.ToolID, stored, event.SessionID, "tool", end.ResultText, `"`+end.ToolID+`"`)
		for _, change := range end.ChangedFiles {
			u.added[change.Path] = change.Kind == "added"
		}
		if strings.HasPrefix(end.ToolID, slowCall) {
			u.ledger.ended(end.ToolID)
		}
	} else if end, ok := client.Payload(wire.MessageComplete, event); ok && end.Status == wire.TurnComplete {
		u.ledger.promise(event.SessionID, "reply", end.Text, stored, event.SessionID, "assistant", end.Text, "")
	} else if ok && end.Status == wire.TurnError && !strings.HasPrefix(end.FailureReason, string(wire.StorageUnavailable)) {
		u.T.Errorf("%s: a turn failed: %s", u.name, end.FailureReason)
	}
}

// insist repeats a request until it is answered.
func insist[P, R any](u *soakUser, method wire.Method[P, R], params P) (result R) {
	u.persist(method.Name, func(c *client.Client) (err error) {
		ctx, cancel := context.WithTimeout(u.ctx, Patience)
		defer cancel()
		result, err = client.Call(ctx, c, method, params)
		return err
	})
	return result
}

// persist tries again after the errors that a fault explains, on a new connection if need be.
func (u *soakUser) persist(what string, try func(*client.Client) error) {
	for deadline := time.Now().Add(Patience); ; time.Sleep(5 * time.Millisecond) {
		c, err := u.connect()
		if err == nil {
			if err = try(c); err == nil {
				return
			}
		}
		passing := errors.Is(err, wire.StorageUnavailable) || errors.Is(err, wire.CheckpointsUnavailable) || errors.Is(err, wire.RuntimeDraining)
		if c == nil || errors.Is(err, client.ErrClosed) {
			passing = true
			u.disconnect()
		}
		if !passing || u.ctx.Err() != nil || time.Now().After(deadline) {
			u.giveUp("%s: %v", what, err)
		}
	}
}

func (u *soakUser) giveUp(format string, args ...any) {
	if u.ctx.Err() == nil {
		u.T.Errorf("%s: %s", u.name, fmt.Sprintf(format, args...))
	}
	runtime.Goexit()
}

func (u *soakUser) connect() (*client.Client, error) {
	if c := u.connection.Load(); c != nil {
		return c, nil
	}
	h := u.host.Load()
	if h == nil { // its port may be somebody else's by now
		return nil, errors.New("no host is running")
	}
	c, err := client.Dial(u.ctx, h.URL, h.Token)
	if err != nil {
		return nil, err
	}
	u.connection.Store(c)
	if ref := u.session.Load(); ref != nil {
		_, err = client.Call(u.ctx, c, wire.SessionResume, wire.ResumeParams{SessionID: ref.SessionID, OmitMessages: true})
	}
	return c, err
}

// disconnect still hears the events that had arrived.
func (u *soakUser) disconnect() {
	if c := u.connection.Swap(nil); c != nil {
		c.Close()
		for event, err := c.Next(u.ctx); err == nil; event, err = c.Next(u.ctx) {
			u.hear(event)
		}
	}
}
