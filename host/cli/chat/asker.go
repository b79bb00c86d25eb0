package chat

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/sdk/wire"
)

// asker puts open requests to the user, one card at a time. A nil asker has none.
type asker struct {
	view     *view
	keyboard *console.Keyboard
	answer   *console.Editor
	open     []wire.Prompt
	drawn    bool // open[0] is on screen, and keys go to its answer
	// quietAt is the earliest time for the next card. A card waits for a pause in
	// the typing, so that the rest of a sentence cannot be taken for its answer.
	quietAt time.Time
}

const (
	typingPause = 600 * time.Millisecond
	// flushTime lets keys arrive that the terminal held from before we read it.
	flushTime = 100 * time.Millisecond
)

// answers maps what the user may type to a choice.
var answers = map[string]string{
	"y": wire.Once, "yes": wire.Once, "once": wire.Once,
	"n": wire.Deny, "no": wire.Deny, "deny": wire.Deny,
	"s": wire.Session, "session": wire.Session,
	"a": wire.Always, "always": wire.Always,
}

var choiceLabels = map[string]string{
	wire.Once:    "[y] yes, once",
	wire.Deny:    "[n] no (or: n what to do instead)",
	wire.Session: "[s] this session",
	wire.Always:  "[a] always",
}

func newAsker(v *view) *asker {
	a := &asker{view: v, keyboard: console.NewKeyboard(v.activity), answer: console.NewEditor(v.activity, "Allow? ")}
	v.editors = append(v.editors, a.answer)
	return a
}

func (a *asker) grab() error {
	if a.keyboard.Grabbed() {
		return nil
	}
	a.quietAt = time.Now().Add(flushTime)
	return a.keyboard.Grab()
}

func (a *asker) close() {
	if a != nil {
		a.answer.Clear()
		a.keyboard.Release()
	}
}

func (a *asker) add(prompt wire.Prompt) {
	if a != nil {
		a.open = append(a.open, prompt)
	}
}

func (a *asker) replace(prompts []wire.Prompt) {
	if a != nil {
		a.dropCard()
		a.open = prompts
	}
}

func (a *asker) settle(settled wire.Settled) {
	if a == nil {
		return
	}
	if a.drawn && a.open[0].PromptID == settled.PromptID {
		a.dropCard()
		if settled.Outcome == wire.Answered {
			a.view.note(console.Dim, strings.TrimSuffix("Answered elsewhere: "+settled.Choice, ": ")+".")
		} else {
			a.view.note(console.Dim, "The request was "+settled.Outcome+".")
		}
	}
	a.open = slices.DeleteFunc(a.open, func(p wire.Prompt) bool { return p.PromptID == settled.PromptID })
}

// dropCard also delays the next card, which must not get the answer meant for this one.
func (a *asker) dropCard() {
	if a.drawn {
		a.drawn = false
		a.answer.Clear()
		a.noteTyping()
	}
}

func (a *asker) noteTyping() { a.quietAt = time.Now().Add(typingPause) }

// present draws the oldest card, or returns when to try again.
func (a *asker) present() <-chan time.Time {
	if len(a.open) == 0 {
		return nil
	}
	if !a.drawn {
		if wait := time.Until(a.quietAt); wait > 0 || len(a.keyboard.Keys) > 0 {
			return time.After(wait)
		}
		a.drawn = true
		if card := a.open[0]; card.Kind == wire.KindClarify {
			a.answer.SetPrompt("Answer: ")
			a.view.showQuestion(card)
		} else {
			a.answer.SetPrompt("Allow? ")
			a.view.showCard(card)
		}
	}
	a.answer.Show()
	return nil
}

// press gives a key to the card on screen.
func (a *asker) press(s *session, key console.Key) error {
	line, entered := a.answer.Press(key)
	if !entered {
		return nil
	}
	prompt := a.open[0]
	next := func() { a.drawn, a.open, a.quietAt = false, a.open[1:], time.Now().Add(flushTime) }
	if prompt.Kind == wire.KindClarify {
		next()
		return s.answerQuestion(prompt, line)
	}
	word, message, _ := strings.Cut(strings.TrimSpace(line), " ")
	choice := answers[strings.ToLower(strings.TrimRight(word, ",.:"))]
	// "yes, but keep the logs" is not a yes.
	if !slices.Contains(prompt.Choices, choice) || message != "" && choice != wire.Deny {
		a.view.showChoices(prompt)
		return nil
	}
	resolution, err := call(s, wire.ApprovalRespond, wire.RespondParams{
		SessionRef: s.ref, PromptID: prompt.PromptID, ExecutionGeneration: &prompt.ExecutionGeneration,
		Choice: choice, Message: strings.TrimSpace(message),
	})
	if isNotRelayed(err) { // the card is still open
		a.view.note(console.Red, err.Error())
		a.view.note(console.Yellow, "Ctrl-C stops the turn.")
		return nil
	}
	next()
	return s.checkAnswer(resolution, err)
}

func isNotRelayed(err error) bool {
	return errors.Is(err, wire.GatewayRunUnavailable) || errors.Is(err, wire.GatewayApprovalInProgress) || errors.Is(err, wire.GatewayApprovalRelayFailed)
}

// showCard leaves nothing out, however long.
func (v *view) showCard(prompt wire.Prompt) {
	v.carded[prompt.ToolID] = true
	v.note(console.Yellow, "Needs your consent: "+prompt.Description)
	v.note(console.Bold, indent("  ", prompt.Command))
	if prompt.Summary != "" {
		v.note(console.Plain, indent("  ", prompt.Summary))
	}
	v.note(console.Plain, indent("  in ", prompt.Cwd))
	for _, effect := range prompt.Effects {
		style := console.Dim
		if effect.Reason != "" {
			style = console.Plain
		}
		v.note(style, indent("  - ", effect.Text))
	}
	v.showDiff(prompt.Diff)
	if prompt.Undo != "" {
		v.note(console.Plain, indent("  ", prompt.Undo))
	}
	for _, covered := range prompt.Covers {
		v.note(console.Dim, indent("  session and always allow: ", covered))
	}
	v.showChoices(prompt)
}

func (v *view) showChoices(prompt wire.Prompt) {
	var labels []string
	for _, choice := range prompt.Choices {
		labels = append(labels, choiceLabels[choice])
	}
	v.note(console.Yellow, strings.Join(labels, "  "))
}

// indent keeps later lines from passing for another part of the card.
func indent(first, text string) string {
	return first + strings.ReplaceAll(text, "\n", "\n  | ")
}
