package tests

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// The schedule of each round is drawn from its seed; where it meets the host's own timing varies.
func TestRandomBatchesKeepTheirInvariants(t *testing.T) {
	t.Parallel()
	h := Start(t)
	for seed := range uint64(120) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			world := *h.World
			world.T = t
			round := batchRound{Host: &Host{World: &world, ReadyLine: h.ReadyLine}, random: rand.New(rand.NewPCG(seed, 0)), log: fmt.Sprint("log", seed)}
			round.play()
			round.check()
		})
	}
}

type batchRound struct {
	*Host
	random  *rand.Rand
	log     string
	gated   map[string]bool // by call id
	watcher *Session        // sees every event and does nothing
}

func (r *batchRound) play() {
	r.gated = map[string]bool{}
	var calls []Call
	for i := range 1 + r.random.IntN(5) {
		id := fmt.Sprint("c", i+1)
		command := fmt.Sprintf("echo %s >> %s; exit %d", id, r.log, r.random.IntN(4)/3)
		if r.gated[id] = r.random.IntN(4) > 0; r.gated[id] {
			command = "rm -rf absent; " + command
		}
		calls = append(calls, Shell(command))
	}
	r.Model.Script(Calls(calls...))
	r.watcher = r.Create(wire.CreateParams{BatchApprovals: r.random.IntN(5) > 0})
	actor := r.Resume(r.watcher.SessionID)
	actor.Submit("go")

	for over := false; !over; {
		event := r.watcher.Event()
		over = event.Type == wire.MessageComplete.Type
		if !slices.Contains([]string{"approval.request", "approval.settled", "tool.start", "tool.complete"}, event.Type) {
			continue
		}
		switch r.random.IntN(24) {
		case 0:
			actor.Interrupt()
		case 1, 2:
			Do(actor.Client, wire.ConfigSet, wire.ConfigSetParams{SessionRef: actor.SessionRef, Key: "yolo"})
		case 3, 4:
			actor.Close()
			actor = r.Resume(actor.SessionID)
		case 5, 6: // a second answer, or a late one
			if cards := All(r.watcher.Client, wire.ApprovalRequest); len(cards) > 0 {
				r.answer(actor, cards)
			}
		}
		// One answer for each approval event is enough to end every wait.
		if open := actor.OpenRequests(); len(open) > 0 {
			r.answer(actor, open)
		}
	}
	Equal(r.T, "requests left open", len(actor.OpenRequests()), 0)
}

func (r *batchRound) answer(actor *Session, cards []wire.Prompt) {
	choice := []string{wire.Once, wire.Once, wire.Once, wire.Deny}[r.random.IntN(4)]
	if _, err := actor.Raw("approval.respond", actor.Response(cards[r.random.IntN(len(cards))], choice)); !errors.Is(err, wire.StaleGeneration) {
		Must(r.T, err)
	}
}

func (r *batchRound) check() {
	callOf, endings := map[string]string{}, map[string]int{}  // by request id
	permitted, started := map[string]bool{}, map[string]int{} // by call id
	var results []string
	yolo := false // whether it has been on since the previous call ended
	mode := ""
	for _, event := range r.watcher.Seen {
		if state, ok := client.Payload(wire.SessionInfo, event); ok {
			mode = state.ApprovalMode
			yolo = yolo || mode == "yolo"
		} else if card, ok := client.Payload(wire.ApprovalRequest, event); ok {
			callOf[card.PromptID], permitted[card.ToolID] = card.ToolID, false
		} else if settled, ok := client.Payload(wire.ApprovalSettled, event); ok {
			endings[settled.PromptID]++
			permitted[callOf[settled.PromptID]] = settled.Choice == wire.Once
		} else if start, ok := client.Payload(wire.ToolStart, event); ok {
			started[start.ToolID]++
			if r.gated[start.ToolID] && !permitted[start.ToolID] && !yolo {
				r.T.Errorf("%s started without its own permit", start.ToolID)
			}
		} else if end, ok := client.Payload(wire.ToolComplete, event); ok {
			results, yolo = append(results, end.ToolID), mode == "yolo"
			if end.IsError && started[end.ToolID] > 0 {
				clear(permitted) // a failed command voids them
			}
		}
	}
	for id := range callOf {
		Equal(r.T, "endings of a request", endings[id], 1)
	}
	Equal(r.T, "results", fmt.Sprint(results), fmt.Sprint(slices.Sorted(maps.Keys(r.gated))))
	ran := strings.Fields(r.Read(r.log))
	for i, id := range ran {
		if started[id] != 1 || i > 0 && ran[i-1] >= id {
			r.T.Errorf("%s ran unannounced, twice or out of order: %v", id, ran)
		}
	}
	if r.T.Failed() {
		r.T.Log(r.watcher.Types())
	}
}
