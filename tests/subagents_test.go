package tests

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func isSubagent(r Request) bool { return strings.Contains(r.Messages[0].Text(), "You are a subagent") }

// subagentsRunTheirGoals has each subagent run its goal as a command, and then report the result.
func subagentsRunTheirGoals(h *Host) {
	h.Model.Always(func(r Request) Reply {
		last := r.Messages[len(r.Messages)-1]
		if isSubagent(r) && last.Role == "user" {
			return Calls(Shell(last.Text()))
		}
		return Say("report: " + last.Text())
	})
}

func delegate(goals ...string) Call {
	var tasks []Args
	for _, goal := range goals {
		tasks = append(tasks, Args{"goal": goal})
	}
	return Tool("delegate_task", Args{"tasks": tasks})
}

func TestASubagentsRequestsReachTheParentsViewers(t *testing.T) {
	t.Parallel()
	h := Start(t)
	subagentsRunTheirGoals(h)
	h.Write("nested/.keep", "")
	s := h.Session()
	s.Start(delegate("rm -rf absent; cd nested; echo one", "rm -rf other; echo two"))
	for _, choice := range []string{wire.Once, wire.Once} {
		card := s.Card()
		Equal(t, "open requests", len(s.OpenRequests()), 1)
		Contains(t, card.Description, "subagent")
		Contains(t, fmt.Sprint(Do(s.Client, wire.SubagentList, s.SessionRef).Subagents), "{"+card.SubagentID+" ")
		s.Answer(card, choice)
	}
	var result struct {
		Results []struct{ Status, Summary string }
	}
	Must(t, json.Unmarshal(s.Result().Result, &result))
	Contains(t, result.Results[0].Status+result.Results[0].Summary, "completedreport", `one\n`)
	Contains(t, result.Results[1].Summary, `two\n`)
	Equal(t, "tokens", s.End().Usage.Input, 40)
	for _, event := range []wire.Event[wire.SubagentEvent]{wire.SubagentRequested, wire.SubagentStart, wire.SubagentTool, wire.SubagentComplete} {
		Equal(t, event.Type, len(All(s.Client, event)), 2)
	}
	Lacks(t, fmt.Sprint(h.Model.Last().Tools), "delegate_task", "clarify", "execute_code")
	Equal(t, "the parent's directory", s.Run(Shell("printf %s $PWD")).Output, h.Project)

	child := All(s.Client, wire.SubagentStart)[0].SubagentID
	Equal(t, "listed", len(Do(s.Client, wire.SessionList, wire.ListParams{}).Sessions), 1)
	transcript := h.Resume(child)
	Equal(t, "its stored messages", len(transcript.Snapshot.Messages), 4)
	transcript.Refused(wire.PermissionDenied, "prompt.submit", Args{"session_id": child, "text": "more"})
	Contains(t, fmt.Sprint(Do(s.Client, wire.AuditList, wire.AuditParams{SessionID: s.SessionID}).Calls), child)
}

func TestASubagentNeverHasMoreRightsThanItsParent(t *testing.T) {
	t.Parallel()
	h := Start(t)
	subagentsRunTheirGoals(h)
	s := h.Create(wire.CreateParams{Toolsets: []string{"files", "delegation"}})
	Contains(t, s.Run(Tool("delegate_task", Args{"goal": "touch ran", "toolsets": []string{"terminal", "files"}, "role": "orchestrator"})).ResultText, "no tool")
	Lacks(t, fmt.Sprint(h.Model.Last().Tools), "delegate_task")
	Contains(t, h.Create(wire.CreateParams{ApprovalMode: "read-only"}).Run(delegate("touch ran")).ResultText, "forbidden")
	Equal(t, "ran", h.Exists("ran"), false)

	proceed := make(chan struct{})
	h.Model.Script(Stall("", proceed, Calls(risky("a"))))
	s = h.Create(wire.CreateParams{Yolo: true})
	s.Start(delegate("anything"))
	Await(s.Client, wire.SubagentStart)
	s.Set("yolo", "off")
	close(proceed)
	s.Answer(s.Card(), wire.Deny)
	s.End()
}

func TestStoppingTheParentStopsItsSubagents(t *testing.T) {
	t.Parallel()
	h := Start(t)
	subagentsRunTheirGoals(h)
	s := h.Session()
	s.Start(delegate("sleep 308", "sleep 308", "rm -rf absent; touch asked", "touch queued"))
	s.Card()
	h.AwaitProcesses("sleep 308", 2)
	status := Do(s.Client, wire.DelegationStatus, wire.AnySession{})
	Equal(t, "running", strings.Count(fmt.Sprint(status.Active), "running"), status.MaxConcurrentChildren)
	s.Interrupt()
	Equal(t, "interrupted", strings.Count(s.Result().ResultText, `"status":"interrupted"`), 4)
	s.End()
	Equal(t, "left", fmt.Sprint(len(h.PIDs("sleep 308")), len(s.OpenRequests()), h.Exists("asked"), h.Exists("queued")), "0 0 false false")
	Equal(t, "active", len(Do(s.Client, wire.DelegationStatus, wire.AnySession{}).Active), 0)
}

func TestDelegationIsBoundedAndCanBePausedHostWide(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure("[delegation]\nmax_depth = 2")
	h := w.Serve()
	deeper := Tool("delegate_task", Args{"goal": "go deeper", "role": "orchestrator"})
	h.Model.Always(func(r Request) Reply {
		if len(r.Messages) == 2 {
			return Calls(deeper)
		}
		return Say("bottom")
	})
	s := h.Session()
	s.Run(deeper)
	starts := All(s.Client, wire.SubagentStart)
	Equal(t, "depths", fmt.Sprint(len(starts), starts[1].Depth, starts[1].ParentID == starts[0].SubagentID), "2 2 true")
	Contains(t, s.Run(delegate(strings.Fields(strings.Repeat("x ", 13))...)).Error, "at most 12")

	Equal(t, "pause", fmt.Sprint(must(h.Connect(), "delegation.pause", nil)), "map[paused:true]")
	Equal(t, "status", Do(s.Client, wire.DelegationStatus, wire.AnySession{}).Paused, true)
	Contains(t, s.Run(deeper).Error, "paused")
	Contains(t, s.Slash("agents resume"), "allowed")
	Equal(t, "after resume", s.Run(deeper).IsError, false)
}
