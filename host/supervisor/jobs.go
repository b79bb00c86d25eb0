package supervisor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

const (
	// strangerWait is how long a question to all plugins waits for an external one.
	strangerWait = time.Second
	// noticePause bounds the rate of an external plugin's notices.
	noticePause = 50 * time.Millisecond
)

// Jobs lists a session's background jobs, or everyone's for an empty id.
func (s *Supervisor) Jobs(ctx context.Context, sessionID string) []*pluginpb.Job {
	var mu sync.Mutex
	var jobs []*pluginpb.Job
	s.eachRunning(ctx, func(ctx context.Context, client pluginpb.PluginClient) {
		list, _ := client.ListJobs(ctx, &pluginpb.SessionRef{SessionId: sessionID}) // a plugin need not have jobs
		mu.Lock()
		defer mu.Unlock()
		jobs = append(jobs, list.GetJobs()...)
	})
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(jobs)
}

// EndSession has every running plugin drop a session's state and processes.
func (s *Supervisor) EndSession(ctx context.Context, sessionID string) {
	s.eachRunning(ctx, func(ctx context.Context, client pluginpb.PluginClient) {
		_, _ = client.EndSession(ctx, &pluginpb.SessionRef{SessionId: sessionID}) // a plugin need not have state
	})
}

// eachRunning may return while do is still running for an external plugin.
func (s *Supervisor) eachRunning(ctx context.Context, do func(context.Context, pluginpb.PluginClient)) {
	var group sync.WaitGroup
	for _, p := range s.plugins() {
		process := p.running()
		if process == nil {
			continue
		}
		patience := strangerWait
		if p.builtin() {
			patience = questionTimeout
		}
		waiting, done := context.WithTimeout(ctx, patience)
		go func() {
			defer done()
			ctx, cancel := context.WithTimeout(p.life, questionTimeout)
			defer cancel()
			do(ctx, process)
		}()
		group.Go(func() { <-waiting.Done() })
	}
	group.Wait()
}

func (p *Plugin) watchJobs(ctx context.Context, client pluginpb.PluginClient) {
	stream, err := client.WatchJobs(ctx, &pluginpb.Empty{})
	for err == nil {
		var job *pluginpb.Job
		if job, err = stream.Recv(); err == nil {
			p.supervisor.options.JobEnded(job)
			if !p.builtin() {
				time.Sleep(noticePause)
			}
		}
	}
}
