package sdk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// Call is one use of a tool, with the context that the host owns.
type Call struct {
	ID        string
	Tool      string
	Args      json.RawMessage
	SessionID string
	// Project is the session's project folder; empty if it has none.
	Project string
	// Dir is the working directory.
	Dir string
	// Env is the session's environment as NAME=value: PATH, HOME and the like,
	// and what the plugin's env setting names.
	Env []string
	// Credentials are the files and folders that a tool must skip when it walks a tree.
	Credentials []string
	// ScratchDir is private to the session and lives as long. It may not exist yet.
	ScratchDir string
	// Tools are the names that [Call.CallTool] accepts.
	Tools []string
	// Sandbox limits the programs that a built-in tool starts; nil if they run as the user.
	Sandbox *Sandbox
	// Remote is set if the call's folders and environment are another machine's.
	// A tool of your own never gets such a call, but a hook or middleware sees it.
	Remote *Remote

	wire     *pluginpb.Call
	exchange *exchange // nil outside Run and Middleware
}

// Result is the outcome of a call. Use it for images or to mark a failure;
// otherwise return a plain value from Run.
type Result = pluginpb.Result

// Sandbox is what a confined program may touch.
type Sandbox = pluginpb.Sandbox

// Remote is another machine that a session works on.
type Remote = pluginpb.Remote

// Image is a picture in a [Result].
type Image = pluginpb.Image

// JSON returns a result that holds value.
func JSON(value any) (*Result, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // a model reads this, not a browser
	if err := encoder.Encode(value); err != nil {
		return nil, fmt.Errorf("encoding the result: %w", err)
	}
	return &Result{Json: strings.TrimSuffix(encoded.String(), "\n")}, nil
}

func newCall(wire *pluginpb.Call, exchange *exchange) *Call {
	call := &Call{
		ID: wire.Id, Tool: wire.Tool, Args: json.RawMessage(wire.ArgsJson), SessionID: wire.SessionId,
		Project: wire.Project, Dir: wire.Dir, Credentials: wire.Credentials, ScratchDir: wire.ScratchDir,
		Tools: wire.Tools, Remote: wire.Remote, Sandbox: wire.Sandbox, wire: wire, exchange: exchange,
	}
	for _, entry := range wire.Env {
		call.Env = append(call.Env, string(entry))
	}
	return call
}

// Path returns the resolved path that the host judged for the argument with
// this JSON name. Open it, not the argument: the user consented to this one.
func (c *Call) Path(argument string) string { return c.wire.Paths[argument] }

// Settings decodes the plugin's settings from sidecar.toml into target.
func (c *Call) Settings(target any) error {
	if c.wire.SettingsJson == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(c.wire.SettingsJson), target); err != nil {
		return fmt.Errorf("the plugin's settings in sidecar.toml: %w", err)
	}
	return nil
}

var errNotRunning = errors.New("only a running tool or middleware can do this")

// Write streams live output to the session's viewers. It is not part of the result.
func (c *Call) Write(output []byte) (int, error) {
	if c.exchange == nil {
		return 0, errNotRunning
	}
	if err := c.exchange.output(output); err != nil {
		return 0, err
	}
	return len(output), nil
}

// CallTool calls another of the session's tools. The host judges that call on
// its own, so this may wait for the user. A denial is a failed result.
func (c *Call) CallTool(name string, args any) (*Result, error) {
	if c.exchange == nil {
		return nil, errNotRunning
	}
	encoded, err := json.Marshal(args)
	if err != nil {
		return nil, fmt.Errorf("encoding the arguments for %s: %w", name, err)
	}
	return c.exchange.callback(name, string(encoded))
}
