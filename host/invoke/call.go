package invoke

import (
	"maps"
	"slices"

	"github.com/sidecar/sidecar/host/consent"
	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

// call is one call on its way. The stages fill it from top to bottom.
type call struct {
	transcript.Call
	parent *call // nil unless another call made this one

	tool *tool.Tool // nil if there is no such tool
	args tool.Args  // final once the hooks have run

	setting   Setting           // Scope.Dir is where this call runs
	lostDir   string            // the working directory, if it has been deleted
	paths     map[string]string // resolved path arguments
	summary   string            // the tool's own line about the call
	analysis  policy.Analysis
	judgement policy.Judgement

	request *consent.Request // the latest; nil if none was needed or it is void

	limits     *pluginpb.Sandbox // nil unless it runs confined
	withheld   []string          // exports that do not reach the session
	gitChanges []string          // those that its card showed

	record wire.CallRecord
	shell  *pluginpb.ShellState
	result *pluginpb.Result // once set, the call goes no further
}

func (c *call) subject() consent.Subject {
	return consent.Subject{Tool: c.Name, Args: c.args.JSON, Dir: c.setting.Scope.Dir, Analysis: c.analysis}
}

func (c *call) approved() bool { return c.request != nil && c.request.Ending.Approved() }

// meaning returns the text of the argument that has this meaning.
func (c *call) meaning(m pluginpb.Meaning) (text string, declared bool) {
	if c.tool == nil {
		return "", false
	}
	name := c.tool.Argument(m)
	return c.args.String(name), name != ""
}

// within reports whether this call, or one that it is nested in, uses the tool.
func (c *call) within(toolName string) bool {
	return c != nil && (c.Name == toolName || c.parent.within(toolName))
}

func (c *call) ref() wire.CallRef {
	ref := wire.CallRef{ToolID: c.ID, ToolCallID: c.ID, Name: c.Name, ToolName: c.Name}
	if c.parent != nil {
		ref.ParentID = c.parent.ID
	}
	return ref
}

// message is the call as a plugin gets it.
func (c *call) message() *pluginpb.Call {
	scope := c.setting.Scope
	message := &pluginpb.Call{
		Id: c.ID, Tool: c.Name, ArgsJson: c.args.JSON, SessionId: c.setting.SessionID,
		Project: scope.Project, Dir: scope.Dir, Paths: c.paths, ScratchDir: c.setting.ScratchDir,
		Tools: slices.DeleteFunc(c.setting.Tools.Names(), c.within), Sandbox: c.limits,
	}
	if remote := c.setting.Remote; remote != nil {
		message.Remote = &pluginpb.Remote{Name: remote.Link.Name}
	}
	if len(c.paths) > 0 {
		message.Credentials = policy.Credentials(scope)
	}
	for _, name := range slices.Sorted(maps.Keys(scope.Env)) {
		message.Env = append(message.Env, []byte(name+"="+scope.Env[name]))
	}
	return message
}
