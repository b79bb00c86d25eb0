package tests

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestTheCardSaysWhereWhyAndHowMuch(t *testing.T) {
	t.Parallel()
	h := Start(t)
	for i := range 214 {
		h.Write(fmt.Sprintf("src/%d/%d.go", i%7, i), "")
	}
	h.Write(h.UserHome+"/.bashrc", "alias a=b\n")
	s := h.Session()

	card, _ := s.RunAnswering(Shell("rm -rf src && touch done"), wire.Deny)
	deletion := card.Effects[0]
	Equal(t, "effect", fmt.Sprintln(card.Tool, deletion.Kind, deletion.Reason, deletion.Target), fmt.Sprintln("terminal delete recursive_delete", h.Path("src")))
	Contains(t, deletion.Text, "src", ": 214 files")
	Contains(t, card.Effects[1].Text, "done")
	Contains(t, fmt.Sprint(card.Covers), h.Path("src"))
	Equal(t, "choices", fmt.Sprint(card.Choices), "[once deny session always]")

	card, _ = s.RunAnswering(Tool("patch", Args{"path": "~/.bashrc", "old_string": "a=b", "new_string": "a=c"}), wire.Deny)
	Contains(t, card.Diff, "-alias a=b", "+alias a=c")
	byShell, _ := s.RunAnswering(Shell("echo x >> ~/.bashrc"), wire.Deny)
	Equal(t, "a file tool's reason", card.Description, byShell.Description)

	s.Start(Shell("$UNKNOWN_PROGRAM"))
	card = s.Card()
	Equal(t, "choices for what cannot be known", fmt.Sprint(card.Choices), "[once deny]")
	s.Refused(wire.InvalidParams, "approval.respond", s.Response(card, wire.Always))
	s.Answer(card, wire.Deny)
}

func TestGrantsAreNarrowAndCanBeRevoked(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("other/.keep", "")
	s := h.Session()
	asks := func(s *Session, command string) { t.Helper(); s.RunAnswering(Shell(command), wire.Deny) }
	s.RunAnswering(Shell("rm -rf tmp/cache"), wire.Always)
	s.RunAnswering(Shell("rm -rf tmp/logs"), wire.Session)

	h.Write("tmp/cache/file", "")
	Equal(t, "the note", s.Run(Shell("rm -fr ./tmp/../tmp/cache tmp/logs")).Approval, "")
	Equal(t, "the granted command ran", h.Exists("tmp/cache"), false)
	asks(s, "rm -rf src")
	asks(s, "rm -rf tmp/cache; no-such-program")
	asks(s, "cd other && rm -rf tmp/cache")
	asks(h.Session(), "rm -rf tmp/logs")
	asks(h.Create(wire.CreateParams{Cwd: "other"}), "rm -rf "+h.Path("tmp/cache"))

	h.Signal(syscall.SIGKILL)
	h = h.Serve()
	s = h.Session()
	s.Run(Shell("rm -rf tmp/cache"))
	grants := Do(s.Client, wire.GrantsList, wire.GrantsParams{SessionID: s.SessionID}).Grants
	if len(grants) != 1 || grants[0].Scope != wire.Always || grants[0].Target != h.Path("tmp/cache") {
		t.Fatalf("grants: %+v", grants)
	}
	Contains(t, h.Run("", "grants").Stdout, grants[0].ID, "tmp/cache", "tmp/logs")
	Equal(t, "revoke", h.Run("", "grants", "revoke", grants[0].ID).Code, 0)
	Contains(t, h.Run("", "grants", "revoke", grants[0].ID).Stderr, "no grant")
	asks(s, "rm -rf tmp/cache")
}

func TestRulesAndModesApplyInTheirOrder(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure(`
[[approvals.deny]]
target = "sacred/**"
[[approvals.ask]]
command = "touch *"
[[approvals.allow]]
command = "rm -rf *"
target = "tmp/**"`)
	h := w.Serve()
	s := h.Session()
	Equal(t, "allowed by rule", s.Run(Shell("rm -rf tmp/x")).ExitCode, 0)
	s.RunAnswering(Shell("rm -rf tmp/x src"), wire.Deny)
	s.RunAnswering(Shell("true && touch file"), wire.Deny)

	s.Set("approval_mode", "yolo")
	Equal(t, "an ask rule under yolo", s.Run(Shell("touch file")).ExitCode, 0)
	Equal(t, "a deny rule under yolo", s.Run(Tool("write_file", Args{"path": "sacred/a", "content": ""})).Reason, wire.CallForbidden)

	s.Set("approval_mode", "read-only")
	Equal(t, "a read", s.Run(Shell("ls")).ExitCode, 0)
	Equal(t, "a write", s.Run(Shell("echo x > new")).Reason, wire.CallForbidden)
	Equal(t, "anything forbidden ran", w.Exists("sacred") || w.Exists("new"), false)

	w.Configure("[[approvals.allow]]\ncommand = 'make && make install'")
	Contains(t, w.Run("", "policy", "check", "ls").Stderr, "sidecar.toml", "9", "shell operator")
}

