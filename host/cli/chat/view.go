package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// view writes a session's events as text.
type view struct {
	// reply gets what was asked for, and activity gets the rest. On a terminal they are one.
	reply, activity *console.Screen
	// live streams text as it comes. Otherwise reply gets only the final text, from the Outcome.
	live       bool
	unattended bool
	// editors are hidden before anything is written.
	editors []*console.Editor

	direct   bool            // the turn is a !command, whose output is its reply
	streamed bool            // the latest message has been shown as deltas
	started  map[string]bool // by call: whether it has shown output
	carded   map[string]bool // the calls whose card, with its diff, was shown
}

const (
	historyMessages = 12
	historyLines    = 12
	maxDiffLines    = 80
)

func newView(reply, activity *console.Screen, live bool) *view {
	v := &view{reply: reply, activity: activity, live: live}
	v.forget()
	return v
}

func (v *view) forget() {
	v.streamed, v.started, v.carded = false, map[string]bool{}, map[string]bool{}
}

func (v *view) hideEditors() {
	for _, editor := range v.editors {
		editor.Hide()
	}
}

func (v *view) endLines() {
	v.hideEditors()
	v.reply.EndLine()
	v.activity.EndLine()
}

func (v *view) note(style console.Style, text string) {
	v.endLines()
	v.activity.Line(style, text)
}

func (v *view) stream(screen *console.Screen, style console.Style, text string) {
	v.hideEditors()
	screen.Stream(style, text)
}

func (v *view) show(event client.Event) {
	if delta, ok := client.Payload(wire.MessageDelta, event); ok {
		v.showDelta(delta.Text)
	} else if interim, ok := client.Payload(wire.MessageInterim, event); ok {
		if !v.streamed {
			v.stream(v.activity, console.Plain, interim.Text)
		}
		v.streamed = false
		v.endLines()
	} else if status, ok := client.Payload(wire.StatusUpdate, event); ok {
		v.note(console.Yellow, status.Text)
	} else if start, ok := client.Payload(wire.ToolStart, event); ok {
		v.started[start.ToolID] = false
		if !v.direct {
			v.note(console.Bold, headline(start.Name, start.Context))
		}
	} else if output, ok := client.Payload(wire.ToolOutput, event); ok {
		v.started[output.ToolID] = true
		v.showOutput(output.Text)
	} else if end, ok := client.Payload(wire.ToolComplete, event); ok {
		v.showResult(end)
	} else if child, ok := client.Payload(wire.SubagentTool, event); ok {
		v.note(console.Dim, fmt.Sprintf("  subagent %d: %s", child.TaskIndex+1, headline(child.ToolName, child.ToolPreview)))
	} else if child, ok := client.Payload(wire.SubagentComplete, event); ok {
		v.note(console.Dim, fmt.Sprintf("  subagent %d %s: %s", child.TaskIndex+1, child.Status, clip(child.Goal, 1)))
	} else if heard, ok := client.Payload(wire.VoiceTranscript, event); ok {
		v.note(console.Plain, "Heard, and not sent: "+heard.Text)
	} else if failure, ok := client.Payload(wire.VoiceError, event); ok {
		v.note(console.Red, failure.Text)
	}
}

func (v *view) showInput(text string) {
	v.note(console.Bold, "> "+clip(text, historyLines))
	_, v.direct = cutCommand(text)
}

func (v *view) showDelta(text string) {
	if v.live && text != "" {
		v.streamed = true
		v.stream(v.reply, console.Plain, text)
	}
}

func (v *view) showOutput(text string) {
	if !v.direct {
		v.stream(v.activity, console.Dim, text)
	} else if v.live {
		v.stream(v.reply, console.Plain, text)
	}
}

