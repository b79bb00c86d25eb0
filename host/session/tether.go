package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk/wire"
)

const maxLentServers = 32

// Tether starts a client's MCP servers, and waits for them unless the client is gone.
// release ends them and the client's inputs.
func (s *Session) Tether(p wire.TetherParams, gone <-chan struct{}) (result wire.Tethered, release func(), err error) {
	if p.InputPrefix == "" {
		return result, nil, wire.Invalid("input_prefix", "is empty, which would match everybody's inputs; use a random one")
	} else if len(p.MCPServers) > maxLentServers {
		return result, nil, wire.Invalid("mcp_servers", "more than %d; switch some off", maxLentServers)
	}
	if len(p.MCPServers) == 0 {
		return wire.Tethered{Problems: []wire.Problem{}}, func() { s.stopInputs(p.InputPrefix) }, nil
	}
	s.mu.Lock()
	dir, path := s.project, s.shell.client["PATH"]
	s.mu.Unlock()
	if s.options.Remote != "" {
		dir = ""
	}
	starting, giveUp := context.WithCancel(s.life)
	defer giveUp()
	go func() {
		select {
		case <-gone:
			giveUp()
		case <-starting.Done():
		}
	}()
	lent, problems := s.manager.plugins.Lend(starting, p.MCPServers, dir, path)
	if earlier := s.lent.Swap(lent); earlier != nil {
		earlier.Stop()
	}
	unwatch := context.AfterFunc(s.life, lent.Stop)
	return wire.Tethered{Problems: problems}, func() {
		s.stopInputs(p.InputPrefix)
		unwatch()
		s.lent.CompareAndSwap(lent, nil)
		lent.Stop()
	}, nil
}

// stopInputs goes from the last to the first, so that the end of one does not start the next.
func (s *Session) stopInputs(prefix string) {
	s.mu.Lock()
	inputs := slices.DeleteFunc(slices.Clone(s.queue), func(in store.Input) bool { return !strings.HasPrefix(in.InputID, prefix) })
	s.mu.Unlock()
	for _, in := range slices.Backward(inputs) {
		ref := wire.InputRef{AdmissionID: in.ID}
		if _, err := s.Cancel(ref); !errors.Is(err, wire.StaleGeneration) {
			continue
		}
		if started, err := s.Receipt(wire.ReceiptParams{InputRef: ref}); err == nil && started.ExecutionGeneration != nil {
			_, _ = s.Interrupt(wire.InterruptParams{ExecutionGeneration: started.ExecutionGeneration}) // stale if it has just ended
		}
	}
}

// withLentTools adds those of a client's MCP servers, which never take the name of another.
func (s *Session) withLentTools(tools tool.Set) tool.Set {
	lent := s.root().lent.Load()
	if lent == nil {
		return tools
	}
	return slices.Concat(tools, slices.DeleteFunc(slices.Clone(lent.Tools()), func(t *tool.Tool) bool { return tools.Find(t.Name) != nil }))
}
