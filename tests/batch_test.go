package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// startBatch submits a turn whose one reply makes these calls.
func startBatch(h *Host, params wire.CreateParams, calls ...Call) *Session {
	h.Model.Script(Calls(calls...))
	params.Source = "desktop"
	s := h.Create(params)
	s.Submit("go")
	return s
}

func TestABatchAsksEverythingFirstAndRunsInOrder(t *testing.T) {
	t.Parallel()
	h := Start(t)
	note := h.UserHome + "/note.txt"
	s := startBatch(h, wire.CreateParams{}, Shell("rm -rf a; echo 1 >> log"), Shell("echo 2 >> log"),
		Tool("write_file", Args{"path": note, "content": "hello\n"}), Shell("rm -rf c; echo 4 >> log"))
	cards := []wire.Prompt{s.Card(), s.Card(), s.Card()}
	Equal(t, "asked", cards[0].ToolID+cards[1].ToolID+cards[2].ToolID, "c1c3c4")
	s.Answer(cards[2], wire.Once)
	s.Answer(cards[0], wire.Once)
	s.Answer(cards[1], wire.Once)
	s.End()

	types := strings.Join(s.Types(), " ")
	Contains(t, types, "approval.settled approval.settled approval.settled "+strings.Repeat("tool.start tool.complete ", 4))
	Equal(t, "effects", h.Read("log")+h.Read(note), "1\n2\n4\nhello\n")
}

func TestWithoutBatchingEachCallAsksWhenItsTurnComes(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(risky("a"), risky("b")))
	s := h.Create(wire.CreateParams{Source: "tui"})
	s.Submit("go")
	first := s.Card()
	Equal(t, "open requests", len(s.OpenRequests()), 1)
	s.Answer(first, wire.Once)
	s.Result()
	s.Answer(s.Card(), wire.Once)
	s.End()
}

func TestEachResultIsStoredBeforeTheNextCallStarts(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	gate := w.NewGate()
	w.AddPuppet(Puppet{Trusted: true, Run: gate.Pass})
	startBatch(w.Serve(), wire.CreateParams{}, Shell("echo first"), Tool("pretend", Args{"command": "ls"}))
	gate.Reached()
	var stored string
	Must(t, w.Database().QueryRow(`SELECT content FROM messages WHERE role = 'tool'`).Scan(&stored))
	Contains(t, stored, "first")
	gate.Open()
}

func TestJudgingFollowsCdThroughABatch(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("nested/.keep", "")
	s := startBatch(h, wire.CreateParams{}, Shell("rm -rf absent; cd nested"), Shell("rm -rf absent2; printf %s $PWD"))
	first, second := s.Card(), s.Card()
	Equal(t, "the second card's folder", second.Cwd, h.Path("nested"))
	s.Answer(first, wire.Once)
	s.Answer(second, wire.Once)
	s.Result()
	Equal(t, "where it ran", s.Result().Output, h.Path("nested"))
}

func TestAFailureVoidsTheApprovalsOfLaterCalls(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := startBatch(h, wire.CreateParams{}, Shell("false"), risky("b"), risky("c"))
	before := []wire.Prompt{s.Card(), s.Card()}
	for _, card := range before {
		s.Answer(card, wire.Once)
	}
	for i, choice := range []string{wire.Once, wire.Deny} {
		s.Result()
		again := s.Card()
		Equal(t, "asked again", fmt.Sprint(again.ToolID, again.PromptID == before[i].PromptID), before[i].ToolID+"false")
		Equal(t, "open requests", len(s.OpenRequests()), 1)
		s.Answer(again, choice)
	}
	s.End()
	Equal(t, "what ran", [2]bool{h.Exists("b"), h.Exists("c")}, [2]bool{true, false})
}

func TestADenialVoidsOnlyTheApprovalsGivenBeforeIt(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := startBatch(h, wire.CreateParams{}, risky("a"), risky("b"), risky("c"))
	a, b, c := s.Card(), s.Card(), s.Card()
	s.Answer(b, wire.Once)
	s.Answer(a, wire.Deny)
	s.Answer(c, wire.Once)
	again := s.Card()
	Equal(t, "asked again", again.ToolID, "c2")
	s.Answer(again, wire.Once)
	s.End()
	Equal(t, "what ran", [3]bool{h.Exists("a"), h.Exists("b"), h.Exists("c")}, [3]bool{false, true, true})
}

func TestSwitchingYoloOffGatesTheRestOfABatch(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := startBatch(h, wire.CreateParams{Yolo: true}, Shell("rm -rf a; until [ -e go ]; do sleep 0.01; done"), risky("b"), risky("c"))
	Await(s.Client, wire.ToolStart)
	s.Set("yolo", "0")
	h.Write("go", "")
	s.Answer(s.Card(), wire.Once)
	s.Answer(s.Card(), wire.Deny)
	s.End()
	Equal(t, "what ran", [2]bool{h.Exists("b"), h.Exists("c")}, [2]bool{true, false})
}

func TestAnInterruptWithdrawsTheWholeBatch(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := startBatch(h, wire.CreateParams{}, risky("a"), Shell("touch b"), risky("c"), risky("d"))
	a, c, _ := s.Card(), s.Card(), s.Card()
	s.Answer(a, wire.Once)
	s.Interrupt()
	Equal(t, "open requests", len(s.OpenRequests()), 0)
	late, _ := s.Raw("approval.respond", s.Response(c, wire.Once))
	Equal(t, "a late answer counted", late["status"] == wire.Resolved, false)

	for range 4 {
		result := s.Result()
		Equal(t, result.ToolID, result.Status+" "+result.Reason, "blocked interrupted")
	}
	Equal(t, "the turn", s.End().Status, wire.TurnInterrupted)
	var outcomes []string
	for _, settled := range All(s.Client, wire.ApprovalSettled) {
		outcomes = append(outcomes, settled.Outcome)
	}
	Equal(t, "endings", strings.Join(outcomes, " "), "answered withdrawn withdrawn")
	left, _ := os.ReadDir(h.Project)
	Equal(t, "files made", len(left), 0)
}
