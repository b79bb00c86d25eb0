package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	// tasksPerSlot bounds one call's tasks, as a multiple of those that work at once.
	tasksPerSlot        = 4
	delegateDescription = "Hand self-contained tasks to subagents, which work side by side and each return a summary. " +
		"Use it for independent work, or for research that would flood your context. A subagent knows nothing of this " +
		"conversation and cannot ask questions, so tell it everything. Give either goal or tasks."
	subagentPrompt = "# You are a subagent\nAnother agent has given you one task. Nobody can answer questions. " +
		"Do the task, and end with a short report: what you found or changed, with file names, and what is left."
)

type taskArgs struct {
	Goal     string   `json:"goal,omitempty" jsonschema:"What to achieve."`
	Context  string   `json:"context,omitempty" jsonschema:"All that it needs to know: paths, errors, constraints."`
	Toolsets []string `json:"toolsets,omitempty" jsonschema:"Narrows its tools, such as [\"files\"]."`
	Role     string   `json:"role,omitempty" jsonschema:"leaf, or orchestrator to let it delegate where the settings allow that."`
}

// withDefaults fills in what the call says beside its list of tasks.
func (t taskArgs) withDefaults(shared taskArgs) taskArgs {
	t.Context, t.Role = cmp.Or(t.Context, shared.Context), cmp.Or(t.Role, shared.Role)
	if len(t.Toolsets) == 0 {
		t.Toolsets = shared.Toolsets
	}
	return t
}

type delegateArgs struct {
	taskArgs
	Tasks      []taskArgs `json:"tasks,omitempty"`
	Background bool       `json:"background,omitempty" jsonschema:"Has no effect: the call always waits for the results."`
}

type delegateResult struct {
	Results  []taskResult `json:"results"`
	Duration float64      `json:"total_duration_seconds"`
}

type taskResult struct {
	Index      int            `json:"task_index"`
	Status     string         `json:"status"`
	Summary    string         `json:"summary"`
	Error      string         `json:"error,omitempty"`
	APICalls   int            `json:"api_calls"`
	Duration   float64        `json:"duration_seconds"`
	Model      string         `json:"model"`
	ExitReason string         `json:"exit_reason"`
	Tokens     map[string]int `json:"tokens"`
	ToolTrace  []toolTrace    `json:"tool_trace"`
}

type toolTrace struct {
	Tool   string `json:"tool"`
	Status string `json:"status"`
}

var errPaused = errors.New("the user has paused delegation, so no subagent was started; do the work yourself, or wait")

// delegate runs each task in a hidden session of its own, and returns when all have ended.
func (s *Session) delegate(ctx context.Context, args delegateArgs) (any, error) {
	limits, tasks := s.manager.Config.Delegation, args.Tasks
	if len(tasks) == 0 {
		tasks = []taskArgs{args.taskArgs}
	}
	switch {
	case s.manager.subagents.paused.Load():
		return nil, errPaused
	case len(tasks) > tasksPerSlot*limits.MaxChildren:
		return nil, fmt.Errorf("too many tasks; give at most %d in one call", tasksPerSlot*limits.MaxChildren)
	case slices.ContainsFunc(tasks, func(t taskArgs) bool { return strings.TrimSpace(t.Goal) == "" }):
		return nil, errors.New("every task needs a goal")
	}
	started, result := time.Now(), delegateResult{Results: make([]taskResult, len(tasks))}
	slots := make(chan struct{}, limits.MaxChildren)
	var group sync.WaitGroup
	for i, each := range tasks {
		each = each.withDefaults(args.taskArgs)
		t := s.newTask(each.Goal, i, len(tasks))
		slots <- struct{}{} // every running subagent ends with ctx, so this cannot outlast it
		group.Go(func() {
			result.Results[i] = t.finish(s.runSubagent(ctx, t, each))
			<-slots
		})
	}
	group.Wait()
	result.Duration = time.Since(started).Seconds()
	return result, nil
}

func (s *Session) runSubagent(ctx context.Context, t *task, args taskArgs) (wire.TurnEnd, error) {
	m := s.manager
	if ctx.Err() != nil {
		return wire.TurnEnd{Status: wire.TurnInterrupted}, nil
	} else if m.subagents.paused.Load() {
		return wire.TurnEnd{}, errPaused
	}
	options, view := s.options, t.view()
	options.SystemPrompt = s.root().options.SystemPrompt + "\n\n" + subagentPrompt
	options.MaxSteps, options.Toolsets = m.Config.Delegation.MaxSteps, s.subagentToolsets(args, view.Depth)

	s.mu.Lock()
	if s.needsKey() { // the subagent's input would wait for a key that nobody is asked for
		s.mu.Unlock()
		return wire.TurnEnd{}, errNoKey
	}
	row := s.offspring()
	row.ID, row.OwnerID, row.Hidden, row.Title = t.id, s.ID, true, "Subagent: "+titleOf(view.Goal)
	child := m.newSession(row, options)
	child.shell, child.apiKey = s.shell, s.apiKey
	s.mu.Unlock()
	child.life, child.task, child.desk, child.history = ctx, t, s.desk, []transcript.Message{}
	if err := m.store.Write(func(tx *store.Tx) error { return tx.CreateSession(row, options) }); err != nil {
		return wire.TurnEnd{}, err
	}
	m.sessions.replace(child)
	defer child.retire()

	prompt := args.Goal
	if args.Context != "" {
		prompt += "\n\nContext:\n" + args.Context
	}
	if _, err := child.admit("", store.InputBody{Text: prompt, Unattended: s.unattended()}); err != nil {
		return wire.TurnEnd{}, err
	}
	end := <-t.ended
	child.leaveOwedTo(s)
	return end, s.update(func(c *change) error {
		usage := &c.row.State.Usage
		usage.Input, usage.Output, usage.Calls = usage.Input+end.Usage.Input, usage.Output+end.Usage.Output, usage.Calls+end.Usage.Calls
		return nil
	})
}

// subagentToolsets are never more than the parent's own.
func (s *Session) subagentToolsets(args taskArgs, depth int) []string {
	withheld := []string{clarifyToolset, "codeexec"}
	if args.Role != "orchestrator" || depth >= s.manager.Config.Delegation.MaxDepth {
		withheld = append(withheld, delegationToolset)
	}
	toolsets := []string{}
	for _, t := range s.Tools() {
		names := func(asked string) bool { return asked == t.Toolset || hermesToolsets[asked] == t.Toolset }
		wanted := len(args.Toolsets) == 0 || slices.ContainsFunc(args.Toolsets, names) || t.Toolset == delegationToolset
		if wanted && !slices.Contains(withheld, t.Toolset) && !slices.Contains(toolsets, t.Toolset) {
			toolsets = append(toolsets, t.Toolset)
		}
	}
	return toolsets
}
