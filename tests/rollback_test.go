package tests

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func withCheckpoints(h *Host) *Session { return h.Create(wire.CreateParams{Checkpoints: true}) }

func checkpointMessages(s *Session) string {
	s.T.Helper()
	var messages []string
	for _, each := range Do(s.Client, wire.RollbackList, s.SessionRef).Checkpoints {
		messages = append(messages, each.Message)
	}
	return strings.Join(messages, " | ")
}

func restore(s *Session, p wire.RestoreParams) wire.Restored {
	s.T.Helper()
	p.SessionRef = s.SessionRef
	return Do(s.Client, wire.RollbackRestore, p)
}

func write(path, content string) Call {
	return Tool("write_file", Args{"path": path, "content": content})
}

func TestCheckpointsAreTakenOnlyBeforeCallsThatMayWrite(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("a", "0")
	off := h.Session()
	Equal(t, "while off", fmt.Sprint(must(off.Client, "rollback.list", Args{"session_id": off.SessionID})), "map[checkpoints:[] enabled:false]")

	s := withCheckpoints(h)
	s.Turn("hello")
	s.Run(Shell("cat a | head"))
	Equal(t, "after reads", checkpointMessages(s), "")
	s.Run(Shell("chmod u+r a"))
	Equal(t, "what changed", fmt.Sprint(s.Run(write("b", "1")).ChangedFiles), "[{b added}]")
	Equal(t, "what a command changed", fmt.Sprint(s.Run(Shell("echo 2 >> a; rm b")).ChangedFiles), "[{a modified} {b deleted}]")
	for range 2 {
		Equal(t, "by hand", len(Do(s.Client, wire.RollbackCreate, wire.CheckpointParams{SessionRef: s.SessionRef, Message: "mine"}).Hash), 40)
	}
	Equal(t, "another session's view", checkpointMessages(withCheckpoints(h)), "mine | mine | before terminal: echo 2 >> a; rm b | before terminal: chmod u+r a")
	Equal(t, "the record", Do(s.Client, wire.AuditList, wire.AuditParams{}).Calls[0].ChangedCount, 2)

	home := h.Create(wire.CreateParams{Checkpoints: true, Cwd: h.UserHome})
	Contains(t, Do(home.Client, wire.RollbackList, home.SessionRef).Reason, "home")
}

func TestAnyToolsWritesAreTheAgents(t *testing.T) {
	t.Parallel()
	Need(t, "python3")
	w := NewWorld(t)
	w.AddPuppet(Puppet{Run: func(Cue) Move { w.Write("by-plugin", "x"); return Move{} }})
	s := w.Serve().Create(wire.CreateParams{Checkpoints: true, Yolo: true})
	s.Run(Tool("act", nil))
	s.Run(Tool("execute_code", Args{"code": "open('by-script', 'w').close()"}))
	Equal(t, "deleted", fmt.Sprint(restore(s, wire.RestoreParams{Hash: "2"}).DeletedFiles), "[by-plugin by-script]")
}

