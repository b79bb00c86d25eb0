package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func slashRefusal(s *Session, reason wire.Reason, command string) string {
	s.T.Helper()
	return s.Refused(reason, "slash.exec", Args{"session_id": s.SessionID, "command": command}).Detail
}

func TestUndoKeepsTheUsersEditsAfterACheckpointTakenByHand(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("a", "old")
	s := withCheckpoints(h)
	s.Slash("checkpoint")
	s.Run(Shell("chmod u+r a"))
	h.Write("a", "mine")
	Contains(t, s.Slash("undo"), "Kept your edits in:\n  a\n")
	Equal(t, "the user's file", h.Read("a"), "mine")
}

func TestUndoLeavesAnotherSessionsWorkAlone(t *testing.T) {
	t.Parallel()
	h := Start(t)
	first, second := withCheckpoints(h), withCheckpoints(h)
	first.Run(Shell("echo 1 > firsts; echo 1 > both"))
	second.Run(Shell("echo 2 > seconds; echo 2 >> both"))
	tree := func() string { return fmt.Sprintf("%q", []string{h.Read("firsts"), h.Read("seconds"), h.Read("both")}) }
	Contains(t, first.Slash("undo"), "Deleted:\n  firsts\nKept your edits in:\n  both\nTook")
	Equal(t, "after the undo", tree(), `["" "2\n" "1\n2\n"]`)
	restore(first, wire.RestoreParams{Hash: "3"})
	Equal(t, "after a rollback, which is the folder's", tree(), `["" "" ""]`)
}

func TestATurnWithMoreCallsThanCheckpointsAreKeptCanBeUndone(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure("[checkpoints]\nkeep = 3")
	w.Write("a", "old")
	var calls []Call
	for i := range 6 {
		calls = append(calls, Shell(fmt.Sprint("echo ", i, " > a")))
	}
	w.Model.Script(Calls(calls...))
	s := withCheckpoints(w.Serve())
	s.Turn("edit")
	Equal(t, "checkpoints", strings.ReplaceAll(checkpointMessages(s), "before terminal: echo ", ""), "5 > a | 4 > a | 0 > a")
	s.Slash("undo")
	Equal(t, "content", w.Read("a"), "old")
}

func TestUndoSaysWhenItsCheckpointWasPruned(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure("[checkpoints]\nkeep = 2")
	h := w.Serve()
	s, other := withCheckpoints(h), withCheckpoints(h)
	s.Run(write("a", "1"))
	other.Run(write("b", "1"))
	other.Run(write("c", "1"))
	Contains(t, slashRefusal(s, wire.InvalidCheckpoint, "undo"), "no longer kept", "/rollback")
	Equal(t, "files and messages", fmt.Sprint(w.Read("a"), len(s.Now().Messages)), "12")
}

func TestMistypedUndoCommandsAreRefused(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := withCheckpoints(h)
	s.Run(write("two\nlines", "1"))
	Contains(t, slashRefusal(s, wire.InvalidParams, "undo --dry-run"), "/rollback")
	Contains(t, slashRefusal(s, wire.InvalidCheckpoint, "diff typo"), "no such checkpoint")
	for _, letter := range "abcdef" {
		slashRefusal(s, wire.InvalidCheckpoint, "rollback "+string(letter))
	}
	Equal(t, "an unknown hash's diff", Do(s.Client, wire.RollbackDiff, wire.DiffParams{SessionRef: s.SessionRef, Hash: "abcdef12"}), wire.Diff{})
	Contains(t, s.Slash("undo"), `"two\nlines"`)
}

func TestOnlyARestoreThatKeepsEditsListsThem(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("a", "old")
	s := withCheckpoints(h)
	hash := Do(s.Client, wire.RollbackCreate, wire.CheckpointParams{SessionRef: s.SessionRef}).Hash
	edited := func() string {
		h.Write("a", "mine")
		return fmt.Sprint(must(s.Client, "rollback.restore", Args{"session_id": s.SessionID, "hash": hash, "all": nil})["skipped_user_edits"], " ", h.Read("a"))
	}
	Equal(t, "before the agent has written", edited(), "<nil> old")
	s.Run(write("b", "1"))
	s.Run(Shell("rm b"))
	Equal(t, "after a write that was reverted", edited(), "[a] mine")
}

func TestADeletedProjectCanBeRolledBack(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("src/a", "old")
	s := withCheckpoints(h)
	_, result := s.RunAnswering(Shell("rm -r ../project"), wire.Once)
	Contains(t, result.CheckpointError, "a rollback makes it anew")
	Equal(t, "restored", fmt.Sprint(restore(s, wire.RestoreParams{Hash: "1"}).RestoredFiles, h.Read("src/a")), "[src/a]old")
}

func TestTheCardJudgesTheWholeCallAndWhatItsWildcardsMatch(t *testing.T) {
	t.Parallel()
	h := Start(t)
	for _, name := range []string{".git/HEAD", "src/a", "old1/a", "old2/a", h.UserHome + "/out/f"} {
		h.Write(name, "x")
	}
	Must(t, os.Symlink("../out", h.Path("link")))
	Must(t, os.Symlink("../../out/f", h.Path("src/l")))
	s := withCheckpoints(h)
	for command, want := range map[string]string{
		"rm -r old*": "can be undone", "rm -r link src/*": "can be undone", "cd src && export A=1 && ls && rm -r a 2>/dev/null; mkdir b": "can be undone",
		"rm -r l*/f": "outside the project", "rm -r old1; tee src/*": "outside the project", "rm -r .g*": "inside .git",
		"rm -r src/$(cat src/a)": "only known when it runs", "rm -r $(cat src/a)": "only known when it runs",
		"rm -r old1; npm install": "cannot", "rm -r old1; git commit -am x": "cannot", "rm -r old1; make": "may change more",
	} {
		card, _ := s.RunAnswering(Shell(command), wire.Deny)
		Contains(t, command+": "+card.Undo, want)
	}
}

func TestAWriteThroughAShortenedOptionIsTheAgents(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("a", "2\n1\n")
	Equal(t, "changed", fmt.Sprint(withCheckpoints(h).Run(Shell("sort --out a a")).ChangedFiles), "[{a modified}]")
}
