package editor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/sidecar/sidecar/sdk/wire"
)

// request is an open card or question.
type request struct {
	card     wire.Prompt
	withdraw context.CancelFunc // sends $/cancel_request, if the editor has yet to answer
	inWords  bool               // the next prompt answers it
}

// callKey makes a card a call of its own if no event will end its call:
// a subagent's, or one from a remote gateway that names none.
func callKey(card wire.Prompt) string {
	if card.SubagentID != "" || card.ToolID == "" {
		return card.PromptID
	}
	return card.ToolID
}

func (s *session) ask(card wire.Prompt) {
	ctx, withdraw := context.WithCancel(context.Background())
	r := &request{card: card, withdraw: withdraw}
	s.asking[card.PromptID] = r
	l, ours := s.link, s.turn != nil && s.turn.ours
	switch {
	case card.Kind != wire.KindClarify:
		go s.askPermission(ctx, l, card, s.permissionRequest(card), ours)
	case s.agent.hasForms.Load():
		go s.askInForm(ctx, l, card)
	case ours: // The user cannot type while the prompt runs.
		l.clarify(card, "[The editor cannot show this question, so the user has not seen it. End your turn by asking it in your reply.]")
	default:
		r.inWords = true
		s.note(strings.Join(append([]string{card.Question}, card.Choices...), "\n- "))
	}
}

var permissionOptions = []acp.PermissionOption{
	{OptionId: wire.Once, Kind: acp.PermissionOptionKindAllowOnce, Name: "Allow once"},
	{OptionId: wire.Session, Kind: acp.PermissionOptionKindAllowAlways, Name: "Allow for this session"},
	{OptionId: wire.Always, Kind: acp.PermissionOptionKindAllowAlways, Name: "Always allow in this project"},
	{OptionId: wire.Deny, Kind: acp.PermissionOptionKindRejectOnce, Name: "Deny"},
}

func (s *session) permissionRequest(card wire.Prompt) acp.RequestPermissionRequest {
	c := s.announce(callKey(card), cmp.Or(card.Tool, "request"), card.Args, func() string { return card.Cwd })
	lines := []string{card.Command, "", card.Summary, "Asks because: " + card.Description, "In: " + card.Cwd}
	for _, effect := range card.Effects {
		lines = append(lines, "- "+effect.Text)
	}
	lines = append(lines, card.Undo)
	for _, covered := range card.Covers {
		lines = append(lines, "Allowing it for the session, or always, covers: "+covered)
	}
	call := acp.ToolCallUpdate{
		ToolCallId: c.id, Title: acp.PatchSet(firstLine(card.Command)), Kind: acp.PatchSet(kindOf(card.Tool)),
		Status: acp.PatchSet(acp.ToolCallStatusPending), RawInput: acp.PatchSet(card.Args),
		Content: acp.PatchSet(append([]acp.ToolCallContent{plain(strings.Join(slices.Compact(lines), "\n"))}, showDiff(c.path, card.Diff, diskHasOld)...)),
	}
	if c.path != "" {
		call.Locations = acp.PatchSet([]acp.ToolCallLocation{{Path: c.path}})
	}
	options := slices.DeleteFunc(slices.Clone(permissionOptions), func(option acp.PermissionOption) bool {
		return !slices.Contains(card.Choices, string(option.OptionId))
	})
	return acp.RequestPermissionRequest{SessionId: s.id, ToolCall: call, Options: options}
}

// askPermission relays the editor's answer. The host refuses one that comes too late.
func (s *session) askPermission(ctx context.Context, l *link, card wire.Prompt, request acp.RequestPermissionRequest, ours bool) {
	response, err := s.agent.editor.RequestPermission(ctx, request)
	if ctx.Err() != nil {
		return
	}
	if err != nil || response.Outcome.Selected == nil {
		// A denial would let the rest of a batch run. Another viewer's turn is left for that viewer.
		if ours {
			l.interrupt(&card.ExecutionGeneration)
		}
		return
	}
	answer := wire.RespondParams{SessionRef: l.ref, PromptID: card.PromptID, ExecutionGeneration: &card.ExecutionGeneration, Choice: wire.Deny}
	if choice := string(response.Outcome.Selected.OptionId); slices.Contains(card.Choices, choice) {
		answer.Choice = choice
	}
	if _, err := send(l, wire.ApprovalRespond, answer); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.note("Your answer was not taken: " + err.Error())
	}
}

func (s *session) askInForm(ctx context.Context, l *link, card wire.Prompt) {
	const field = "answer"
	// An enum would rule out an answer of the user's own.
	answer := &acp.ElicitationPropertySchemaString{Title: optional("Answer"), Description: optional(strings.Join(card.Choices, " / "))}
	response, err := s.agent.editor.CreateElicitation(ctx, acp.CreateElicitationRequest{Form: &acp.CreateElicitationForm{
		Message: card.Question, Session: &acp.ElicitationSessionScope{SessionId: s.id},
		RequestedSchema: acp.ElicitationSchema{Type: "object", Properties: map[string]acp.ElicitationPropertySchema{field: {String: answer}}},
	}})
	text := ""
	if err == nil && response.Accept != nil && response.Accept.Content[field].String != nil {
		text = string(*response.Accept.Content[field].String)
	}
	if ctx.Err() == nil {
		l.clarify(card, text)
	}
}

// answerInWords gives a prompt to the question that waits for one, if any.
func (s *session) answerInWords(text string) bool {
	for _, r := range s.asking {
		if r.inWords && s.turn != nil {
			r.inWords = false
			return s.link.clarify(r.card, text)
		}
	}
	return false
}

// clarify reports whether this was the answer that counted.
func (l *link) clarify(card wire.Prompt, answer string) bool {
	params := wire.ClarifyParams{SessionID: l.ref.SessionID, PromptID: card.PromptID, Answer: answer}
	resolution, err := send(l, wire.ClarifyRespond, params)
	if err != nil && answer != "" { // One that is too long must not leave the turn waiting.
		l.clarify(card, "")
	}
	return resolution.Status == wire.Resolved
}

// settle withdraws a request, and also updates its call, for editors that ignore $/cancel_request.
func (s *session) settle(settled wire.Settled) {
	r := s.asking[settled.PromptID]
	if r == nil {
		return
	}
	r.withdraw()
	delete(s.asking, settled.PromptID)
	key := callKey(r.card)
	c := s.calls[key]
	if c == nil || r.card.Kind == wire.KindClarify {
		return
	}
	allowed := settled.Outcome == wire.Answered && settled.Choice != wire.Deny
	switch {
	case key != r.card.ToolID:
		s.finish(key, !allowed, "Request: "+cmp.Or(settled.Choice, settled.Outcome), nil)
	case allowed:
		s.update(acp.UpdateToolCall(c.id, acp.WithUpdateStatus(acp.ToolCallStatusInProgress)))
	default:
		s.update(acp.UpdateToolCall(c.id, acp.WithUpdateStatus(acp.ToolCallStatusFailed)))
	}
}
