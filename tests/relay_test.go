package tests

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

const remoteToken = "remote-token-for-tests-0123456789abcdef"

// counted asks first, and leaves a line each time that it runs.
var counted = Shell("rm -rf old; echo ran >> count")

// relayTo starts a host whose turns run on the gateway at url.
func relayTo(t testing.TB, url, key string) *Host {
	w := NewWorld(t)
	w.Configure("[relay]\nurl = %q\napi_key_env = \"RELAY_KEY\"", url)
	w.Env = append(w.Env, "RELAY_KEY="+key)
	return w.Serve()
}

func twoHosts(t testing.TB) (near, far *Host, link *Link) {
	w := NewWorld(t)
	w.Env = append(w.Env, "SIDECAR_TOKEN="+remoteToken)
	w.Write("old/file", "x")
	far = w.Serve()
	link = NewLink(t, far.URL)
	return relayTo(t, link.URL, remoteToken), far, link
}

func mirroredCard(near, far *Host) (*Session, wire.Prompt) {
	far.Model.Script(Calls(counted))
	s := near.Session()
	s.Submit("tidy")
	return s, s.Card()
}

// click answers over HTTP, and gives the status with the reply's fields.
func click(h *Host, s *Session, fields Args) string {
	fields["session_id"], fields["choice"] = s.SessionID, "once"
	body, _ := json.Marshal(fields)
	status, text := h.Do(h.Request("POST", "/api/approval/respond", string(body)))
	var reply Args
	_ = json.Unmarshal([]byte(text), &reply)
	return fmt.Sprint(status, " ok=", reply["ok"], " relayed=", reply["relayed"], " ", reply["code"])
}

const (
	given   = "200 ok=true relayed=true <nil>"
	runGone = "409 ok=false relayed=false gateway_run_unavailable"
	notSent = "502 ok=false relayed=true gateway_approval_relay_failed"
)

func TestARelayedSessionIsAnOrdinaryOne(t *testing.T) {
	t.Parallel()
	near, far, _ := twoHosts(t)
	far.Model.Script(Stall("I will tidy.", closed(), Calls(counted)), Say("All ", "tidy."))
	s := near.Session()
	s.Submit("tidy")
	card := s.Card()
	Contains(t, card.Command+"\n"+card.Cwd+"\n"+card.Effects[0].Text, "rm -rf old", far.Project, "1 file")
	_, pending := near.Do(near.Request("GET", "/api/approval/pending?session_id="+s.SessionID, ""))
	Contains(t, pending, `"_gateway_mirror":true`, `"run_id":"`+card.RunID, `"_gateway_mirror_token":"`+card.PromptID)
	Equal(t, "a wrong id", click(near, s, Args{"approval_id": "other"}), runGone)
	Equal(t, "no token", click(near, s, Args{"approval_id": card.PromptID, "run_id": card.RunID}), runGone)
	Equal(t, "ran before the answer", far.Exists("count"), false)
	Equal(t, "the answer", click(near, s, Args{"approval_id": card.PromptID, "run_id": card.RunID, "mirror_token": card.PromptID}), given)
	Contains(t, s.Result().ResultText, `"exit_code":0`)
	Contains(t, string(All(s.Client, wire.ToolComplete)[0].Args), "rm -rf old")
	Equal(t, "the reply", s.End().Text, "All tidy.")
	Equal(t, "runs", far.Read("count"), "ran\n")

	s.Turn("thanks")
	Equal(t, "times that the remote's model saw the first prompt", strings.Count(far.Model.Last().Conversation(), "user: tidy"), 1)
	Contains(t, far.Model.Last().Conversation(), "tool: ")
	Equal(t, "requests to the local model", len(near.Model.Requests()), 0)
	s.Refused(wire.NeedsLocalSession, "tool.call", Args{"session_id": s.SessionID, "name": "terminal"})
	_, err := s.Raw("slash.exec", Args{"session_id": s.SessionID, "command": "undo"})
	Contains(t, fmt.Sprint(err), "cannot be undone", "remote gateway")
	Contains(t, Do(s.Client, wire.RollbackList, s.SessionRef).Reason, "remote gateway")

	near.Signal(syscall.SIGKILL)
	Lacks(t, near.Stored(), remoteToken)
	s = near.Serve().Resume(s.SessionID)
	var roles []string
	for _, m := range s.Snapshot.Messages {
		roles = append(roles, m.Role)
	}
	Equal(t, "the stored transcript", strings.Join(roles, " "), "user assistant assistant tool assistant user assistant")
	s.Slash("relay off")
	s.Turn("and here?")
	Contains(t, near.Model.Last().Conversation(), "All tidy.")
}

