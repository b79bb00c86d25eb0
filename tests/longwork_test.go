package tests

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func isSummaryRequest(r Request) bool { return strings.Contains(r.Messages[0].Text(), "Summarize it") }

// readsForever has the model make steps calls that each print 6 KB, and refuse a request over limit tokens.
func readsForever(h *Host, steps, limit int) (refusals *atomic.Int32) {
	refusals = new(atomic.Int32)
	h.Model.Always(func(r Request) Reply {
		switch tokens := len(r.Body) / 4; {
		case tokens > limit:
			refusals.Add(1)
			return Refuse(400, fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", limit, tokens))
		case isSummaryRequest(r):
			return Say("THE SUMMARY")
		case steps == 0:
			return Say("finished")
		}
		steps--
		return Calls(Shell(fmt.Sprintf("printf %%06000d %d", steps)))
	})
	return refusals
}

func TestTheHistoryIsCompactedBeforeTheWindowFills(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure("[model]\ncontext_window = 12000")
	h := w.Serve()
	refusals := readsForever(h, 20, 12000)
	s := h.Session()
	Equal(t, "the end", s.Turn("read everything").Text, "finished") // the model checks that no call lost its result
	Equal(t, "refusals", refusals.Load(), 0)
	Contains(t, h.Model.Last().Conversation(), "THE SUMMARY\nuser: read everything")
	Contains(t, fmt.Sprint(All(s.Client, wire.StatusUpdate)), "compacting")
	Equal(t, "stored messages", len(s.Now().Messages), 42)

	h.Signal(syscall.SIGKILL)
	h.Serve().Resume(s.SessionID).Turn("and then?")
	Contains(t, h.Model.Last().Conversation(), "THE SUMMARY", "and then?")
	Equal(t, "refusals after a restart", refusals.Load(), 0)
}

func TestAnOverflowTeachesTheRealWindow(t *testing.T) {
	t.Parallel()
	h := Start(t)
	refusals := readsForever(h, 20, 12000)
	s := h.Session()
	end := s.Turn("read everything")
	Equal(t, "the end", fmt.Sprint(end.Text, refusals.Load(), end.Usage.ContextMax), "finished1 12000")

	Contains(t, s.Turn(strings.Repeat("too long ", 10_000)).FailureReason, "send a shorter message")
	Equal(t, "the next turn", s.Turn("never mind").Text, "finished")
}

func TestCompressingByHandKeepsTheTranscript(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	for _, prompt := range []string{"one", "two", "three"} {
		s.Turn(prompt)
	}
	Equal(t, "preview", *s.Mutate("compress", Args{"preview": true, "keep_last": 1}).Compressed, 4)
	h.Model.Script(Refuse(400, "no"), Say("THE SUMMARY"))
	s.Refused(wire.ModelFailed, "session.mutate", s.Mutation("compress", Args{}))
	s.Mutate("compress", Args{"keep_last": 1, "focus": "the numbers"})
	Contains(t, h.Model.Last().Body, "the numbers", "user: two")
	s.Turn("four")
	Contains(t, h.Model.Last().Conversation(), "THE SUMMARY\nuser: three\nassistant: done\nuser: four")

	s.Mutate("rewind", Args{"target_message_id": s.Now().Messages[2].RowID})
	s.Turn("again")
	Equal(t, "after a rewind into the summary", h.Model.Last().Conversation(), "user: one\nassistant: done\nuser: again")
}

func TestAServerThatTruncatesSilentlyIsNoticed(t *testing.T) {
	t.Parallel()
	for window, want := range map[int]int{4096: 1, 1 << 20: 0} {
		h := Start(t)
		h.Model.Always(func(r Request) Reply {
			return func(w http.ResponseWriter, _ *http.Request) {
				Delta(w, Args{"content": "ok"})
				_, _ = fmt.Fprintf(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d}}`+"\n\n", min(window, len(r.Body)/4))
			}
		})
		s := h.Session()
		s.Turn(strings.Repeat("word ", 2000))
		s.Turn(strings.Repeat("word ", 2000))
		Equal(t, fmt.Sprint("warnings with a window of ", window), strings.Count(fmt.Sprint(All(s.Client, wire.StatusUpdate)), "truncate"), want)
	}
}

func TestAModelThatRepeatsAFailingCallIsToldAndThenStopped(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Always(func(Request) Reply { return Calls(Shell("false")) })
	s := h.Session()
	Contains(t, s.Turn("go").FailureReason, "same failing call of terminal 6 times")
	requests := h.Model.Requests()
	Equal(t, "requests", len(requests), 6)
	Lacks(t, requests[2].Conversation(), "change your approach")
	Contains(t, requests[3].Conversation(), "change your approach")

	h.Model.Script(slices.Repeat([]Reply{Calls(Shell("false")), Calls(Shell("true"))}, 7)...)
	h.Model.Always(nil)
	Equal(t, "with work in between", s.Turn("edit and test").Status, wire.TurnComplete)
}
