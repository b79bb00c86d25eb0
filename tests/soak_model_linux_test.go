package tests

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	. "github.com/sidecar/sidecar/tests/harness"
)

// A call's id is its kind and a number that no other call has. Its command first appends the id to the
// project's marks, so the file system says what has run, whatever sidecar has recorded.
const (
	marksFile = "marks"
	gatedCall = "gated"
	slowCall  = "slow"
)

// sleeperOf is the command line of the processes that a call leaves running.
func sleeperOf(callID string) string {
	_, number, _ := strings.Cut(callID, "-")
	return "sleep 600." + number
}

func (s *soak) newCall(random *rand.Rand) Call {
	kinds := []string{"plain", "plain", "plain", gatedCall, gatedCall, gatedCall, gatedCall, "edit", "edit", "write", "write", "write", "job", "detach", slowCall}
	kind := kinds[random.IntN(len(kinds))]
	id := fmt.Sprint(kind, "-", s.lastCall.Add(1))
	mark, sleep := fmt.Sprintf("echo +%s >> %s && echo did-%[1]s.", id, marksFile), sleeperOf(id)
	call := Shell(mark)
	switch kind {
	case gatedCall:
		call = Shell("rm -rf absent; " + mark)
	case "edit":
		call = Shell(mark + "; echo " + id + " >> src/kept; mv src/moved src/" + id)
	case "write":
		call = write("new/"+id, id)
	case "job":
		call = Tool("terminal", Args{"command": mark + "; " + sleep, "background": true})
	case "detach":
		call = Shell(fmt.Sprintf("%s; setsid %s & (%[2]s &)", mark, sleep))
	case slowCall:
		call = Tool("terminal", Args{"command": fmt.Sprintf("%s; setsid %s & %[2]s", mark, sleep), "timeout": 1})
	}
	call.ID = id
	return call
}

// reply streams text, and for up to three steps of a turn a batch of calls after it.
func (s *soak) reply(request Request) Reply {
	input, step := "", 0
	for _, m := range request.Messages {
		switch m.Role {
		case "user":
			input, step = m.Text(), 0
		case "assistant":
			step++
		}
	}
	random := randomFor(input, step)
	var calls []Call
	if step < 3 {
		for range random.IntN(4) {
			calls = append(calls, s.newCall(random))
		}
	}
	return func(w http.ResponseWriter, r *http.Request) {
		words := 1 + random.IntN(6)
		if s.cutNext.CompareAndSwap(true, false) {
			for _, call := range calls {
				s.ledger.forbid(call.ID, "its reply was cut")
			}
			w = &cutStream{w, random, random.IntN(words + len(calls) + 1)}
		}
		for n := range words {
			Delta(w, Args{"content": fmt.Sprintf("%s/%d/%d ", input, step, n)})
			time.Sleep(time.Millisecond)
		}
		if calls == nil {
			Finish(w, "stop")
		} else {
			Calls(calls...)(w, r)
		}
	}
}

// cutStream hangs up somewhere in the first half of a chunk.
type cutStream struct {
	http.ResponseWriter
	random      *rand.Rand
	wholeChunks int
}

func (c *cutStream) Flush() { c.ResponseWriter.(http.Flusher).Flush() }

func (c *cutStream) Write(chunk []byte) (int, error) {
	if c.wholeChunks--; c.wholeChunks >= 0 {
		return c.ResponseWriter.Write(chunk)
	}
	_, _ = c.ResponseWriter.Write(chunk[:c.random.IntN(len(chunk)/2)])
	c.Flush()
	panic(http.ErrAbortHandler)
}
