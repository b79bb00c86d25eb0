package tests

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestMutationsAreFencedAndIdempotent(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	s.Turn("  Plan the\ttrip to Lisbon\nin May")
	Equal(t, "the title from the prompt", s.Now().Info.Title, "Plan the trip to Lisbon")
	Equal(t, "model requests", len(h.Model.Requests()), 1)

	rename := s.Mutation("rename", Args{"title": "Trip"})
	first := Do(s.Client, wire.SessionMutate, rename)
	Equal(t, "result", fmt.Sprint(*first.Title, first.Revision), fmt.Sprint("Trip", rename.ExpectedRevision+1))
	s.Mutate("sidebar", Args{"title": "Later", "pinned": true})
	h.Signal(syscall.SIGKILL)

	s = h.Serve().Resume(s.SessionID)
	Equal(t, "a repeat", Do(s.Client, wire.SessionMutate, rename).Revision, first.Revision)
	row := Do(s.Client, wire.SessionList, wire.ListParams{}).Sessions[0]
	Equal(t, "row", fmt.Sprint(row.Title, row.Pinned), "Latertrue")
	rename.Payload = []byte(`{"title":"Other"}`)
	s.Refused(wire.AdmissionConflict, "session.mutate", rename)
	rename.RequestID, rename.ExpectedGeneration = "new", new(int64(9))
	s.Refused(wire.RevisionConflict, "session.mutate", rename)
	rename.ExpectedRevision = s.Now().Revision
	s.Refused(wire.StaleGeneration, "session.mutate", rename)

	reset := s.Mutation("reset", Args{})
	reset.ExpectedGeneration = nil
	s.Refused(wire.InvalidParams, "session.mutate", reset)
	s.Refused(wire.InvalidParams, "session.mutate", s.Mutation("sidebar", Args{}))
	s.Refused(wire.InvalidParams, "session.mutate", s.Mutation("archive", Args{"archived": "yes"}))
	s.Mutate("archive", Args{"archived": true})
	Equal(t, "listed", len(Do(s.Client, wire.SessionList, wire.ListParams{}).Sessions), 0)
}

func TestRewindResetAndBranchChangeWhatTheModelSees(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	h.Model.Script(Calls(Shell("true")))
	s.Turn("one")
	s.Turn("two")
	messages := s.Now().Messages

	branched := s.Mutate("branch", Args{"through_message_id": messages[1].RowID})
	branch := &Session{Client: s.Client, SessionRef: wire.SessionRef{SessionID: branched.BranchedSessionID}}
	branch.Turn("elsewhere") // already subscribed; the model checks that the call kept its result
	Equal(t, "the branch's messages", len(h.Model.Last().Messages), 5)

	s.Refused(wire.InvalidParams, "session.mutate", s.Mutation("rewind", Args{"target_message_id": messages[3].RowID}))
	rewound := s.Mutate("rewind", Args{"target_message_id": messages[4].RowID})
	Equal(t, "rewind", fmt.Sprintln(*rewound.RewoundCount, rewound.TargetMessage.Content, *rewound.NewHeadID, rewound.ExecutionGeneration), fmt.Sprintln(2, "two", messages[3].RowID, 3))
	s.Turn("three")
	Lacks(t, h.Model.Last().Conversation(), "two", "elsewhere")

	s.Mutate("reset", Args{})
	h.Model.Script(Stall("…", nil, nil))
	s.Submit("four")
	Await(s.Client, wire.MessageDelta)
	Equal(t, "after a reset", h.Model.Last().Conversation(), "user: four")
	s.Refused(wire.SessionBusy, "session.mutate", s.Mutation("reset", Args{}))
	s.Mutate("rename", Args{"title": "Allowed during a turn"})
}

