package tests

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func exportAs(s *Session, format string, redact bool) string {
	s.T.Helper()
	return Do(s.Client, wire.SessionExport, wire.ExportParams{SessionRef: s.SessionRef, Format: format, Redact: redact}).Content
}

func TestExportsAreInertAndCanBeRedacted(t *testing.T) {
	t.Parallel()
	h := Start(t)
	key, hostile := "sk-ant-api03-"+strings.Repeat("a", 40), `</title></pre><script>alert(1)</script>`
	h.Write("keys.txt", "first\n"+key+"\nDB_PASSWORD=hunter2hunter2 postgres://me:swordfish@db/x ````"+hostile)
	h.Model.Script(Calls(Tool("read_file", Args{"path": "keys.txt"}), Shell("printf %s 'x\n"+key+"' >/dev/null")), Say(hostile))
	s := h.Create(wire.CreateParams{Title: hostile})
	s.Turn("before " + key + " after")

	page := exportAs(s, "HTML", false)
	Equal(t, "start", page[:14], "<!doctype html")
	Contains(t, page, "&lt;script&gt;", "default-src 'none'", key)
	Lacks(t, page, "<script")
	Contains(t, exportAs(s, "markdown", false), "## User · ", " UTC", "<details>", "\n`````\n", "- Messages: 5")
	for _, format := range []string{"json", "md", "html"} {
		redacted := exportAs(s, format, true)
		Lacks(t, redacted, key, "hunter2", "swordfish")
		Contains(t, redacted, "before sk-ant...aaaa after", "postgres://me:***@db/x")
	}
	for _, bad := range []Args{{"format": "pdf"}, {"redact": "yes"}, {"path": "x"}} {
		bad["session_id"] = s.SessionID
		s.Refused(wire.InvalidParams, "session.export", bad)
	}
	Equal(t, "export wrote something", h.Exists(h.Home+"/sessions"), false)

	first, second := Do(s.Client, wire.SessionSave, s.SessionRef).File, Do(s.Client, wire.SessionSave, s.SessionRef).File
	Contains(t, first, h.Home+"/sessions/saved/hermes_conversation_")
	Equal(t, "the same file twice", first == second, false)
	Equal(t, "saved", h.Read(first), exportAs(s, "", false))
}

func TestExportTakesTheFoldersNewestConversationOfAnyClient(t *testing.T) {
	t.Parallel()
	h := Start(t)
	Contains(t, h.Run("", "export").Stderr, "this folder has no session")
	h.Create(wire.CreateParams{Source: "cli"}).Turn("from the chat")
	h.Create(wire.CreateParams{Source: "tui"}).Turn("from the TUI")
	h.Create(wire.CreateParams{Cwd: t.TempDir()}).Turn("from another folder")
	h.Create(wire.CreateParams{Source: "gui"})
	Contains(t, h.Run("", "export").Stdout, "from the TUI")
}

func TestAnExportImportsWholeIntoAnEmptyHome(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(Shell("echo 日本語")), Say("Seen."))
	s := h.Create(wire.CreateParams{Title: "Kept", Yolo: true})
	s.Turn("one")
	s.Turn("taken back")
	s.Slash("retry")
	file := h.Path("out.json")
	Equal(t, "export", h.Run("", "export", "Kept", "-o", file).Code, 0)
	Contains(t, h.Run("", "export", "Kept", "-o", file).Stderr, "exists")
	Contains(t, h.Read(file), `"active": 1`, `"active": 0`)

	other := Start(t)
	other.Write("bom.json", "\uFEFF"+strings.ReplaceAll(h.Read(file), "\n", "\r\n"))
	Equal(t, "import", other.Run("", "import", "bom.json").Stdout, "Imported "+s.SessionID+"\n")
	Contains(t, other.Run(h.Read(file), "import", "-").Stdout, "Skipped")
	imported := other.Resume(s.SessionID)
	Equal(t, "exported again", exportAs(imported, "json", false), h.Read(file))
	Equal(t, "mode", imported.Snapshot.Info.ApprovalMode, "risk")
	imported.Turn("two")
	Contains(t, other.Model.Last().Conversation(), "user: one", "日本語", "assistant: Seen.\nuser: two")
}

func TestAnImportIsAllOrNothing(t *testing.T) {
	t.Parallel()
	h := Start(t)
	const hermes = `{"id":"../20260101_a","source":"telegram","title":null,"cwd":"/gone","archived":false,"ended_at":null,"messages":[
		{"role":"system","content":"x"},{"role":"tool","content":"orphan","tool_call_id":"z"},{"role":"user","content":[{"type":"text","text":"hi"}]},
		{"role":"assistant","content":null,"tool_calls":"[{\"id\":\"a\",\"function\":{\"name\":\"web\",\"arguments\":{\"q\":1}}}]"}]}`
	for bad, want := range map[string]string{
		`{"id":"b","messages":[{"role":"wizard"}]}`: "number 2: message 1", `{"messages":[]}`: "needs an id", `{"id":"b","messages":7}`: "messages",
		`{"id":"b","sidecar_format":99,"messages":[]}`: "update sidecar", `{"id":"b",`: "cut short", `{"id":}`: "line 4",
	} {
		outcome := h.Run(hermes+"\n"+bad, "import", "-")
		Contains(t, outcome.Stderr, "nothing was imported", want)
	}
	Contains(t, h.Run("", "sessions").Stdout, "no sessions")

	Equal(t, "exit code", h.Run("["+hermes+"]", "import", "-").Code, 0)
	s := h.Resume("../20260101_a")
	Equal(t, "status", s.Turn("go on").Status, wire.TurnComplete) // the model checks the history
	Equal(t, "file name", Do(s.Client, wire.SessionExport, wire.ExportParams{SessionRef: s.SessionRef}).Filename, "hermes_session_20260101_a.json")
}

func TestABackupOfABusyHostCanBeRestored(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure("[agent]\nmax_steps = 77")
	w.Write(w.Home+"/.env", "MY_KEY=not-in-the-backup\n")
	h := w.Serve()
	s := h.Session()
	s.Turn("remember this")
	for range 30 {
		s.Submit("busy")
	}
	file := h.Path("home.zip")
	Equal(t, "backup", h.Run("", "backup", file).Code, 0)
	Contains(t, h.Run("", "restore", file).Stderr, "already running")

	other := NewWorld(t)
	earlier := other.Serve()
	earlier.Session().Turn("replaced")
	earlier.Signal(syscall.SIGKILL)
	other.Write("cut.zip", h.Read(file)[:100])
	Contains(t, other.Run("", "restore", "cut.zip").Stderr, "nothing was restored")
	Contains(t, other.Run("", "restore", file).Stdout, "before-restore-")
	Contains(t, other.Stored(), "replaced", "max_steps = 77")
	Equal(t, "keys restored", other.Exists(other.Home+"/.env"), false)
	restored := other.Serve().Resume(s.SessionID).Snapshot
	Equal(t, "the first message", restored.Messages[0].Content, "remember this")
	Equal(t, "count", restored.MessageCount, len(restored.Messages))
}

func TestADatabaseFromANewerVersionIsLeftUntouched(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Signal(syscall.SIGTERM)
	db := h.Database()
	_, err := db.Exec(`PRAGMA user_version = 999`)
	Must(t, errors.Join(err, db.Close()))
	before := h.Read(h.Home + "/state.db")
	Contains(t, h.Run("", "serve").Stderr, "newer sidecar", "999")
	Equal(t, "unchanged", h.Read(h.Home+"/state.db") == before, true)
}