func TestARestoreKeepsTheUsersEditsAndCanItselfBeUndone(t *testing.T) {
	t.Parallel()
	h := Start(t)
	for _, name := range []string{"agents", "users", "both", "src/deep"} {
		h.Write(name, "old\r\n")
	}
	tree := func() string {
		return fmt.Sprintf("%q", []string{h.Read("agents"), h.Read("users"), h.Read("both"), h.Read("src/deep"), h.Read("new"), h.Read("mine")})
	}
	h.Model.Script(Say("hi"), Calls(Shell("echo A > agents; echo A > both; echo A > new; rm -r src")))
	s := withCheckpoints(h)
	s.Turn("first")
	s.Submit("edit")
	card := s.Card()
	Equal(t, "card", fmt.Sprint(card.Undoable, " ", card.Undo), "true This can be undone.")
	s.Refused(wire.SessionBusy, "rollback.restore", Args{"session_id": s.SessionID, "hash": "1"})
	s.Answer(card, wire.Once)
	s.End()
	for _, name := range []string{"users", "both", "mine"} {
		h.Write(name, "U")
	}
	edited := tree()
	Contains(t, Do(s.Client, wire.RollbackDiff, wire.DiffParams{SessionRef: s.SessionRef, Hash: "1"}).Diff, "-old", "+A", "src/deep")

	preview := restore(s, wire.RestoreParams{Hash: "1", DryRun: true})
	Equal(t, "after a preview", tree()+fmt.Sprint(len(s.Now().Messages)), edited+"6")
	done := restore(s, wire.RestoreParams{Hash: "1"})
	for _, result := range []wire.Restored{preview, done} {
		Equal(t, "result", fmt.Sprint(result.Success, result.RestoredFiles, result.DeletedFiles, result.SkippedUserEdits, *result.HistoryRemoved),
			"true [agents new src/deep] [new] [both mine users] 4")
	}
	Equal(t, "restored", tree(), `["old\r\n" "U" "U" "old\r\n" "" "U"]`)
	Contains(t, checkpointMessages(s), "pre-rollback snapshot (restoring to "+done.RestoredTo+") | before terminal")

	Equal(t, "history removed by undoing it", *restore(s, wire.RestoreParams{Hash: "1"}).HistoryRemoved, 0)
	Equal(t, "undone", tree()+fmt.Sprint(len(s.Now().Messages)), edited+"2")

	one := must(s.Client, "rollback.restore", Args{"session_id": s.SessionID, "hash": done.RestoredTo, "file_path": "users", "all": nil})
	Equal(t, "one file", fmt.Sprint(one["file"], one["history_removed"], h.Read("users"), h.Read("agents")), "users<nil>old\r\nA\n")
	restore(s, wire.RestoreParams{Hash: done.RestoredTo, All: true})
	Equal(t, "with all", tree(), `["old\r\n" "old\r\n" "old\r\n" "old\r\n" "" "U"]`)
}

func TestOnlyACheckpointTakenByHandRestoresEverythingByItself(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("a", "old")
	s := withCheckpoints(h)
	s.Run(Shell("chmod u+r a"))
	h.Write("a", "mine")
	Equal(t, "an automatic one", fmt.Sprint(restore(s, wire.RestoreParams{Hash: "1"}).SkippedUserEdits), "[a]")

	s.Slash("checkpoint")
	h.Write("a", "later")
	restore(s, wire.RestoreParams{Hash: "1"})
	Equal(t, "one by hand", h.Read("a"), "mine")
}

func TestBadCheckpointsAndPathsAreRefused(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write(h.UserHome+"/outside", "kept")
	s := withCheckpoints(h)
	s.Run(write("a", "1"))
	for _, params := range []Args{{}, {"hash": ""}, {"hash": 1}, {"hash": "1", "all": "maybe"}} {
		params["session_id"] = s.SessionID
		s.Refused(wire.InvalidParams, "rollback.restore", params)
	}
	s.Refused(wire.InvalidCheckpoint, "rollback.diff", Args{"session_id": s.SessionID, "hash": "9"})
	Contains(t, restore(s, wire.RestoreParams{Hash: "9"}).Error, "Invalid checkpoint number")
	for _, p := range []wire.RestoreParams{{Hash: "abcdef12"}, {Hash: "1", FilePath: "../outside"}, {Hash: "1", FilePath: h.UserHome + "/outside"}} {
		Equal(t, fmt.Sprint("success of ", p), restore(s, p).Success, false)
	}
	Equal(t, "untouched", h.Read("a")+h.Read(h.UserHome+"/outside")+fmt.Sprint(len(s.Now().Messages)), "1kept2")
}

func TestTheCardSaysWhyACallCannotBeUndone(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure("[checkpoints]\nmax_file_mb = 1")
	w.Write(".gitignore", "data/\n")
	w.Write("data/db", "x")
	w.Write("media/film", strings.Repeat("x", 2<<20))
	h := w.Serve()
	s := withCheckpoints(h)
	for command, want := range map[string]string{
		"touch ~/outside": "outside the project", "rm -r data": "ignored", "rm -r media": "large", "no-such-program": "may change more",
		"git push nowhere": "network", "sqlite3 absent/app.db 'drop table t'": "cannot",
	} {
		card, _ := s.RunAnswering(Shell(command), wire.Deny)
		Equal(t, command+" is undoable", card.Undoable, false)
		Contains(t, card.Undo, want)
	}
	card, _ := h.Session().RunAnswering(Shell("rm -r absent"), wire.Deny)
	Contains(t, card.Undo, "checkpoints are off")
}

