package tests

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// grownHome has this many sessions, the last of which has as many messages of 400 bytes. It returns that one's id.
func grownHome(b *testing.B, size int) (*World, string) {
	h := Start(b)
	c, id := h.Connect(), ""
	var batch []Args
	for n := range size {
		id = fmt.Sprint("session-", n)
		messages := make([]Args, 2)
		if n == size-1 {
			messages = make([]Args, size)
		}
		for i := range messages {
			messages[i] = Args{"role": []string{"user", "assistant"}[i%2], "content": strings.Repeat("some words ", 36)}
		}
		if batch = append(batch, Args{"id": id, "title": id, "messages": messages}); len(batch) == 500 {
			must(c, "session.mutate", Args{"session_id": batch[0]["id"], "request_id": id, "expected_revision": 0, "operation": "import", "payload": Args{"sessions": batch}})
			batch = nil
		}
	}
	h.Signal(syscall.SIGTERM)
	return h.World, id
}

// Start-up and listing must not grow with a home; the rest at most in step with a session.
func BenchmarkScale(b *testing.B) {
	for _, size := range []int{1_000, 10_000} {
		w, id := grownHome(b, size)
		ref := wire.SessionRef{SessionID: id}
		measure := func(name string, work func()) {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					work()
				}
			})
		}
		measure("start and stop", func() { w.Serve().Signal(syscall.SIGTERM) })
		h := w.Serve()
		c := h.Connect()
		measure("list", func() { Do(c, wire.SessionList, wire.ListParams{}) })
		measure("resume", func() {
			snapshot := Do(c, wire.SessionResume, wire.ResumeParams{SessionID: id})
			Do(c, wire.SessionDetach, wire.DetachParams{SessionRef: ref, SubscriptionID: snapshot.SubscriptionID})
		})
		measure("export", func() { Do(c, wire.SessionExport, wire.ExportParams{SessionRef: ref}) })
		s := h.Resume(id)
		measure("turn", func() { s.Turn("hi") })
	}
}
