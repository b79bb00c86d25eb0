package tests

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// smallDisk mounts a file system of 16 MiB on dir. Unlike a limit on file size, it can
// really run out: new pages fail while overwrites succeed, and a mapped file can fault.
func smallDisk(t *testing.T, dir string) (fill, free func()) {
	Must(t, unix.Mount("tmpfs", dir, "tmpfs", 0, "size=16m,mode=700"))
	t.Cleanup(func() { Must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	ballast := filepath.Join(dir, "ballast.log")
	fill = func() {
		if err := os.WriteFile(ballast, make([]byte, 16<<20), 0o600); !errors.Is(err, unix.ENOSPC) {
			t.Fatalf("the disk did not fill: %v", err)
		}
	}
	return fill, func() { Must(t, os.Remove(ballast)) }
}

func TestAHomeThatRunsOutOfSpaceLosesNothing(t *testing.T) {
	t.Parallel()
	if !InOwnNamespace(t, "mount", "true") {
		return
	}
	w := NewWorld(t)
	fill, free := smallDisk(t, w.Home)
	h := w.Serve()
	s := h.Session()
	s.Turn("remember this")
	s.Start(risky("a"))
	card := s.Card()
	fill()
	s.Answer(card, wire.Once)
	Contains(t, s.End().FailureReason, "storage_unavailable", "free space")
	Equal(t, "ran", h.Exists("a"), false)
	s.Refused(wire.StorageUnavailable, "prompt.submit", Args{"session_id": s.SessionID, "text": strings.Repeat("long ", 2000)})

	h.Signal(syscall.SIGKILL)
	free()
	fill()
	refused := w.Run("", "run", "hello")
	Equal(t, "a start without room", refused.Code, 1)
	Contains(t, refused.Stderr, "disk is full", "free space in "+w.Home)

	free()
	s = w.Serve().Resume(s.SessionID)
	lost := s.Snapshot.Pending[0]
	Do(s.Client, wire.PromptResolveUnknown, wire.ResolveParams{
		InputRef: wire.InputRef{SessionRef: s.SessionRef, AdmissionID: lost.AdmissionID}, ExecutionGeneration: s.Snapshot.ExecutionGeneration,
	})
	Equal(t, "with room again", s.Turn("again").Status, wire.TurnComplete)
	Contains(t, w.Model.Last().Conversation(), "remember this")
}

func TestAProjectThatRunsOutOfSpaceKeepsItsFiles(t *testing.T) {
	t.Parallel()
	if !InOwnNamespace(t, "mount", "true") {
		return
	}
	w := NewWorld(t)
	fill, free := smallDisk(t, w.Project)
	long := strings.Repeat("the user's line\n", 2000)
	w.Write("short", "mine\n")
	w.Write("long", long)
	w.Write(".gitignore", "*.log\n")
	s := w.Serve().Create(wire.CreateParams{Checkpoints: true, Yolo: true})
	s.Run(Shell("echo cut > long"))
	s.Run(Tool("read_file", Args{"path": "short"}))
	fill()
	for _, call := range []Call{write("short", long), Tool("patch", Args{"path": "short", "old_string": "mine", "new_string": long})} {
		Contains(t, s.Run(call).Error, "no space")
		Equal(t, "the file", w.Read("short"), "mine\n")
	}
	checkpoints := Do(s.Client, wire.RollbackList, s.SessionRef).Checkpoints
	first := wire.RestoreParams{Hash: checkpoints[len(checkpoints)-1].Hash}
	Contains(t, restore(s, first).Error, "long", "no space")
	Equal(t, "after a restore without room", w.Read("long"), "cut\n")

	free()
	restore(s, first)
	Equal(t, "restored", w.Read("long") == long, true)
	left, err := os.ReadDir(w.Project)
	Must(t, err)
	Equal(t, "the project", fmt.Sprint(left), "[- .gitignore - long - short]")
}

func TestAHookThatIsPlantedWithoutSpaceIsStillOnTheCard(t *testing.T) {
	t.Parallel()
	if !InOwnNamespace(t, "mount", "true") {
		return
	}
	w := worldWithRepository(t)
	fill, free := smallDisk(t, w.Home)
	b := startBox(t, w)
	w.Write("plant.sh", "#!/bin/sh\necho begun; until [ -e go ]; do sleep 0.01; done; echo true > .git/hooks/pre-commit\n")
	b.Start(Shell("./plant.sh"))
	awaitOutput(b.Session, "begun")
	fill()
	w.Write("go", "")
	b.End()
	free()
	card, _ := b.RunAnswering(unconfined("git status"), "deny")
	Contains(t, card.Effects[len(card.Effects)-1].Text, ".git/hooks/pre-commit")
}