func TestAFailedCheckpointIsReportedAndNeverReplacedByAnOlderOne(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure("[checkpoints]\nmax_files = 3")
	w.Write("src/a", "old")
	s := withCheckpoints(w.Serve())
	s.Run(write("b", "1"))
	s.Start(Shell("rm -r src"))
	card := s.Card()
	for _, name := range []string{"c", "d", "e"} {
		w.Write(name, "")
	}
	s.Answer(card, wire.Once)
	Contains(t, s.Result().Error, "nothing was run", "checkpoint failed")
	s.End()
	Contains(t, fmt.Sprint(All(s.Client, wire.StatusUpdate)), "A checkpoint failed")

	again, result := s.RunAnswering(Shell("rm -r src"), wire.Once)
	Contains(t, again.Undo, "the last checkpoint failed")
	Contains(t, result.CheckpointError, "checkpoint failed")
	Contains(t, s.Refused(wire.InvalidCheckpoint, "slash.exec", Args{"session_id": s.SessionID, "command": "undo"}).Detail, "cannot be undone")
	Equal(t, "the earlier turn's file", w.Read("b"), "1")
}

func TestUndoTakesBackOneTurnAtATime(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("log", "")
	s := withCheckpoints(h)
	h.Model.Script(Calls(Shell("echo 1 >> log")), Say("ok"), Calls(Shell("echo 2 >> log"), Shell("echo 3 >> log")))
	for _, prompt := range []string{"one", "two", "just talk"} {
		s.Turn(prompt)
	}
	var states []string
	for range 3 {
		s.Slash("undo")
		states = append(states, fmt.Sprint(strings.Fields(h.Read("log")), len(s.Now().Messages)))
	}
	Equal(t, "after each", strings.Join(states, ", "), "[1 2 3] 9, [1] 4, [] 0")
}

func TestRollingBackAfterACommitMovesOnlyTheFiles(t *testing.T) {
	t.Parallel()
	Need(t, "git")
	h := Start(t)
	h.Write("a", "old\n")
	s := h.Create(wire.CreateParams{Checkpoints: true, Yolo: true})
	const git = "git -c user.name=t -c user.email=t@example.com "
	s.Run(Shell("git init -q && git add a && " + git + "commit -qm one && echo stashed > a && " + git + "stash -q"))
	s.Run(Shell("echo new > a && " + git + "commit -qam two"))
	state := Shell("git rev-parse HEAD stash; cksum .git/index")
	before := s.Run(state).Output
	Equal(t, "restored", fmt.Sprint(restore(s, wire.RestoreParams{Hash: "1"}).RestoredFiles), "[a]")
	Equal(t, "the file and git's state", h.Read("a")+s.Run(state).Output, "old\n"+before)
}

func TestACommandThatACrashCutShortCanBeRolledBackFromTheCommandLine(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("my notes.txt", "old\n")
	s := withCheckpoints(h)
	s.Start(Shell("echo half > 'my notes.txt'; sleep 309"))
	h.AwaitProcesses("sleep 309", 1)
	h.Signal(syscall.SIGKILL)

	Contains(t, h.Run("", "rollback").Stdout, " 1  ", "before terminal: echo half")
	Contains(t, h.Run("", "rollback", "--diff").Stdout, "-old", "+half")
	Contains(t, h.Run("", "rollback", "1", "--dry-run").Stdout, "my notes.txt")
	Equal(t, "a bad number's exit code", h.Run("", "rollback", "7").Code, 1)
	Equal(t, "backup", h.Run("", "backup", h.UserHome+"/home.zip").Code, 0)

	h.Env = append(h.Env, "SIDECAR_HOME="+h.UserHome+"/restored")
	Equal(t, "restore", h.Run("", "restore", h.UserHome+"/home.zip").Code, 0)
	Contains(t, h.Run("", "rollback", "1", "my notes.txt").Stdout, "Restored")
	Equal(t, "content", h.Read("my notes.txt"), "old\n")
}
