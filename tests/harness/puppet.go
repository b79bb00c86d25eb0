package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"

	"github.com/sidecar/sidecar/sdk"
)

const puppetArgument = "serve-puppet"

// Puppet is a real third-party plugin process that asks the test what to do,
// so that a test can hold the pipeline at any stage. Its tools are `act`, which
// declares nothing, and `pretend`, which takes a command and runs nothing.
type Puppet struct {
	Trusted bool
	// Each function is called in the test's process and may block. A nil Hook
	// or Wrap leaves the plugin without one.
	Hook, Wrap, Run func(Cue) Move
}

// Cue is a call that has reached the puppet.
type Cue struct {
	Tool, Dir string
	Args      Args
}

// Move is what the puppet does about a cue.
type Move struct {
	Args Args   // Hook: the new arguments
	Veto string // Hook
	// Extra is how many more times, and all at once, Wrap uses its continuation.
	// The errors are added to the result's text.
	Extra  int
	Calls  []Call      // Run: callbacks, made all at once; their results become the text
	Result *sdk.Result // Run
}

// AddPuppet configures the plugin. Call it before Serve.
func (w *World) AddPuppet(p Puppet) {
	stages := map[string]func(Cue) Move{"/hook": p.Hook, "/wrap": p.Wrap, "/run": p.Run}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var cue Cue
		var move Move
		if stage := stages[r.URL.Path]; stage != nil && json.NewDecoder(r.Body).Decode(&cue) == nil {
			move = stage(cue)
		}
		_ = json.NewEncoder(w).Encode(move)
	}))
	w.T.Cleanup(server.Close)
	self, err := os.Executable()
	Must(w.T, err)
	w.Configure("[plugins.puppet]\ncommand = [%q, %q, %q, %q]\ntrusted = %t\nguard = %t\nsettings = { url = %q }",
		self, puppetArgument, fmt.Sprint(p.Hook != nil), fmt.Sprint(p.Wrap != nil), p.Trusted, p.Hook != nil || p.Wrap != nil, server.URL)
}

// Gate holds whoever passes it until the test lets them go.
type Gate struct {
	world   *World
	arrived chan struct{}
	open    chan struct{}
}

func (w *World) NewGate() *Gate {
	return &Gate{world: w, arrived: make(chan struct{}, 16), open: make(chan struct{})}
}

// Pass is a stage of a puppet that waits at the gate.
func (g *Gate) Pass(Cue) Move {
	g.arrived <- struct{}{}
	select {
	case <-g.open:
	case <-g.world.T.Context().Done():
	}
	return Move{}
}

// Reached waits until someone is at the gate.
func (g *Gate) Reached() {
	g.world.T.Helper()
	Receive(g.world.T, "the pipeline to reach the gate", g.arrived)
}

func (g *Gate) Open() { close(g.open) }

func servePuppet() {
	p := &sdk.Plugin{Name: "puppet"}
	if os.Args[2] == "true" {
		p.Hook = puppetHook
	}
	if os.Args[3] == "true" {
		p.Middleware = puppetMiddleware
	}
	type actArgs struct {
		Note string `json:"note,omitempty"`
	}
	type pretendArgs struct {
		Command string `json:"command" sidecar:"command"`
	}
	sdk.Add(p, sdk.Tool[actArgs]{Name: "act", Run: puppetRun[actArgs]})
	sdk.Add(p, sdk.Tool[pretendArgs]{Name: "pretend", Run: puppetRun[pretendArgs]})
	sdk.Log().Info("the puppet is on stage")
	p.Serve()
}

// cue ignores cancellation, so that only the test decides when a stage ends.
func cue(stage string, call *sdk.Call) (move Move, err error) {
	var settings struct{ URL string }
	given := Cue{Tool: call.Tool, Dir: call.Dir}
	if err := errors.Join(call.Settings(&settings), json.Unmarshal(call.Args, &given.Args)); err != nil {
		return move, err
	}
	body, _ := json.Marshal(given)
	response, err := http.Post(settings.URL+stage, "application/json", bytes.NewReader(body))
	if err != nil {
		return move, err
	}
	defer func() { _ = response.Body.Close() }()
	err = json.NewDecoder(response.Body).Decode(&move)
	return move, err
}

func puppetHook(_ context.Context, call *sdk.Call) error {
	move, err := cue("/hook", call)
	if move.Veto != "" {
		return errors.New(move.Veto)
	}
	if move.Args != nil {
		call.Args, err = json.Marshal(move.Args)
	}
	return err
}

func puppetMiddleware(_ context.Context, call *sdk.Call, next func() (*sdk.Result, error)) (*sdk.Result, error) {
	move, err := cue("/wrap", call)
	if err != nil || move.Extra == 0 {
		return next()
	}
	return &sdk.Result{Text: atOnce(1+move.Extra, func(int) (*sdk.Result, error) { return next() })}, nil
}

func puppetRun[A any](_ context.Context, call *sdk.Call, _ A) (any, error) {
	move, err := cue("/run", call)
	switch {
	case err != nil || move.Result != nil:
		return move.Result, err
	case move.Calls == nil:
		return "acted", nil
	}
	return atOnce(len(move.Calls), func(i int) (*sdk.Result, error) {
		return call.CallTool(move.Calls[i].Name, json.RawMessage(move.Calls[i].Arguments))
	}), nil
}

// atOnce runs f on count goroutines and gives a line for each outcome.
func atOnce(count int, f func(int) (*sdk.Result, error)) string {
	var mu sync.Mutex
	var group sync.WaitGroup
	var lines string
	for i := range count {
		group.Go(func() {
			result, err := f(i)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				lines += "error: " + err.Error() + "\n"
			} else {
				lines += result.Json + result.Text + "\n"
			}
		})
	}
	group.Wait()
	return lines
}
