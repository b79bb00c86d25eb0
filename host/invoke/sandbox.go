package invoke

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/host/sandbox"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

// maxNamedFiles bounds the files that a warning lists.
const maxNamedFiles = 5

// startsPrograms reports whether the call runs programs on this machine.
func (c *call) startsPrograms() bool {
	return (c.runsCommand() || c.runsCode()) && !c.setting.Scope.Remote
}

// confines reports whether a permitted call runs in the sandbox. Only a built-in
// tool is known to apply one.
func (b *batch) confines(c *call) bool {
	return b.Sandbox.On() && c.startsPrograms() && c.tool.Builtin && !c.approved() && !c.judgement.Sandbox.Off
}

// inSandbox surrounds the run of a tool with what the sandbox needs before and after.
func (b *batch) inSandbox(c *call, run continuation) continuation {
	return func(ctx context.Context) *pluginpb.Result {
		if !c.startsPrograms() {
			return run(ctx)
		}
		if err := b.Sandbox.MakeTempDir(c.setting.SessionID); err != nil {
			return c.failure(err)
		}
		if !c.record.Confined {
			b.remindOfGit(c)
			return run(ctx)
		}
		scope := c.setting.Scope
		command, _ := c.meaning(pluginpb.Meaning_MEANING_COMMAND)
		plan := b.Sandbox.Plan(sandbox.Call{
			Session: c.setting.SessionID, Command: command, Scope: scope, Analysis: c.analysis, Needs: c.judgement.Sandbox, Caches: c.setting.Caches,
		})
		c.limits = plan.Limits
		if c.analysis.ReadOnly() {
			defer c.withholdExports()
			return run(ctx)
		}
		stopWatching := b.Sandbox.WatchGit(scope.Project, plan.Repository)
		result := run(ctx)
		c.withholdExports()
		b.warnOfGit(b.Sandbox.CheckGit(scope.Project))
		if !leftJob(result) {
			stopWatching()
			plan.Close()
		}
		return result
	}
}

func leftJob(result *pluginpb.Result) bool {
	var fields struct {
		Job string `json:"session_id"`
	}
	return strings.Contains(result.Json, `"session_id"`) && json.Unmarshal([]byte(result.Json), &fields) == nil && fields.Job != ""
}

// withholdExports keeps from the session the variables that would put a confined
// command's code into later ones, unless the user allowed just that export.
func (c *call) withholdExports() {
	if c.shell == nil {
		return
	}
	c.shell.Set = slices.DeleteFunc(c.shell.Set, func(entry []byte) bool {
		name, value, _ := strings.Cut(string(entry), "=")
		allowed := func(e policy.Effect) bool { return e.Reason == policy.ReasonEnvironment && e.Target == string(entry) }
		if !policy.InjectsCode(name, value) || slices.ContainsFunc(c.analysis.Effects, allowed) {
			return false
		}
		c.withheld = append(c.withheld, name)
		return true
	})
}

func (c *call) withheldNote() string {
	return fmt.Sprintf("Not kept for later calls, because they can make programs load code: %s. "+
		"To keep one, export it in a command of its own, which asks the user.", strings.Join(c.withheld, ", "))
}

func (c *call) mayRunGit() bool {
	return c.startsPrograms() && (sandbox.RunsCode(c.analysis) || strings.Contains(c.args.JSON, "git"))
}

func (b *batch) gitWarning(files []string) string {
	if more := len(files) - maxNamedFiles; more > 0 {
		files = append(files[:maxNamedFiles:maxNamedFiles], fmt.Sprintf("%d more", more))
	}
	return b.showLine("A sandboxed command changed git hooks or git config (" + strings.Join(files, ", ") +
		"). Git may run what is in them, also outside the sandbox.")
}

func (b *batch) warnOfGit(files []string) {
	if len(files) > 0 {
		b.Session.Emit(wire.StatusUpdate.Type, wire.Status{Kind: "warn", Text: b.gitWarning(files)})
	}
}

// addGitChanges puts on a card what the call's git would run.
func (b *batch) addGitChanges(c *call, card *wire.Prompt) {
	if !c.mayRunGit() {
		return
	}
	project := c.setting.Scope.Project
	b.warnOfGit(b.Sandbox.CheckGit(project)) // a job may have been at work
	if c.gitChanges = b.Sandbox.UnseenGitChanges(project); len(c.gitChanges) > 0 {
		card.Description += "; a sandboxed command changed git hooks or git config"
		card.Effects = append(card.Effects, wire.Effect{
			Kind: string(policy.Run), Action: "git", Target: b.showLine(c.gitChanges[0]),
			Reason: string(policy.ReasonGitSettings), Text: b.gitWarning(c.gitChanges),
		})
	}
}

// remindOfGit warns before an unconfined call of the changes that no card has shown.
func (b *batch) remindOfGit(c *call) {
	if !c.mayRunGit() {
		return
	}
	project := c.setting.Scope.Project
	b.Sandbox.CheckGit(project)
	unseen := b.Sandbox.UnseenGitChanges(project)
	if !slices.Equal(unseen, c.gitChanges) {
		b.warnOfGit(unseen)
	}
	// A script only may run git, so the reminder stays for a call that does.
	if len(unseen) > 0 && strings.Contains(c.args.JSON, "git ") {
		b.Sandbox.ForgetGitChanges(project)
	}
}