func (v *view) showResult(end wire.CallEnd) {
	result := parseResult(end.Result)
	shownOutput, started := v.started[end.ToolID]
	if !started && !v.direct && !v.carded[end.ToolID] {
		v.note(console.Bold, headline(end.Name, subject(end.Args)))
	}
	if !shownOutput {
		v.showOutput(result.Output)
	}
	if !v.carded[end.ToolID] {
		v.showDiff(clip(end.InlineDiff, maxDiffLines))
	}
	switch {
	case result.Reason == "interrupted": // The turn's end says so.
	case result.Status == TurnBlocked:
		v.note(console.Red, v.whyBlocked(result))
	case result.failure() != "":
		v.note(console.Red, clip(result.failure(), historyLines))
	case end.IsError:
		v.note(console.Red, clip(end.ResultText, historyLines))
	}
	delete(v.started, end.ToolID)
	delete(v.carded, end.ToolID)
	v.streamed = false
	v.endLines()
}

func (v *view) whyBlocked(result result) string {
	switch {
	case result.Reason == "denied" && v.unattended:
		return result.failure() + "\nTo allow it, run sidecar on a terminal and answer there, or pass --yolo to allow calls without asking."
	case result.Reason == "denied", result.Reason == "expired":
		return "Not run: " + result.Reason + "."
	}
	return result.failure()
}

func (v *view) showDiff(diff string) {
	for line := range strings.Lines(diff) {
		style := console.Dim
		switch line[0] {
		case '+':
			style = console.Green
		case '-':
			style = console.Red
		}
		v.note(style, "  "+strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
}

func (v *view) showEnd(end wire.TurnEnd) {
	if end.Status == wire.TurnComplete && !v.streamed && !v.direct {
		v.showDelta(end.Text)
	}
	if end.Warning != "" {
		v.note(console.Yellow, end.Warning)
	}
	v.endLines()
	v.forget()
}

func (v *view) showHistory(messages []wire.Message) {
	if earlier := len(messages) - historyMessages; earlier > 0 {
		v.note(console.Dim, fmt.Sprintf("… %d earlier messages", earlier))
		messages = messages[earlier:]
	}
	calls := map[string]wire.ToolFunction{} // the model's, to be shown beside their results
	for _, message := range messages {
		switch message.Role {
		case "user":
			v.showInput(message.Content)
		case "assistant":
			v.stream(v.reply, console.Plain, message.Content)
			for _, call := range message.ToolCalls {
				calls[call.ID] = call.Function
			}
		case "tool":
			if call, ok := calls[message.ToolCallID]; ok {
				v.note(console.Bold, headline(call.Name, subject([]byte(call.Arguments))))
			}
			result := parseResult([]byte(message.Content))
			v.stream(v.activity, console.Dim, clip(cmp.Or(result.Output, result.failure()), historyLines))
		}
		v.endLines()
	}
}

func headline(tool, subject string) string {
	if tool == "terminal" {
		return "$ " + clip(subject, historyLines)
	}
	return strings.TrimSpace("• " + tool + " " + clip(strings.TrimPrefix(subject, tool+" "), 1))
}

// subject is what a call is about, for calls that have no tool.start to say so.
func subject(args json.RawMessage) string {
	var known struct{ Command, Path, Pattern string }
	_ = json.Unmarshal(args, &known) // Other shapes have no subject.
	return cmp.Or(known.Command, known.Pattern, known.Path)
}

func clip(text string, limit int) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if len(lines) <= limit {
		return text
	}
	return fmt.Sprintf("%s\n… %d more lines", strings.Join(lines[:limit], "\n"), len(lines)-limit)
}

// result is what the built-in tools' results have in common.
type result struct {
	Output, Error, Status, Reason string
	ExitCode                      int `json:"exit_code"`
}

func parseResult(raw json.RawMessage) (r result) {
	_ = json.Unmarshal(raw, &r) // A result may have any other shape.
	return r
}

func (r result) failure() string {
	if r.Error == "" && r.ExitCode != 0 {
		return fmt.Sprintf("exit code %d", r.ExitCode)
	}
	if r.Status == TurnBlocked {
		why, _, _ := strings.Cut(r.Error, " Do not retry") // The rest is for the model.
		return why
	}
	return r.Error
}