func TestPicturesAreRelayedAndModesAreNotPretended(t *testing.T) {
	t.Parallel()
	near, far, _ := twoHosts(t)
	near.Write("dot.png", "\x89PNG\r\n\x1a\n")
	s := near.Session()
	Do(s.Client, wire.PromptSubmit, wire.SubmitParams{SessionRef: s.SessionRef, Text: "look", Attachments: []wire.Attachment{{Path: "dot.png"}}})
	s.End()
	Contains(t, far.Model.Last().Conversation(), "look", "data:image/png;base64,")
	for _, mode := range []string{"ask", "read-only"} {
		s.Slash("mode " + mode)
		Contains(t, s.Turn("go").FailureReason, "a remote gateway cannot be", "/relay off")
	}
	s.Slash("mode risk")
	Do(s.Client, wire.SessionResume, wire.ResumeParams{SessionID: s.SessionID, Tools: []wire.AppTool{
		{Name: "read_note", Description: "Reads a note.", InputSchema: json.RawMessage(`{"type":"object"}`)},
	}})
	Contains(t, s.Turn("go").FailureReason, "has its own tools", "/relay off")
	Equal(t, "requests to the remote's model", len(far.Model.Requests()), 1)
}

func TestARelayedScriptRunsARiskyCallOnlyInYolo(t *testing.T) {
	t.Parallel()
	near, far, _ := twoHosts(t)
	far.Model.Script(Calls(counted), Say("refused"), Calls(counted))
	Equal(t, "the exit code", near.World.Run("", "run", "tidy").Code, 3)
	Equal(t, "it ran", far.Exists("count"), false)
	Equal(t, "the exit code in yolo", near.World.Run("", "run", "--yolo", "tidy").Code, 0)
	Equal(t, "runs", far.Read("count"), "ran\n")
}

func TestAnImportedSessionRelaysItsConversationButNoLocalNotes(t *testing.T) {
	t.Parallel()
	near, far, _ := twoHosts(t)
	origin := NewWorld(t)
	origin.Write("AGENTS.md", "a note of this machine")
	s := origin.Serve().Session()
	s.Turn("the first prompt")
	near.Write("export.json", origin.Run("", "export", s.SessionID).Stdout)
	Contains(t, near.Read("export.json"), "a note of this machine")
	Equal(t, "the import's exit code", near.World.Run("", "import", "export.json").Code, 0)
	near.Resume(s.SessionID).Turn("go on")
	Contains(t, far.Model.Last().Body, "the first prompt")
	Lacks(t, far.Model.Last().Body, "a note of this machine")
}

func closed() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}

func TestACardOutlivesItsRemote(t *testing.T) {
	t.Parallel()
	for _, restarts := range []bool{false, true} {
		t.Run(fmt.Sprint("restarts=", restarts), func(t *testing.T) {
			t.Parallel()
			near, far, link := twoHosts(t)
			s, card := mirroredCard(near, far)
			if far.Signal(syscall.SIGKILL); restarts {
				link.Lead(far.Serve().URL)
			}
			Contains(t, Await(s.Client, wire.StatusUpdate).Text, "is gone")
			Equal(t, "the answer", click(near, s, Args{"approval_id": card.PromptID}), runGone)
			Equal(t, "an id that matches nothing", click(near, s, Args{"approval_id": "other"}), "200 ok=false relayed=<nil> <nil>")
			s.Refused(wire.GatewayRunUnavailable, "approval.respond", s.Response(card, wire.Once))
			Equal(t, "open requests", len(s.OpenRequests()), 1)
			if restarts {
				s.Submit("next")
				Equal(t, "the lost turn", s.End().Status, wire.TurnError)
				Equal(t, "the next turn", s.End().Text, "done")
			} else {
				s.Interrupt()
				Equal(t, "the lost turn", s.End().Status, wire.TurnInterrupted)
			}
			Equal(t, "open requests afterwards", len(s.OpenRequests()), 0)
			Equal(t, "it ran", far.Exists("count"), false)
		})
	}
}

func TestACutLinkLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	near, far, link := twoHosts(t)
	proceed, s := make(chan struct{}), near.Session()
	far.Model.Script(Stall("One, ", proceed, Stall("two.", closed(), Calls(counted))))
	s.Submit("tidy")
	Await(s.Client, wire.MessageDelta)
	link.Cut()
	close(proceed)
	link.Lead(far.URL)
	Equal(t, "the text", Await(s.Client, wire.MessageInterim).Text, "One, two.")
	card := s.Card()

	link.Cut()
	Equal(t, "an answer over no link", click(near, s, Args{"approval_id": card.PromptID}), notSent)
	link.Lead(far.URL)
	var clicks sync.WaitGroup
	replies := make([]string, 4)
	for i := range replies {
		clicks.Go(func() { replies[i] = click(near, s, Args{"approval_id": card.PromptID}) })
	}
	clicks.Wait()
	Equal(t, fmt.Sprint("answers given among ", replies), strings.Count(strings.Join(replies, "\n"), given), 1)
	Equal(t, "the turn", s.End().Status, wire.TurnComplete)
	Equal(t, "runs", far.Read("count"), "ran\n")
}

