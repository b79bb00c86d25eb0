package editor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	// maxLiveBytes bounds a running call's output, all of which each update repeats.
	maxLiveBytes = 8 << 10
	// recentCalls is how far back the record is searched for a call that has just begun.
	recentCalls = 32
)

// call is a tool call that the editor has been told of.
type call struct {
	id     acp.ToolCallId
	name   string
	path   string // absolute; empty unless it names a file on this machine
	output string
}

// arguments are those of the built-in tools that say what a call is about.
type arguments struct{ Command, Path, Pattern, Question, Goal string }

func kindOf(tool string) acp.ToolKind {
	switch tool {
	case "read_file":
		return acp.ToolKindRead
	case "write_file", "patch":
		return acp.ToolKindEdit
	case "search_files":
		return acp.ToolKindSearch
	case "terminal", "process", "execute_code":
		return acp.ToolKindExecute
	}
	return acp.ToolKindOther
}

// announce tells the editor of a call, once. dir gives the folder that a relative path starts from.
func (s *session) announce(key, name string, raw json.RawMessage, dir func() string) *call {
	if c := s.calls[key]; c != nil {
		return c
	}
	c := &call{id: acp.ToolCallId(key), name: name}
	if s.uses[key]++; s.uses[key] > 1 { // Models repeat ids, and the protocol must not.
		c.id = acp.ToolCallId(fmt.Sprintf("%s#%d", key, s.uses[key]))
	}
	s.calls[key] = c

	var args arguments
	_ = json.Unmarshal(raw, &args) // They may be of any shape.
	title := strings.TrimSpace(name + " " + cmp.Or(args.Pattern, args.Path, args.Question, args.Goal))
	if name == "terminal" {
		title = cmp.Or(args.Command, name)
	}
	options := []acp.ToolCallStartOpt{acp.WithStartKind(kindOf(name)), acp.WithStartStatus(acp.ToolCallStatusPending)}
	if json.Valid(raw) {
		options = append(options, acp.WithStartRawInput(raw))
	}
	if kind := kindOf(name); args.Path != "" && s.info.Remote == "" && s.info.Relay == "" && (kind == acp.ToolKindRead || kind == acp.ToolKindEdit) {
		c.path = absolute(args.Path, dir)
		options = append(options, acp.WithStartLocations([]acp.ToolCallLocation{{Path: c.path}}))
	}
	s.update(acp.StartToolCall(c.id, firstLine(title), options...))
	return c
}

func absolute(path string, dir func() string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	if rest, found := strings.CutPrefix(path, "~/"); found {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return filepath.Join(dir(), path)
}

// announceRecorded asks the record where the call runs, because the session's shell may have left the project's root.
func (s *session) announceRecorded(ref wire.CallRef, args json.RawMessage) *call {
	return s.announce(ref.ToolID, ref.Name, args, func() string {
		audit, _ := send(s.link, wire.AuditList, wire.AuditParams{SessionID: string(s.id), Tool: ref.Name, Limit: acp.Ptr(recentCalls)})
		for _, record := range audit.Calls {
			if record.ToolID == ref.ToolID && record.Cwd != "" {
				return record.Cwd
			}
		}
		return s.info.Cwd
	})
}

func (s *session) startCall(start wire.CallStart) {
	c := s.announceRecorded(start.CallRef, start.Args)
	s.update(acp.UpdateToolCall(c.id, acp.WithUpdateStatus(acp.ToolCallStatusInProgress)))
}

func (s *session) showOutput(c *call, text string) {
	if c == nil {
		return
	}
	c.output += text
	c.output = strings.ToValidUTF8(c.output[max(0, len(c.output)-maxLiveBytes):], "")
	s.update(acp.UpdateToolCall(c.id, acp.WithUpdateContent([]acp.ToolCallContent{plain(c.output)})))
}

// showSubagent lists a subagent's calls as the output of the call that it works for.
func (s *session) showSubagent(event wire.SubagentEvent) {
	for _, c := range s.calls {
		if c.name == "delegate_task" {
			s.showOutput(c, event.ToolName+" "+event.ToolPreview+"\n")
		}
	}
}

func (s *session) endCall(end wire.CallEnd) {
	c := s.announceRecorded(end.CallRef, end.Args)
	s.finish(end.ToolID, end.IsError, end.ResultText, showDiff(c.path, end.InlineDiff, diskHasNew))
}

func (s *session) finish(key string, failed bool, result string, content []acp.ToolCallContent) {
	status := acp.ToolCallStatusCompleted
	if failed {
		status = acp.ToolCallStatusFailed
	}
	var fields struct{ Output, Content, Error string }
	var raw any = result
	if json.Valid([]byte(result)) {
		raw = json.RawMessage(result)
		_ = json.Unmarshal([]byte(result), &fields) // It may be of any shape.
	}
	if len(content) == 0 {
		content = append(content, plain(cmp.Or(strings.Trim(fields.Output+fields.Content+"\n"+fields.Error, "\n"), result)))
	}
	s.update(acp.UpdateToolCall(s.calls[key].id, acp.WithUpdateStatus(status), acp.WithUpdateContent(content), acp.WithUpdateRawOutput(raw)))
	delete(s.calls, key)
}