func TestDeletingASessionEndsItsJobsAndLeavesNoText(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	s.Turn("a confidential matter")
	s.RunAnswering(Shell("rm -rf absent; setsid sleep 307 &"), wire.Session)
	h.AwaitProcesses("sleep 307", 1)
	Equal(t, "hits", len(Do(s.Client, wire.SessionSearch, wire.SearchParams{Query: "confid"}).Sessions), 1)

	deletion := s.Mutation("delete", Args{})
	Do(s.Client, wire.SessionMutate, deletion)
	Equal(t, "sleeps left", len(h.PIDs("sleep 307")), 0)
	Equal(t, "a repeat", Do(s.Client, wire.SessionMutate, deletion).Status, "deleted")
	s.Refused(wire.NotFound, "session.resume", s.SessionRef)
	Equal(t, "grants", len(Do(s.Client, wire.GrantsList, wire.GrantsParams{}).Grants), 0)
	Equal(t, "hits", len(Do(s.Client, wire.SessionSearch, wire.SearchParams{Query: "confid"}).Sessions), 0)
	h.Signal(syscall.SIGTERM)
	Lacks(t, h.Stored(), "a confidential matter")
}

func TestListingPagesAndSearchFindsWords(t *testing.T) {
	t.Parallel()
	h := Start(t)
	var ids []string
	for _, prompt := range []string{"Le café est fermé", "東京の天気はどう", `say "NEAR(" AND c++`, "hello", "hello again"} {
		s := h.Create(wire.CreateParams{Title: fmt.Sprint("Number ", len(ids))})
		s.Turn(prompt)
		ids = append(ids, s.SessionID)
	}
	h.Resume(ids[3]).Run(Shell(`printf 'one\nzeb%s' ra`))
	c := h.Connect()
	var pages []string
	for params := (wire.ListParams{Limit: new(2)}); len(pages) == 0 || params.Cursor != ""; {
		page := Do(c, wire.SessionList, params)
		pages, params.Cursor = append(pages, fmt.Sprint(len(page.Sessions), page.Sessions[0].Title)), page.NextCursor
	}
	Equal(t, "pages", fmt.Sprint(pages), "[2Number 4 2Number 2 1Number 0]")

	for query, want := range map[string][]string{
		"CAFE ferm": ids[:1], "天気": ids[1:2], `"NEAR(" AND`: ids[2:3], "++": ids[2:3], "hello": {ids[4], ids[3]}, "zebra": ids[3:4], "number 1": ids[1:2], "absent": nil,
	} {
		var got []string
		for _, hit := range Do(c, wire.SessionSearch, wire.SearchParams{Query: query}).Sessions {
			got = append(got, hit.SessionID)
		}
		Equal(t, query, fmt.Sprint(got), fmt.Sprint(want))
	}
	Contains(t, h.Run("", "sessions", "café").Stdout, ids[0][:8], "Le café est fermé")
	Equal(t, "lines", strings.Count(h.Run("", "sessions", "-n", "3").Stdout, "\n"), 4)
	h.Run("", "run", "--resume", "Number 0", "et demain ?")
	Contains(t, h.Model.Last().Conversation(), "fermé", "demain")
}

func TestEventsSinceReplaysAllOrNothing(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	s.Turn("hi")
	Await(s.Client, wire.SessionInfo)
	since := wire.EventsParams{SessionRef: s.SessionRef, ReplayEpoch: s.Snapshot.ReplayEpoch, LastSeen: 2}
	var replayed []client.Event
	for _, raw := range Do(s.Client, wire.SessionEvents, since).Events {
		var event client.Event
		Must(t, json.Unmarshal(raw, &event))
		replayed = append(replayed, event)
	}
	if !reflect.DeepEqual(replayed, s.Seen[2:]) {
		t.Errorf("replayed %v of %v", replayed, s.Seen)
	}
	Equal(t, "without the epoch", Do(s.Client, wire.SessionEvents, wire.EventsParams{SessionRef: s.SessionRef}).SnapshotRequired, true)
	h.Model.Script(Say(strings.Repeat("x", 600<<10)))
	s.Turn("more")
	gone := Do(s.Client, wire.SessionEvents, since)
	Equal(t, "after too many", fmt.Sprint(gone.Count, gone.Truncated, gone.SnapshotRequired), "0 true true")
}

