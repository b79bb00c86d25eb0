package terminal

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/jobs"
	"github.com/sidecar/sidecar/plugins/internal/output"
	"github.com/sidecar/sidecar/plugins/internal/sandbox"
	"github.com/sidecar/sidecar/sdk"
)

const processDescription = `Follow and control this session's background jobs: those started by terminal with background, and what a command left running.
Actions: list; poll (status and latest output); log (output by lines); wait (until the job ends); kill (the job and all it started);
write (send data to its input); submit (the same, followed by Enter); close (end its input).`

const (
	defaultLogLines  = 200
	listPreviewBytes = 200
)

type processArgs struct {
	Action  string `json:"action" jsonschema:"One of: list, poll, log, wait, kill, write, submit, close."`
	JobID   string `json:"session_id,omitempty" jsonschema:"The job's id, as terminal or list gave it. Needed for all but list."`
	Data    string `json:"data,omitempty" jsonschema:"The text for write and submit."`
	Timeout int    `json:"timeout,omitempty" jsonschema:"Seconds to wait: default 180, at most 600. The job keeps running afterwards."`
	Offset  *int   `json:"offset,omitempty" jsonschema:"For log: how many lines to skip from the start. Leave it out to get the last lines."`
	Limit   int    `json:"limit,omitempty" jsonschema:"For log: the most lines to return, default 200."`
}

type fields = map[string]any

func (t terminal) describeProcess(_ context.Context, call *sdk.Call, args processArgs) (*sdk.Description, error) {
	if args.Action == "list" {
		return sdk.Reads("list background jobs"), nil
	}
	name := args.JobID
	if job := t.jobs.Find(call.SessionID, args.JobID); job != nil {
		name = fmt.Sprintf("%s (%q)", name, job.Status().Command)
	}
	if args.Action == "write" || args.Action == "submit" {
		return sdk.Writes(fmt.Sprintf("send %q to job %s", args.input(), name), args.JobID), nil
	}
	return sdk.Reads(args.Action+" job "+name, args.JobID), nil
}

func (a processArgs) input() string {
	if a.Action == "submit" {
		return a.Data + "\n"
	}
	return a.Data
}

var jobActions = map[string]func(context.Context, *jobs.Job, processArgs) *sdk.Result{
	"poll": pollJob, "log": readLog, "wait": waitForJob, "kill": killJob,
	"write": writeToJob, "submit": writeToJob, "close": closeJobInput,
}

func (t terminal) runProcess(ctx context.Context, call *sdk.Call, args processArgs) (any, error) {
	if args.Action == "list" {
		listed := []fields{}
		for _, status := range t.jobs.List(call.SessionID) {
			status.OutputTail = output.Last(status.OutputTail, listPreviewBytes)
			listed = append(listed, summary(status))
		}
		return fields{"processes": listed}, nil
	}
	act, known := jobActions[args.Action]
	if !known {
		return nil, fmt.Errorf("unknown action %q; use list, poll, log, wait, kill, write, submit or close", args.Action)
	}
	job := t.jobs.Find(call.SessionID, args.JobID)
	if job == nil {
		message := fmt.Sprintf("this session has no job with the session_id %q; the list action shows its jobs", args.JobID)
		return result(fields{"status": "not_found", "error": message}, true), nil
	}
	return act(ctx, job, args), nil
}

// withStatus adds whether the job runs, and how it ended if not.
func withStatus(status *sdk.Job, reply fields) fields {
	reply["status"] = "running"
	if !status.Running {
		reply["status"], reply["exit_code"] = "exited", status.ExitCode
	}
	return reply
}

func summary(status *sdk.Job) fields {
	return withStatus(status, fields{
		"session_id": status.Id, "command": status.Command, "pid": status.Pid,
		"uptime_seconds": int(status.UptimeSeconds), "output_preview": status.OutputTail,
	})
}

func pollJob(_ context.Context, job *jobs.Job, _ processArgs) *sdk.Result {
	status := job.Status()
	return result(withSandboxNote(job, status, summary(status)), false)
}

func withSandboxNote(job *jobs.Job, status *sdk.Job, reply fields) fields {
	if note := sandbox.Explain(job.Sandbox, status.OutputTail, status.ExitCode != 0); note != "" {
		reply["sandbox"] = note
	}
	return reply
}

func readLog(_ context.Context, job *jobs.Job, args processArgs) *sdk.Result {
	status := job.Status()
	lines, dropped := job.Lines()
	limit := args.Limit
	if limit <= 0 {
		limit = defaultLogLines
	}
	start, clip := max(0, len(lines)-limit), output.Last
	if args.Offset != nil {
		start, clip = min(max(*args.Offset, dropped)-dropped, len(lines)), output.First
	}
	text := clip(strings.Join(lines[start:start+min(limit, len(lines)-start)], ""), output.Limit)
	shown := 0
	for range strings.Lines(text) {
		shown++
	}
	if args.Offset == nil {
		start = len(lines) - shown
	}
	showing := "no lines"
	if shown > 0 {
		showing = fmt.Sprintf("lines %d-%d", dropped+start+1, dropped+start+shown)
	}
	if dropped > 0 {
		showing += fmt.Sprintf("; the first %d are no longer kept", dropped)
	}
	return result(withStatus(status, fields{
		"session_id": status.Id, "output": text, "total_lines": dropped + len(lines), "showing": showing,
	}), false)
}

func waitForJob(ctx context.Context, job *jobs.Job, args processArgs) *sdk.Result {
	timeout := min(args.Timeout, maxTimeout)
	if timeout <= 0 {
		timeout = defaultTimeout
	}
	select {
	case <-job.Done:
	case <-ctx.Done():
	case <-time.After(time.Duration(timeout) * time.Second):
	}
	status := job.Status()
	lines, dropped := job.Lines()
	all := strings.Join(lines, "")
	const cutNote = "[... earlier output cut ...]\n"
	text := output.Last(all, output.Limit-2*len(cutNote))
	if dropped > 0 || len(text) < len(all) {
		text = cutNote + text
	}
	reply := withSandboxNote(job, status, withStatus(status, fields{"output": text}))
	interrupted := status.Running && ctx.Err() != nil
	if interrupted {
		reply["status"] = "interrupted"
	} else if status.Running {
		reply["status"] = "timeout"
	}
	waited := result(reply, status.Running || status.ExitCode != 0)
	waited.Interrupted = interrupted
	return waited
}

func killJob(_ context.Context, job *jobs.Job, args processArgs) *sdk.Result {
	if status := job.Status(); !status.Running {
		return result(fields{"status": "already_exited", "session_id": args.JobID, "exit_code": status.ExitCode}, false)
	}
	job.Kill()
	return result(fields{"status": "killed", "session_id": args.JobID}, false)
}

func writeToJob(ctx context.Context, job *jobs.Job, args processArgs) *sdk.Result {
	n, err := job.Write(ctx, args.input())
	return inputResult(ctx, job, fields{"bytes_written": n}, err)
}

func closeJobInput(ctx context.Context, job *jobs.Job, _ processArgs) *sdk.Result {
	return inputResult(ctx, job, fields{}, job.CloseInput(ctx))
}

func inputResult(ctx context.Context, job *jobs.Job, reply fields, err error) *sdk.Result {
	reply["status"] = "ok"
	if err != nil {
		reply["status"], reply["error"] = "error", err.Error()
		if !job.Status().Running {
			reply["status"] = "already_exited"
		}
	}
	sent := result(reply, err != nil)
	sent.Interrupted = err != nil && ctx.Err() != nil
	return sent
}