func TestARelayedCommandIsStopped(t *testing.T) {
	t.Parallel()
	near, far, link := twoHosts(t)
	s := near.Session()
	begin := func() {
		far.Model.Script(Calls(Shell("sleep 600")))
		s.Submit("wait")
		Await(s.Client, wire.ToolStart)
		far.AwaitProcesses("sleep 600", 1)
	}
	begin()
	s.Interrupt()
	end := s.End()
	Equal(t, "after an interrupt", fmt.Sprint(end.Status, end.Warning, far.PIDs("sleep 600")), "interrupted[]")

	begin()
	link.Cut()
	s.Interrupt()
	Contains(t, s.End().Warning, "has not confirmed the stop")
	link.Lead(far.URL)
	far.AwaitProcesses("sleep 600", 0)

	before := strayRun(near)
	begin()
	Eventually(t, "the run is remembered", func() bool { return strayRun(near) != before })
	near.Signal(syscall.SIGKILL)
	near.Serve()
	far.AwaitProcesses("sleep 600", 0)
}

func strayRun(h *Host) (id string) {
	db := h.Database()
	defer func() { _ = db.Close() }()
	Must(h.T, db.QueryRow("SELECT coalesce(json_extract(state, '$.stray_run'), '') FROM sessions").Scan(&id))
	return id
}

func TestRelayedCardsFollowTheRemoteAndTheMode(t *testing.T) {
	t.Parallel()
	near, far, _ := twoHosts(t)
	s, _ := mirroredCard(near, far)
	there := far.Resume(Do(far.Connect(), wire.SessionList, wire.ListParams{}).Sessions[0].ID)
	there.Answer(there.Snapshot.Prompts[0], wire.Deny)
	Equal(t, "an answer given there", Await(s.Client, wire.ApprovalSettled).Choice, wire.Deny)
	s.End()

	far.Model.Script(Calls(counted))
	Do(s.Client, wire.PromptSubmit, wire.SubmitParams{SessionRef: s.SessionRef, Text: "alone", Unattended: true})
	s.Card()
	s.End()
	Equal(t, "it ran while denied or unattended", far.Exists("count"), false)

	s.Set("approval_mode", "read-only")
	Contains(t, s.Turn("look").FailureReason, "read-only")
	s.Set("approval_mode", "yolo")
	far.Model.Script(Calls(counted))
	s.Submit("go")
	s.Card()
	s.End()
	Equal(t, "runs under yolo", far.Read("count"), "ran\n")
}

func TestAWrongKeyFailsOnlyRelayedSessions(t *testing.T) {
	t.Parallel()
	near := relayTo(t, Start(t).URL, "not-the-token-0123456789")
	Contains(t, near.Session().Turn("hello").FailureReason, "refused the key", "relay.api_key_env")
	Contains(t, near.Run("", "doctor").Stdout, "FAIL  relay: ", "refused the key")

	near.Write("old/file", "x")
	local := near.Create(wire.CreateParams{Local: true})
	near.Model.Script(Calls(counted))
	local.Submit("tidy")
	card := local.Card()
	Equal(t, "a stale id", click(near, local, Args{"approval_id": "other", "run_id": "r"}), "200 ok=false relayed=<nil> <nil>")
	Equal(t, "the answer", click(near, local, Args{"approval_id": card.PromptID, "run_id": "r"}), "200 ok=true relayed=<nil> <nil>")
	local.End()
	Equal(t, "runs", near.Read("count"), "ran\n")
	Contains(t, near.Run("", "run", "--local", "hello").Stdout, "done")
}

func BenchmarkRelay(b *testing.B) {
	for _, kind := range []string{"empty", "call"} {
		for _, where := range []string{"local", "relayed"} {
			b.Run(kind+"/"+where, func(b *testing.B) {
				far := Start(b)
				h := far
				if where == "relayed" {
					h = relayTo(b, far.URL, far.Token)
				}
				s := h.Session()
				turn := func() {
					if kind == "call" {
						far.Model.Script(Calls(Shell("true")))
					}
					Equal(b, "the reply", s.Turn("go").Text, "done")
				}
				for turn(); b.Loop(); {
					turn()
				}
			})
		}
	}
}
