package invoke

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

// The results that the host writes itself take the shape of the tool's own.

func (c *call) runsCommand() bool {
	_, declared := c.meaning(pluginpb.Meaning_MEANING_COMMAND)
	return declared
}

func (c *call) runsCode() bool {
	_, declared := c.meaning(pluginpb.Meaning_MEANING_CODE)
	return declared
}

func (c *call) shaped(fields map[string]any) *pluginpb.Result {
	fill := func(key string, value any) {
		if _, set := fields[key]; !set {
			fields[key] = value
		}
	}
	if c.runsCommand() {
		fill("output", "")
		fill("exit_code", -1)
	} else if c.runsCode() {
		fill("output", "")
		fill("status", "error")
	}
	return &pluginpb.Result{Json: tool.Encode(fields), Failed: true}
}

func (c *call) failure(err error) *pluginpb.Result {
	return c.shaped(map[string]any{"error": err.Error()})
}

// reject ends a call that makes no sense.
func (c *call) reject(err error) {
	c.result, c.record.Outcome = c.failure(fmt.Errorf("nothing was run: %w", err)), wire.CallInvalid
}

func blocked(reason, why string) map[string]any {
	return map[string]any{"status": "blocked", "reason": reason, "error": "BLOCKED: " + why}
}

// block ends a call that must not run.
func (c *call) block(reason, why string) {
	c.result, c.record.Outcome = c.shaped(blocked(reason, why)), reason
}

// interrupt ends a call that an interrupt has overtaken.
func (c *call) interrupt() { c.result = c.cutShort(notRunAfterInterrupt()) }

func notRunAfterInterrupt() map[string]any {
	return blocked(wire.CallInterrupted, "The user stopped the turn before this call ran.")
}

// stoppedBeforeStart is the result of a released call that never reached its tool.
func (c *call) stoppedBeforeStart() *pluginpb.Result {
	fields := notRunAfterInterrupt()
	if c.runsCode() {
		fields["status"] = "interrupted"
	}
	return c.cutShort(fields)
}

func (c *call) cutShort(fields map[string]any) *pluginpb.Result {
	if c.runsCommand() {
		fields["output"], fields["exit_code"] = "[Command interrupted]", 130
	} else if c.runsCode() {
		fields["output"] = "[execution interrupted]"
	}
	if _, set := fields["status"]; !set {
		fields["status"] = "interrupted"
	}
	result := c.shaped(fields)
	result.Interrupted = true
	return result
}

// Unknown is the result of a call whose host died.
const Unknown = `{"status":"blocked","reason":"unknown","error":"sidecar stopped before this call's result was recorded. ` +
	`It may have run in whole or in part; check before you repeat it."}`

// annotate adds what only the host knows to a JSON result. It removes the same
// claim if a plugin made it.
func (c *call) annotate() {
	notes := map[string]string{}
	if c.lostDir != "" {
		notes["note"] = fmt.Sprintf("The working directory %s no longer exists; it is now %s.", c.lostDir, c.setting.Scope.Dir)
	}
	if len(c.withheld) > 0 {
		notes["exports"] = c.withheldNote()
	}
	runs := c.runsCommand() || c.runsCode()
	if runs && c.approved() && c.record.ID != 0 {
		end := "."
		if c.result.Interrupted {
			end = ", then interrupted."
		}
		notes["approval"] = fmt.Sprintf("Command required approval (%s) and was approved by the user%s", c.request.Card.Description, end)
	}
	if len(notes) == 0 && (!runs || !strings.Contains(c.result.Json, `"approval"`)) {
		return
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(c.result.Json), &fields) != nil || fields == nil {
		return
	}
	if runs {
		delete(fields, "approval")
	}
	for key, note := range notes {
		fields[key] = json.RawMessage(tool.Encode(note))
	}
	c.result.Json = tool.Encode(fields)
}
