package tests

import (
	"archive/zip"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

var frozenPictureURL = "data:image/png;base64," + base64.StdEncoding.EncodeToString([]byte(frozenPicture))

// thaw unpacks a frozen user's folder into a new world. Only the folder's path is changed.
func thaw(t *testing.T, frozen string) *World {
	w := NewWorld(t)
	archive, err := zip.OpenReader(filepath.Join(frozen, "user.zip"))
	Must(t, err)
	defer func() { _ = archive.Close() }()
	Must(t, os.CopyFS(w.UserHome, archive))
	checkpoints := func(user string) string {
		return fmt.Sprintf("%s/checkpoints/%.12x", w.Home, sha256.Sum256([]byte(user+"/project")))
	}
	files, _ := filepath.Glob(checkpoints(frozenUser) + "*")
	for _, file := range files {
		Must(t, os.Rename(file, strings.Replace(file, checkpoints(frozenUser), checkpoints(w.UserHome), 1)))
	}
	for _, path := range []string{w.Home + "/state.db", checkpoints(w.UserHome) + ".db"} {
		db, err := sql.Open("sqlite", path)
		Must(t, err)
		var script string
		Must(t, db.QueryRow(`SELECT group_concat(format('UPDATE %s SET %s = replace(%s, %Q, %Q) WHERE instr(%s, %Q);', t.name, c.name, c.name, ?1, ?2, c.name, ?1), '')
			FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type = 'TEXT'`, frozenUser, w.UserHome).Scan(&script))
		_, err = db.Exec(script)
		Must(t, err)
		Must(t, db.Close())
	}
	return w
}

func TestFrozenHomesOpenWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, frozen string) {
		w := thaw(t, frozen)
		h, far := serveWithRelay(w)
		resume := func(title string) *Session {
			var id string
			Must(t, w.Database().QueryRow(`SELECT id FROM sessions WHERE title = ?`, title).Scan(&id))
			return h.Resume(id)
		}
		Contains(t, runIn(w, "sessions"), "work", "relayed", "spoken", "lost")
		Contains(t, runIn(w, "sessions", "cafe"), "work")
		Contains(t, runIn(w, "sessions", "afar"), "relayed")
		Contains(t, runIn(w, "audit", "--json", "--verdict", "ask"), "rm -rf always", "rm -rf session")

		work := resume("work")
		work.Slash("undo")
		Equal(t, "the notes after /undo", w.Read("notes.txt"), "first\n")
		work.Turn("go on")
		Contains(t, h.Model.Last().Body, frozenPictureURL, "A dot, in a café.", "rm -rf always", "Call the user captain.", "Answer briefly.", `"temperature":0.25`)
		Contains(t, work.Run(Shell("echo $FLAVOUR")).Output, "quince")
		checkpoints := Do(work.Client, wire.RollbackList, work.SessionRef).Checkpoints
		runIn(w, "rollback", checkpoints[len(checkpoints)-1].Hash)
		Equal(t, "the files of the first checkpoint", w.Read("always/file")+w.Read("session/file"), "kept\nkept\n")

		fresh := h.Create(wire.CreateParams{Local: true})
		fresh.RunAnswering(allowedForSession, wire.Deny)
		Equal(t, "a denied command", fresh.Run(Shell("touch denied")).IsError, true)
		fresh.Run(allowedAlways)
		work.Run(allowedForSession)
		Equal(t, "what the grants let go is left", w.Exists("always") || w.Exists("session"), false)

		lost := resume("lost")
		pending := lost.Snapshot.Pending
		Equal(t, "pending", fmt.Sprint(len(pending), " ", pending[0].Status, " ", pending[1].Status), "2 unknown queued")
		Do(lost.Client, wire.PromptResolveUnknown, wire.ResolveParams{InputRef: wire.InputRef{SessionRef: lost.SessionRef, AdmissionID: pending[0].AdmissionID}, ExecutionGeneration: 1})
		Equal(t, "the queued turn", lost.End().Status, "complete")
		Contains(t, h.Model.Last().Conversation(), "take your time", `"reason":"unknown"`, "and then this")

		resume("relayed").Turn("still there?")
		Contains(t, far.Model.Last().Conversation(), "Greetings from afar.", "still there?")

		spoken := resume("spoken")
		Contains(t, spoken.Slash("voice status"), "on")
		w.Write(w.UserHome+"/heard", "words from before")
		spoken.Slash("voice retry")
		Equal(t, "the kept recording", Await(spoken.Client, wire.VoiceTranscript).Text, "words from before")
	})
}

func TestFrozenExportsAndBackupsAreRead(t *testing.T) {
	eachRelease(t, func(t *testing.T, frozen string) {
		imported, restored := NewWorld(t), NewWorld(t)
		runIn(restored, "restore", filepath.Join(frozen, "backup.zip"))
		Contains(t, restored.Read(restored.Home+"/sidecar.toml")+restored.Read(restored.Home+"/AGENTS.md"), "[remotes.box]", "Answer briefly.")
		stores, _ := filepath.Glob(restored.Home + "/checkpoints/*.db")
		Equal(t, "checkpoint stores", len(stores), 1)
		restored.Serve()
		imported.Serve()
		runIn(imported, "import", filepath.Join(frozen, "export.json"))
		for _, w := range []*World{imported, restored} {
			Contains(t, runIn(w, "export", "work"), base64.StdEncoding.EncodeToString([]byte(frozenPicture)), "A dot, in a café.", "rm -rf always", "Rewritten.")
		}
	})
}
