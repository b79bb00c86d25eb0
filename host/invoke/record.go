package invoke

import (
	"cmp"
	"encoding/json"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

// recordStart comes before the call runs, so that none runs unrecorded.
func (b *batch) recordStart(c *call) error {
	b.fillRecord(c)
	c.record.Outcome = wire.CallRunning
	return b.Session.RecordStart(&c.record)
}

func (b *batch) fillRecord(c *call) {
	r := &c.record
	r.SessionID, r.Time, r.ToolID, r.ParentID = c.setting.SessionID, store.Now(), c.ID, c.ref().ParentID
	r.SubagentID = b.SubagentID
	r.Tool, r.Command, r.Args, r.Cwd = c.Name, b.show(c.command()), b.showArgs(c), c.where()
	for _, reason := range c.judgement.Reasons() {
		r.Reasons = append(r.Reasons, string(reason))
	}
}

func (b *batch) recordEnd(c *call) error {
	if c.record.ID == 0 {
		b.fillRecord(c)
	}
	result := c.result
	switch {
	case result.Interrupted:
		c.record.Outcome, result.Failed = wire.CallInterrupted, true
	case c.record.Outcome == wire.CallRunning && result.Failed:
		c.record.Outcome = wire.CallFailed
	case c.record.Outcome == wire.CallRunning:
		c.record.Outcome = wire.CallOK
	}
	// A file's text must come back as it is, or an edit would write the mask.
	mask := b.Secrets.Hide
	if c.runsCommand() || c.runsCode() {
		mask = b.Secrets.Mask
	}
	c.annotate()
	limit(result, mask)

	end := End{Record: &c.record, Shell: c.shellAfter(), Event: c.endEvent()}
	if c.parent == nil {
		end.Message = c.resultMessage()
	}
	return b.Session.RecordEnd(end)
}

func (c *call) shellAfter() *pluginpb.ShellState {
	if c.lostDir == "" || c.shell.GetDir() != "" {
		return c.shell
	}
	return &pluginpb.ShellState{Dir: cmp.Or(c.setting.Scope.Project, c.setting.Scope.Home), Set: c.shell.GetSet(), Unset: c.shell.GetUnset()}
}

func (c *call) resultText() string { return cmp.Or(c.result.Json, c.result.Text, "(no output)") }

func (c *call) resultMessage() *transcript.Message {
	message := &transcript.Message{Role: transcript.Tool, Content: c.resultText(), CallID: c.ID, ToolName: c.Name, Failed: c.result.Failed}
	for _, image := range c.result.Images {
		message.Images = append(message.Images, transcript.Image{MIME: image.Mime, Data: image.Data})
	}
	return message
}

func (c *call) endEvent() wire.CallEnd {
	event := wire.CallEnd{
		CallRef: c.ref(), Changes: c.record.Changes, Args: c.record.Args, Result: json.RawMessage(c.result.Json), ResultText: c.resultText(),
		IsError: c.result.Failed, Duration: c.record.Duration, InlineDiff: c.result.Diff,
	}
	if c.result.Json == "" {
		event.Result = json.RawMessage(tool.Encode(c.result.Text))
	}
	return event
}
