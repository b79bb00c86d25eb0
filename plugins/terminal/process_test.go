//go:build linux

package terminal_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/jobs"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

func TestJobTakesInputAndItsEndIsAnnounced(t *testing.T) {
	h := start(t)
	ended, err := h.WatchJobs(t.Context(), &pluginpb.Empty{})
	if err != nil {
		t.Fatal(err)
	}
	id := h.terminal(args{"command": `cat; printf '\xff' >&2; exit 7`, "background": true, "notify_on_complete": true}).JobID
	h.process(args{"action": "write", "session_id": id, "data": "a"})
	if r := h.process(args{"action": "submit", "session_id": id, "data": "b"}); r.Status != "ok" || r.BytesWritten != 2 {
		t.Errorf("submit: %v", r.Result)
	}
	eventually(t, "poll shows the output", func() bool { return h.act("poll", id).Preview == "ab\n" })
	h.act("close", id)
	if r := h.act("wait", id); r.Status != "exited" || r.ExitCode != 7 || r.Output != "ab\n\uFFFD" {
		t.Errorf("wait: %v", r.Result)
	}
	if job, err := ended.Recv(); err != nil || job.Id != id || job.Running || job.ExitCode != 7 || !job.Notify || job.SessionId != "session" {
		t.Errorf("the notice: %v, %v", job, err)
	}
	for _, action := range []string{"kill", "submit"} {
		if r := h.act(action, id); r.Status != "already_exited" {
			t.Errorf("%s: %v", action, r.Result)
		}
	}
}

func TestWaitingLeavesTheJobRunning(t *testing.T) {
	t.Parallel()
	h := start(t)
	id := h.background("sleep 60")
	if r := h.process(args{"action": "wait", "session_id": id, "timeout": 1}); r.Status != "timeout" || r.Interrupted {
		t.Errorf("got %v", r.Result)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if r := h.call(ctx, "process", args{"action": "wait", "session_id": id}); r.Status != "interrupted" || !r.Interrupted {
		t.Errorf("got %v", r.Result)
	}
	ctx, cancel = context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if r := h.call(ctx, "process", args{"action": "write", "session_id": id, "data": strings.Repeat("x", 1<<20)}); !strings.Contains(r.Error, "not reading") {
		t.Errorf("got %v", r.Result)
	}
	if r := h.act("kill", id); r.Status != "killed" || h.act("poll", id).ExitCode != 143 {
		t.Errorf("got %v", r.Result)
	}
}

func TestLeftoverOutputIsDrainedAndPaged(t *testing.T) {
	h := start(t)
	id := h.run("mkfifo go; (read <go; seq 100000) &").JobID
	h.run("echo >go")
	if r := h.act("wait", id); r.Status != "exited" || !strings.HasPrefix(r.Output, "[... earlier") || !strings.HasSuffix(r.Output, "\n100000\n") {
		t.Errorf("wait: %.200v", r.Result)
	}
	if r := h.process(args{"action": "log", "session_id": id, "limit": 2}); r.Output != "99999\n100000\n" || r.TotalLines != 100000 {
		t.Errorf("the last lines: %v", r.Result)
	}
	if r := h.process(args{"action": "log", "session_id": id, "offset": 90000, "limit": 1}); r.Output != "90001\n" || !strings.HasPrefix(r.Showing, "lines 90001-90001;") {
		t.Errorf("an offset: %v", r.Result)
	}
	if r := h.process(args{"action": "log", "session_id": id, "offset": 1 << 40}); r.Output != "" || r.Failed {
		t.Errorf("past the end: %v", r.Result)
	}
}

func TestJobsBelongToTheirSession(t *testing.T) {
	h := start(t)
	id := h.background("sleep 60")
	h.Context.SessionId = "other"
	if r := h.act("kill", id); r.Status != "not_found" || !r.Failed || len(h.act("list", "").Processes) != 0 {
		t.Errorf("got %v", r.Result)
	}
	if all, err := h.ListJobs(t.Context(), &pluginpb.SessionRef{}); err != nil || len(all.Jobs) != 1 || !all.Jobs[0].Running {
		t.Errorf("everyone's jobs: %v, %v", all, err)
	}
}

func TestJobLimit(t *testing.T) {
	t.Parallel()
	h := start(t)
	var id string
	for range jobs.MaxJobs {
		id = h.background("read")
	}
	if r := h.terminal(args{"command": "read", "background": true}); !strings.Contains(r.Error, "kill one") {
		t.Errorf("one job too many: %v", r.Result)
	}
	if r := h.run("sleep 60 &"); r.JobID != "" || !strings.Contains(r.Note, "was stopped") {
		t.Errorf("one leftover too many: %v", r.Result)
	}
	h.act("kill", id)
	h.background("read")
}

func TestOnlyInputCountsAsAWrite(t *testing.T) {
	h := start(t)
	id := h.background("cat")
	for _, action := range []string{"list", "poll", "log", "wait", "kill", "close", "write", "submit"} {
		d, err := h.Describe(t.Context(), h.Request("process", args{"action": action, "session_id": id, "data": "yes"}))
		if err != nil {
			t.Fatal(err)
		}
		sends, writes := action == "write" || action == "submit", d.Claims[0].Access == pluginpb.Access_ACCESS_WRITES
		if writes != sends || sends && (d.Claims[0].Target != id || !strings.Contains(d.Summary, "yes") || !strings.Contains(d.Summary, "cat")) {
			t.Errorf("%s: %v", action, d)
		}
	}
}
