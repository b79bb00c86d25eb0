package editor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/sidecar/sidecar/host/cli/chat"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// link is one session's connection to the host. Each has its own, so that a slow
// request holds up no other session, and closing it ends what is tethered to it.
type link struct {
	client *client.Client
	ref    wire.SessionRef
	ended  chan struct{} // closed once its last event has been shown

	// What the session begins with.
	snapshot wire.Snapshot
	commands []acp.AvailableCommand
	notes    []string
}

func send[P, R any](l *link, method wire.Method[P, R], params P) (R, error) {
	return client.Call(context.Background(), l.client, method, params)
}

// connect subscribes, and hands over what the host keeps in memory only.
func (s *session) connect(withHistory bool) (*link, error) {
	c, err := s.agent.host.Attach()
	if err != nil {
		return nil, err
	}
	l := &link{client: c, ended: make(chan struct{})}
	err = s.subscribe(l, withHistory)
	if err == nil {
		err = l.tether(s.inputPrefix, s.servers)
	}
	if err == nil {
		err = l.unblock()
	}
	if err == nil {
		err = l.listCommands()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return l, nil
}

func (s *session) subscribe(l *link, withHistory bool) (err error) {
	create := s.agent.host.NewSession()
	if create.Cwd = s.cwd; s.id == "" {
		l.snapshot, err = send(l, wire.SessionCreate, create)
	} else {
		l.snapshot, err = send(l, wire.SessionResume, wire.ResumeParams{
			SessionID: string(s.id), OmitMessages: !withHistory, APIKey: create.APIKey, BaseURL: create.BaseURL, ClientEnv: create.ClientEnv,
		})
	}
	l.ref.SessionID = l.snapshot.SessionID
	return err
}

func (l *link) tether(inputPrefix string, servers []acp.McpServer) error {
	params := wire.TetherParams{SessionRef: l.ref, InputPrefix: inputPrefix}
	for _, server := range servers {
		values := map[string]string{}
		if stdio := server.Stdio; stdio != nil {
			for _, variable := range stdio.Env {
				values[variable.Name] = variable.Value
			}
			params.MCPServers = append(params.MCPServers, wire.MCPServer{Name: stdio.Name, Command: append([]string{stdio.Command}, stdio.Args...), Env: values})
		} else if remote := server.Http; remote != nil {
			for _, header := range remote.Headers {
				values[header.Name] = header.Value
			}
			params.MCPServers = append(params.MCPServers, wire.MCPServer{Name: remote.Name, URL: remote.Url, Headers: values})
		} else {
			l.notes = append(l.notes, "An MCP server was left out for its transport; use stdio or streamable HTTP.")
		}
	}
	tethered, err := send(l, wire.SessionTether, params)
	for _, problem := range tethered.Problems {
		l.notes = append(l.notes, problem.Text+"; "+problem.Mend)
	}
	return err
}

// unblock frees a queue that waits for a key, or behind a turn that was lost in a crash.
func (l *link) unblock() error {
	if l.snapshot.Info.NeedsKey { // The editor has none, so the host's own is all there is.
		if _, err := send(l, wire.SessionSetKey, wire.KeyParams{SessionRef: l.ref}); err != nil {
			return err
		}
	}
	text, resolve, found := chat.LostTurn(l.snapshot)
	if !found {
		return nil
	}
	l.notes = append(l.notes, chat.LostNotice+firstLine(text))
	_, err := send(l, wire.PromptResolveUnknown, resolve)
	return err
}

// unoffered are the slash commands for what an editor does in its own way, or not at all.
var unoffered = []string{"approve", "deny", "busy", "verbose", "voice"}

func (l *link) listCommands() error {
	catalog, err := send(l, wire.CommandsCatalog, wire.AnySession{})
	for _, pair := range catalog.Pairs {
		command := acp.AvailableCommand{Name: strings.TrimPrefix(pair[0], "/"), Description: pair[1]}
		if words := catalog.Sub[pair[0]]; len(words) > 0 {
			command.Input = &acp.AvailableCommandInput{Unstructured: &acp.UnstructuredCommandInput{Hint: strings.Join(words, " | ")}}
		}
		if !slices.Contains(unoffered, command.Name) {
			l.commands = append(l.commands, command)
		}
	}
	return err
}

// interrupt fails only if the turn or the host has ended, which the events will say.
func (l *link) interrupt(generation *int64) {
	_, _ = send(l, wire.SessionInterrupt, wire.InterruptParams{SessionRef: l.ref, ExecutionGeneration: generation})
}

// stop ends an input, whether it waits or runs.
func (l *link) stop(admission string) {
	input := wire.InputRef{SessionRef: l.ref, AdmissionID: admission}
	if _, err := send(l, wire.PromptCancel, input); !errors.Is(err, wire.StaleGeneration) {
		return
	}
	if receipt, err := send(l, wire.PromptReceipt, wire.ReceiptParams{InputRef: input}); err == nil && receipt.ExecutionGeneration != nil {
		l.interrupt(receipt.ExecutionGeneration)
	}
}

// endOf stands in for the message.complete of an input that is over, if that event was missed.
func (l *link) endOf(admission string) wire.TurnEnd {
	end := wire.TurnEnd{AdmissionID: admission, Status: wire.TurnError}
	receipt, err := send(l, wire.PromptReceipt, wire.ReceiptParams{InputRef: wire.InputRef{SessionRef: l.ref, AdmissionID: admission}, IncludeResult: true})
	switch {
	case err != nil || receipt.Outcome == nil || receipt.Result == nil:
		end.FailureReason = "the turn's end was missed; open the session again to see it"
	case *receipt.Outcome == "completed":
		end.Status = wire.TurnComplete
	case *receipt.Outcome == "failed":
		end.FailureReason = *receipt.Result
	default:
		end.Status = wire.TurnInterrupted
	}
	return end
}