func TestSteeringReachesTheModelInsideTheTurn(t *testing.T) {
	t.Parallel()
	h := Start(t)
	proceed := make(chan struct{})
	h.Model.Script(Calls(risky("a")), Stall("Nearly done", proceed, Say(".")), Stall("Wrong way", nil, nil), Say("Right."))
	s := h.Session()
	say := func(method wire.Method[wire.SteerParams, wire.Steered], text string) string {
		return Do(s.Client, method, wire.SteerParams{SessionRef: s.SessionRef, Text: text}).Status
	}
	s.Submit("go")
	card := s.Card()
	Equal(t, "during a call", say(wire.SessionSteer, "use tabs"), "queued")
	s.Answer(card, wire.Once)
	Await(s.Client, wire.MessageDelta)
	say(wire.SessionSteer, "one more thing")
	close(proceed)
	for Await(s.Client, wire.MessageDelta).Text != "Wrong way" {
	}
	Equal(t, "during a reply", say(wire.SessionRedirect, "no, the other"), "redirected")
	Equal(t, "the end", s.End().Text, "Right.")
	Contains(t, h.Model.Last().Conversation(), "}\nuser: use tabs\nassistant: Nearly done.\nuser: one more thing\nassistant: Wrong way\nuser: no, the other")
	Equal(t, "turns", len(All(s.Client, wire.MessageStart)), 1)
	s.Refused(wire.StaleGeneration, "session.steer", Args{"session_id": s.SessionID, "text": "late"})
}

func TestTheModelCanAskAQuestion(t *testing.T) {
	t.Parallel()
	h := Start(t)
	ask := Tool("clarify", Args{"question": "Which \x1b[2Jone?", "choices": []string{"red", "blue"}})
	h.Model.Script(Calls(ask, ask))
	s := h.Session()
	s.Submit("paint it")
	question := Await(s.Client, wire.ClarifyRequest)
	Equal(t, "question", fmt.Sprint(question.Question, question.Choices), `Which \x1b[2Jone?[red blue]`)
	Equal(t, "in the snapshot", s.Now().Prompts[0].PromptID, question.PromptID)
	Equal(t, "an approval for it", Do(s.Client, wire.ApprovalRespond, s.Response(question, wire.Once)).Status, wire.AlreadyResolved)
	Do(s.Client, wire.ClarifyRespond, wire.ClarifyParams{RequestID: question.PromptID, Answer: "green"})
	Contains(t, s.Result().ResultText, `"user_response":"green"`, `"choices_offered":["red","blue"]`)

	Await(s.Client, wire.ClarifyRequest)
	s.Interrupt()
	Equal(t, "outcome", Await(s.Client, wire.ClarifySettled).Outcome, wire.Withdrawn)
	s.End()

	s.Start(risky("a"))
	answer := wire.ClarifyParams{SessionID: s.SessionID, PromptID: s.Card().PromptID, Answer: "once"}
	Equal(t, "an answer to an approval", Do(s.Client, wire.ClarifyRespond, answer).Status, wire.AlreadyResolved)
}

func TestAttachedPicturesReachTheModel(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("shot.dat", "\x89PNG\r\n\x1a\npixels")
	h.Write("notes.txt", "text")
	s := h.Session()
	submit := wire.SubmitParams{SessionRef: s.SessionRef, Text: "look", Attachments: []wire.Attachment{{Path: "shot.dat"}, {Path: "notes.txt"}}}
	Do(s.Client, wire.PromptSubmit, submit)
	s.End()
	Contains(t, h.Model.Last().Conversation(), "data:image/png;base64,", h.Path("notes.txt"))
	submit.Attachments[0].Path = "missing.png"
	Contains(t, s.Refused(wire.InvalidParams, "prompt.submit", submit).Detail, "missing.png")
}

func TestTheModelHearsOfAJobThatItAskedAbout(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	s.Run(Tool("terminal", Args{"command": "until [ -e go ]; do sleep 0.01; done; echo built-$((6*7))", "background": true, "notify_on_complete": true}))
	h.Write("go", "")
	Equal(t, "notice", Await(s.Client, wire.StatusUpdate).Kind, "process")
	s.Turn("and?")
	Contains(t, h.Model.Last().Conversation(), "ended with exit code 0", "built-42")
}
