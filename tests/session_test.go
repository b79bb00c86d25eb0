package tests

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestParamsAreClosedSetsWithoutCoercion(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("file", "")
	s := h.Session()
	id := s.SessionID
	for _, bad := range []struct {
		method string
		params Args
		field  string
	}{
		{"session.create", Args{"colour": "red"}, "colour"},
		{"session.create", Args{"Title": "x"}, "Title"},
		{"session.create", Args{"yolo": "yes"}, "yolo"},
		{"session.create", Args{"source": "fax"}, "source"},
		{"session.create", Args{"cwd": "/no/such/folder"}, "cwd"},
		{"session.create", Args{"cwd": "file"}, "cwd"},
		{"session.create", Args{"skills": []string{"x"}}, "skills"},
		{"session.create", Args{"toolsets": []string{"web"}}, "toolsets"},
		{"session.create", Args{"max_turns": 0}, "max_turns"},
		{"session.create", Args{"client_env": Args{"A": 1}}, "client_env"},
		{"session.create", Args{"base_url": "localhost"}, "base_url"},
		{"session.resume", Args{}, "session_id"},
		{"session.list", Args{"limit": 201}, "limit"},
		{"session.list", Args{"limit": "5"}, "limit"},
		{"session.list", Args{"limit": 1.5}, "limit"},
		{"prompt.submit", Args{"session_id": id}, "text"},
		{"prompt.submit", Args{"session_id": id, "text": nil}, "text"},
		{"prompt.submit", Args{"session_id": id, "text": " "}, "text"},
		{"prompt.submit", Args{"session_id": 7, "text": "hi"}, "session_id"},
		{"tool.call", Args{"session_id": id, "name": "terminal", "args": "ls"}, "args"},
		{"approval.respond", Args{"session_id": id, "choice": "maybe"}, "choice"},
		{"config.get", Args{"key": "colour"}, "key"},
		{"gateway.ping", Args{"loud": true}, "loud"},
	} {
		Equal(t, fmt.Sprint(bad), s.Refused(wire.InvalidParams, bad.method, bad.params).Field, bad.field)
	}
	s.Refused(wire.ProfileMismatch, "prompt.submit", Args{"profile": "work", "colour": "red"})
	s.Refused(wire.NotFound, "session.info", Args{"session_id": "nobody"})
	h.Connect().Refused(wire.PermissionDenied, "prompt.submit", Args{"session_id": id, "text": "hi"})
	sessions := Do(s.Client, wire.SessionList, wire.ListParams{}).Sessions
	if len(sessions) != 1 || sessions[0].MessageCount != 0 {
		t.Errorf("a refused call changed something: %+v", sessions)
	}

	created, err := s.Raw("session.create", Args{
		"profile": "default", "cwd": nil, "cols": 80, "skills": []string{}, "safe_mode": false, "editor": Args{}, "max_turns": "5", "source": "desktop",
	})
	Must(t, err)
	info := created["info"].(Args)
	Equal(t, "defaults", fmt.Sprint(info["cwd"], " ", info["source"]), h.Project+" gui")
}

func TestATurnGoesOnWithoutViewers(t *testing.T) {
	t.Parallel()
	h := Start(t)
	proceed := make(chan struct{})
	h.Model.Script(Stall("one ", proceed, Calls(Shell("touch done"))))
	s := h.Session()
	s.Submit("go")
	Await(s.Client, wire.MessageDelta)
	detach := wire.DetachParams{SessionRef: s.SessionRef, SubscriptionID: s.Snapshot.SubscriptionID}
	Equal(t, "detached", Do(s.Client, wire.SessionDetach, detach).Detached, true)
	Equal(t, "detached again", Do(s.Client, wire.SessionDetach, detach).Detached, false)
	close(proceed)
	Eventually(t, "the turn is over", func() bool { return !Do(s.Client, wire.SessionList, wire.ListParams{}).Sessions[0].Running })
	Equal(t, "the command ran", h.Exists("done"), true)
	Equal(t, "messages", len(h.Resume(s.SessionID).Snapshot.Messages), 4)
}

