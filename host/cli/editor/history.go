package editor

import (
	"cmp"
	"encoding/json"

	"github.com/coder/acp-go-sdk"

	"github.com/sidecar/sidecar/sdk/wire"
)

// replay shows the transcript. A call that has no result yet stays open, for the events to end.
func (s *session) replay(snapshot wire.Snapshot) {
	if len(snapshot.Messages) == 0 {
		return
	}
	records := s.records()
	for _, message := range snapshot.Messages {
		switch message.Role {
		case "user":
			s.showUser(message.Content, message.Via)
		case "assistant":
			s.say(message.Content)
			for _, each := range message.ToolCalls {
				dir := func() string { return cmp.Or(records[each.ID].Cwd, s.info.Cwd) }
				c := s.announce(each.ID, each.Function.Name, json.RawMessage(each.Function.Arguments), dir)
				if records[each.ID].Outcome == wire.CallRunning {
					s.update(acp.UpdateToolCall(c.id, acp.WithUpdateStatus(acp.ToolCallStatusInProgress)))
				}
			}
		case "tool":
			c := s.announce(message.ToolCallID, message.ToolName, nil, nil)
			var result struct{ Diff, Error string }
			_ = json.Unmarshal([]byte(message.Content), &result) // It may be of any shape.
			failed := result.Error != ""
			if outcome := records[message.ToolCallID].Outcome; outcome != "" && outcome != wire.CallRunning {
				failed = outcome != wire.CallOK
			}
			s.finish(message.ToolCallID, failed, message.Content, showDiff(c.path, result.Diff, diskUnknown))
		}
	}
	if !snapshot.Running {
		s.endTurn()
	}
}

// records says where each call ran and how it ended, which the transcript does not.
// An imported session has none.
func (s *session) records() map[string]wire.CallRecord {
	records := map[string]wire.CallRecord{}
	for page := (wire.AuditParams{SessionID: string(s.id)}); ; {
		audit, _ := send(s.link, wire.AuditList, page)
		if len(audit.Calls) == 0 {
			return records
		}
		for _, record := range audit.Calls {
			if _, repeated := records[record.ToolID]; repeated {
				records[record.ToolID] = wire.CallRecord{} // There is no telling which is which.
			} else {
				records[record.ToolID] = wire.CallRecord{Cwd: record.Cwd, Outcome: record.Outcome}
			}
			page.Before = record.ID
		}
	}
}
