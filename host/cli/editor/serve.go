// Package editor speaks the Agent Client Protocol to an editor. It is a client of
// the host like any other: it shows what the host says, and decides nothing.
package editor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"github.com/coder/acp-go-sdk"

	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Host is the way to the home's host.
type Host struct {
	Version, Log string
	Attach       func() (*client.Client, error)
	NewSession   func() wire.CreateParams
}

// Serve returns when the editor's input ends. It has nothing to tidy up: turns and
// MCP servers are tethered to this process's connections, so a kill ends them too.
func Serve(in io.Reader, out io.Writer, host Host) error {
	// The SDK would log a malformed line, which may hold an MCP server's keys.
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{
		Level: slog.LevelWarn,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if attr.Key == "raw" {
				return slog.Attr{}
			}
			return attr
		},
	})))
	a := &agent{host: host, out: &output{Writer: out}, sessions: map[acp.SessionId]*session{}}
	input := &input{Reader: in}
	a.mu.Lock() // requests may come before the assignment
	a.editor = acp.NewAgentSideConnection(a, a.out, input)
	a.mu.Unlock()
	<-a.editor.Done()
	if !input.ended.Load() {
		return errors.New("the editor sent a message over 10 MiB, or a flood of notifications; attach less, and open the session again")
	}
	return nil
}

// input tells the editor's leaving from the SDK's giving up.
type input struct {
	io.Reader
	ended atomic.Bool
}

func (i *input) Read(p []byte) (int, error) {
	n, err := i.Reader.Read(p)
	i.ended.Store(err != nil)
	return n, err
}

// output notices the reply to session/new, for which the SDK has no hook. Until
// then the editor does not know the session, and would drop its updates.
type output struct {
	io.Writer
	waiting sync.Map // session id → func()
}

func (o *output) afterNaming(id acp.SessionId, then func()) { o.waiting.Store(id, then) }

func (o *output) Write(frame []byte) (int, error) {
	n, err := o.Writer.Write(frame)
	for id, then := range o.waiting.Range {
		if bytes.Contains(frame, fmt.Appendf(nil, `"sessionId":%q`, id)) && bytes.Contains(frame, []byte(`"availableModes":`)) {
			o.waiting.Delete(id)
			go then.(func())()
		}
	}
	return n, err
}

// JSON-RPC's codes, and the protocol's own.
const (
	codeInvalidParams = -32602
	codeNotFound      = -32002
)

// explain puts the cause and the mend in the message, which is what editors show.
func (a *agent) explain(err error) error {
	code := wire.CodeInternal
	switch {
	case err == nil:
		return nil
	case errors.Is(err, client.ErrClosed):
		err = fmt.Errorf("lost the sidecar host: it stopped or crashed, and %s may say why; try again, which starts a new one", a.host.Log)
	case errors.Is(err, wire.InvalidParams):
		code = codeInvalidParams
	case errors.Is(err, wire.NotFound):
		code = codeNotFound
	}
	return &acp.RequestError{Code: code, Message: err.Error()}
}