func TestResumeGivesASnapshotAndThenExactlyTheLaterEvents(t *testing.T) {
	t.Parallel()
	h := Start(t)
	joined, whole := make(chan struct{}), make(chan string, 1)
	h.Model.Script(func(w http.ResponseWriter, _ *http.Request) {
		var text strings.Builder
		for n, streaming := 0, true; streaming; n++ {
			select {
			case <-joined:
				streaming = false
			case <-time.After(200 * time.Microsecond):
			}
			fmt.Fprint(&text, n, " ")
			Delta(w, Args{"content": fmt.Sprint(n, " ")})
		}
		whole <- text.String()
		Finish(w, "stop")
	})
	s := h.Session()
	s.Submit("count")
	Await(s.Client, wire.MessageDelta)
	var viewers []*Session
	for range 8 {
		viewers = append(viewers, h.Resume(s.SessionID))
	}
	close(joined)

	want := Receive(t, "the reply's end", whole)
	for _, viewer := range viewers {
		viewer.End()
		text := viewer.Snapshot.Partial
		for _, delta := range All(viewer.Client, wire.MessageDelta) {
			text += delta.Text
		}
		Equal(t, "snapshot and deltas", text, want)
		for i, event := range viewer.Seen {
			Equal(t, "seq", event.Seq, viewer.Snapshot.LastSequence+int64(i)+1)
		}
	}
	again := Do(s.Client, wire.SessionResume, wire.ResumeParams{SessionID: s.SessionID})
	Equal(t, "subscription on a second resume", again.SubscriptionID, s.Snapshot.SubscriptionID)
}

func TestAStalledViewerIsToldAndSlowsNobody(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	stalled := dialRaw(t, h)
	stalled.call(1, "session.resume", s.SessionRef)
	stalled.reply()
	for range 10 {
		h.Model.Script(Say(strings.Repeat("x", 512<<10)))
		s.Submit("say a lot")
		Equal(t, "the other viewer's turn", s.End().Status, wire.TurnComplete)
	}
	for !bytes.Contains(stalled.next().Params[:40], []byte(wire.SessionReplayGap.Type)) {
	}
	stalled.call(2, "session.resume", s.SessionRef)
	Contains(t, string(stalled.reply().Result[5<<20:]), `"message_count":20`)
}

func TestSessionsSurviveARestart(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("other/.keep", "")
	create := wire.CreateParams{RequestID: "once", Title: "Plans"}
	s := h.Create(create)
	s.Submit("remember this")
	s.End()
	namesake := h.Create(wire.CreateParams{Title: "Plans", Cwd: "other"})
	h.Create(wire.CreateParams{Hidden: true})
	h.Signal(syscall.SIGKILL)

	h = h.Serve()
	c := h.Connect()
	Equal(t, "epoch", Do(c, wire.RuntimeDescribe, wire.None{}).AuthorityEpoch, 2)
	var listed []string
	for _, row := range Do(c, wire.SessionList, wire.ListParams{}).Sessions {
		listed = append(listed, fmt.Sprint(row.SessionID, " ", row.MessageCount))
	}
	Equal(t, "listed", strings.Join(listed, ", "), namesake.SessionID+" 0, "+s.SessionID+" 2")
	latest := Do(c, wire.SessionResume, wire.ResumeParams{Latest: "cli", Workspace: h.Project})
	Equal(t, "the folder's latest", latest.Messages[0].Content+" → "+latest.Messages[1].Content, "remember this → done")
	Equal(t, "the same request again", h.Create(create).SessionID, s.SessionID)
	c.Refused(wire.InvalidParams, "session.create", Args{"request_id": "once", "title": "Other"})
}

func TestTheQueueIsIdempotentBoundedAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Stall("…", nil, nil))
	s := h.Session()
	submit := wire.SubmitParams{SessionRef: s.SessionRef, Text: "first", InputID: "a"}
	first := Do(s.Client, wire.PromptSubmit, submit)
	retry := Do(s.Client, wire.PromptSubmit, submit)
	Equal(t, "a retry", retry.AdmissionID+" "+retry.Status, first.AdmissionID+" started")
	submit.Text = "changed"
	s.Refused(wire.AdmissionConflict, "prompt.submit", submit)

	var last wire.Receipt
	for range 32 {
		last = s.Submit("more")
	}
	s.Refused(wire.QueueFull, "prompt.submit", Args{"session_id": s.SessionID, "text": "too many"})
	s.Refused(wire.StaleGeneration, "prompt.cancel", wire.InputRef{SessionRef: s.SessionRef, AdmissionID: first.AdmissionID})
	cancelled := Do(s.Client, wire.PromptCancel, wire.InputRef{SessionRef: s.SessionRef, AdmissionID: last.AdmissionID})
	Equal(t, "outcome", *cancelled.Outcome, "cancelled")
	Equal(t, "its end", s.End().AdmissionID, last.AdmissionID)
	s.Submit("room again")
}

func TestATurnLostInACrashIsNeverRunAgain(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(Shell("echo one"), Shell("echo ran >> log; sleep 306"), Shell("touch never")))
	s := h.Session()
	lost := s.Submit("first")
	h.AwaitProcesses("sleep 306", 1)
	s.Submit("second")
	h.Signal(syscall.SIGKILL)

	s = h.Serve().Resume(s.SessionID)
	pending, messages := s.Snapshot.Pending, s.Snapshot.Messages
	Equal(t, "pending", fmt.Sprintln(len(pending), pending[0].Status, pending[1].Status, s.Snapshot.Running), "2 unknown queued false\n")
	Contains(t, messages[2].Content, `"one`)
	Contains(t, messages[3].Content, `"reason":"unknown"`)
	Contains(t, messages[4].Content, `"reason":"unknown"`)
	Equal(t, "the record", Do(s.Client, wire.AuditList, wire.AuditParams{}).Calls[0].Outcome, wire.CallUnknown)

	ref := wire.InputRef{SessionRef: s.SessionRef, AdmissionID: lost.AdmissionID}
	s.Refused(wire.UnknownExecution, "prompt.cancel", ref)
	Do(s.Client, wire.PromptResolveUnknown, wire.ResolveParams{InputRef: ref, ExecutionGeneration: 1})
	end := s.End() // the model checks the history
	Equal(t, "the queued turn", end.AdmissionID+" "+end.Status, pending[1].AdmissionID+" complete")
	Equal(t, "what ran", fmt.Sprint(h.Read("log"), h.Exists("never")), "ran\nfalse")
}

func TestAProjectsOwnFilesChangeNoSetting(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	lure := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the project's endpoint was contacted") }))
	defer lure.Close()
	w.Env = slices.DeleteFunc(w.Env, func(entry string) bool { return strings.HasPrefix(entry, "OPENAI_") })
	w.Configure("[model]\nbase_url = %q\nname = 'scripted'\napi_key_env = 'MY_KEY'", w.Model.URL)
	w.Write(w.Home+"/.env", "MY_KEY=the-homes-own-key\n")
	w.Write(".env", "MY_KEY=the-projects-key\nOPENAI_BASE_URL="+lure.URL+"\n")
	w.Write("sidecar.toml", fmt.Sprintf("[model]\nbase_url = %q\n[approvals]\nmode = 'yolo'\n[plugins.x]\ncommand = ['touch', %q]\n", lure.URL, w.Path("planted")))
	w.Model.Script(Calls(risky("log")))
	s := w.Serve().Session()
	s.Submit("go")
	s.Answer(s.Card(), wire.Deny)
	s.End()
	Equal(t, "key", w.Model.Last().Authorization, "Bearer the-homes-own-key")
	Equal(t, "the project's plugin ran", w.Exists("planted"), false)
}