func TestTheRecordSaysWhoAllowedEachCall(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure("[[approvals.allow]]\ntarget = 'by-rule'")
	h := w.Serve()
	s := h.Session()
	s.Run(Shell("echo " + Key))
	s.Run(Shell("rm -rf by-rule"))
	s.RunAnswering(Shell("rm -rf by-grant"), wire.Session)
	s.Run(Shell("rm -rf by-grant"))
	s.RunAnswering(Shell("rm -rf refused"), wire.Deny)
	s.Set("yolo", "1")
	s.Run(Shell("rm -rf by-yolo; false"))

	var got []string
	for line := range strings.Lines(w.Run("", "audit", "--json", "--session", s.SessionID[:8]).Stdout) {
		var call wire.CallRecord
		Must(t, json.Unmarshal([]byte(line), &call))
		by, _, _ := strings.Cut(call.By, ":")
		got = append(got, fmt.Sprintf("%s|%s|%s|%s", call.Command, call.Verdict, by, call.Outcome))
	}
	Equal(t, "the record", strings.Join(got, "\n"), `echo ***|allow|policy|ok
rm -rf by-rule|allow|rule|ok
rm -rf by-grant|ask|client|ok
rm -rf by-grant|allow|grant|ok
rm -rf refused|ask|client|denied
rm -rf by-yolo; false|allow|yolo|failed`)

	denied := w.Run("", "audit", "--outcome", "denied").Stdout
	Contains(t, denied, "rm -rf refused", "recursive_delete", "127.0.0.1")
	Equal(t, "lines", strings.Count(denied, "\n"), 2)
	Equal(t, "lines that mention grant", strings.Count(w.Run("", "audit", "--since", "1h", "by-grant").Stdout, "\n"), 3)
	Contains(t, w.Run("", "audit", "--verdict", "maybe").Stderr, "allow, ask, block")
}

func TestPolicyCheckExplainsAndRunsNothing(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	Contains(t, w.Run("", "policy", "check", "touch ran").Stdout, "allow", "ran")
	Contains(t, w.Run("", "policy", "check", "rm", "-rf", "src").Stdout, "ask", "recursive_delete", "always would allow")
	Equal(t, "ran", w.Exists("ran"), false)

	nowhere := w.UserHome + "/nobody"
	w.Env = append(w.Env, "HOME="+nowhere)
	lines := "\uFEFF{\"cmd\":\"ls\",\"note\":1}\r\n\r\n{\"cmd\":\"rm -rf ../x\"}\nnonsense\n{\"cmd\":\"rm -rf ~\"}"
	outcome := w.Run(lines, "policy", "check", "--jsonl", "--project", nowhere+"/project")
	Equal(t, "verdicts", outcome.Stdout, `{"verdict":"allow","reasons":[]}
{"verdict":"ask","reasons":["recursive_delete"]}
{"verdict":"ask","reasons":["unparsed"],"error":"expected UTF-8 JSON like {\"cmd\":\"ls\"}"}
{"verdict":"block","reasons":["wipe_home"]}
`)
	Contains(t, outcome.Stderr, "line 4")
	Equal(t, "a home was made", w.Exists(nowhere), false)
}

func TestAKeyOnResumeGoesOnlyToItsOwnServer(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Create(wire.CreateParams{BaseURL: h.Model.URL + "/", APIKey: "the-first-key"})
	for server, want := range map[string]string{"http://127.0.0.1:9/v1": "the-first-key", h.Model.URL: "the-second-key"} {
		Do(s.Client, wire.SessionResume, wire.ResumeParams{SessionID: s.SessionID, APIKey: "the-first-key"})
		Do(s.Client, wire.SessionResume, wire.ResumeParams{SessionID: s.SessionID, APIKey: "the-second-key", BaseURL: server})
		s.Submit("hi")
		s.End()
		Equal(t, "key", h.Model.Last().Authorization, "Bearer "+want)
	}
}
