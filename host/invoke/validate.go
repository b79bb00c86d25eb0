package invoke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/sdk/wire"
)

// validate finds the tool among the session's and checks the arguments.
func (b *batch) validate(c *call) bool {
	if !c.parent.within(c.Name) { // no tool calls itself, which bounds the nesting
		if c.tool = c.setting.Tools.Find(c.Name); c.tool == nil {
			b.Plugins.AwaitNewTools(b.ctx, c.Name)
			c.tool = b.Session.Setting(b.ctx).Tools.Find(c.Name)
		}
	}
	var err error
	if c.tool == nil {
		names := slices.DeleteFunc(c.setting.Tools.Names(), c.parent.within)
		err = fmt.Errorf("there is no tool %q here; the tools are: [%s]", c.Name, strings.Join(names, ", "))
	} else {
		c.args, err = c.tool.ParseArgs(c.Arguments)
	}
	switch {
	case b.ctx.Err() != nil:
		c.interrupt()
	case err != nil:
		c.reject(err)
	}
	return c.result == nil
}

// runHooks lets each plugin rewrite or veto the call. A hook that cannot answer
// vetoes: it may be the user's guard.
func (b *batch) runHooks(c *call) bool {
	for _, plugin := range b.Plugins.Hooks() {
		reply, err := plugin.Hook(b.ctx, c.message())
		if err == nil && reply.Veto == "" && reply.ArgsJson != "" {
			c.args, err = c.tool.ParseArgs(reply.ArgsJson)
		}
		switch {
		case b.ctx.Err() != nil:
			c.interrupt()
		case err != nil:
			c.block(wire.CallVetoed, fmt.Sprintf("The hook of the %s plugin failed: %v.", plugin.Name, err))
		case reply.Veto != "":
			c.block(wire.CallVetoed, fmt.Sprintf("The %s plugin vetoed this call: %s", plugin.Name, reply.Veto))
		default:
			continue
		}
		c.record.By = "hook: " + plugin.Name
		return false
	}
	return true
}
