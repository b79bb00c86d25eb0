// Package jobs ties process trees to sessions: it waits for foreground ones,
// lists background ones with their output, and stops both with their session.
package jobs

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/output"
	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/plugins/internal/remote"
	"github.com/sidecar/sidecar/sdk"
)

const (
	// MaxJobs is how many background jobs a session lists. Ended ones make way for new ones.
	MaxJobs = 64
	// endedLife is how long an ended job stays listed.
	endedLife = 30 * time.Minute
	// ownerGrace is how long a job may clean up once its session or the plugin ends.
	ownerGrace = 250 * time.Millisecond
)

var errFull = fmt.Errorf("this session already has %d running jobs; kill one with the process tool", MaxJobs)

// Table holds the jobs of every session.
type Table struct {
	// Ended is told of each background job that ends.
	Ended func(*sdk.Job)

	pool  proctree.Pool
	links remote.Links
	mu    sync.Mutex
	jobs  []*Job // the oldest first
}

// Spec says what to run, and for whom.
type Spec struct {
	proctree.Spec
	// Remote, if set, is where the program runs, and where Path is looked up.
	Remote  *sdk.Remote
	Session string
	// Command names the job in lists.
	Command string
	// Output is our end of what the program writes to, and Input, if set, of what it reads.
	// Once Start has succeeded, the job closes them.
	Output, Input *os.File
	// Sink gets a foreground job's output, without escape sequences. Leave it nil
	// for a background job.
	Sink   func([]byte)
	Notify bool
	// Sandbox is what Ruleset was made from.
	Sandbox *sdk.Sandbox
}

// Start runs a job. Call [Job.Wait] on a foreground one.
func (t *Table) Start(ctx context.Context, spec Spec) (*Job, error) {
	job := &Job{
		Done: make(chan struct{}), Sandbox: spec.Sandbox, table: t, session: spec.Session, command: abridge(spec.Command),
		terminal: spec.Terminal, started: time.Now(), stdin: spec.Input, notify: spec.Notify,
		stripper: output.Stripper{Terminal: spec.Terminal}, sink: spec.Sink, log: output.Tail{Limit: logBytes},
	}
	background := spec.Sink == nil
	if background {
		job.sink = job.record
		t.mu.Lock()
		err := t.makeRoom(spec.Session)
		t.mu.Unlock()
		if err != nil {
			return nil, err
		}
	}
	var err error
	if job.tree, err = t.startTree(ctx, spec); err != nil {
		return nil, err
	}
	job.pump = proctree.NewPump(spec.Output, sink{job})
	if background {
		job.id, job.pid = newID(), job.tree.PID
	}
	t.mu.Lock()
	t.jobs = append(t.jobs, job)
	t.mu.Unlock()
	if background {
		go job.follow(&job.tree.Code)
	}
	return job, nil
}

func newID() string { return "proc_" + strings.ToLower(rand.Text()[:10]) }

func abridge(command string) string {
	if start := output.First(command, commandBytes); len(start) < len(command) {
		return start + "..."
	}
	return strings.Clone(command)
}

// list moves a foreground job to the background.
func (t *Table) list(job *Job, pid int) (id string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.makeRoom(job.session); err != nil {
		return "", err
	}
	job.mu.Lock()
	defer job.mu.Unlock()
	job.id, job.pid, job.sink = newID(), pid, job.record
	return job.id, nil
}

// makeRoom needs the lock, which also guards every job's id.
func (t *Table) makeRoom(session string) error {
	listed := t.listed(session)
	if len(listed) < MaxJobs {
		return nil
	}
	oldest := slices.IndexFunc(listed, func(job *Job) bool { return !job.Status().Running })
	if oldest < 0 {
		return errFull
	}
	t.remove(listed[oldest])
	return nil
}

func (t *Table) listed(session string) (listed []*Job) {
	for _, job := range t.jobs {
		if job.id != "" && (session == "" || job.session == session) {
			listed = append(listed, job)
		}
	}
	return listed
}

func (t *Table) remove(job *Job) {
	t.jobs = slices.DeleteFunc(t.jobs, func(other *Job) bool { return other == job })
}

func (t *Table) finished(job *Job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if job.id == "" {
		t.remove(job)
		return
	}
	id := job.id // the timer must not keep a removed job's output alive
	time.AfterFunc(endedLife, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.jobs = slices.DeleteFunc(t.jobs, func(other *Job) bool { return other.id == id })
	})
}

// Find returns a background job of this session, or nil.
func (t *Table) Find(session, id string) *Job {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, job := range t.listed(session) {
		if job.id == id && job.session == session {
			return job
		}
	}
	return nil
}

// List describes a session's background jobs, or everyone's for an empty id.
func (t *Table) List(session string) (statuses []*sdk.Job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, job := range t.listed(session) {
		statuses = append(statuses, job.Status())
	}
	return statuses
}

// Warm prepares for the first job.
func (t *Table) Warm() { t.pool.Warm() }

// EndSession stops and forgets a session's jobs, and returns when they are gone.
func (t *Table) EndSession(session string) {
	t.end(func(job *Job) bool { return job.session == session })
}

// Close stops every job, and returns when no process is left.
func (t *Table) Close() {
	t.end(func(*Job) bool { return true })
	t.pool.Close()
}

func (t *Table) end(matches func(*Job) bool) {
	var stopping sync.WaitGroup
	t.mu.Lock()
	for _, job := range t.jobs {
		if matches(job) {
			stopping.Go(func() { job.kill(ownerGrace) })
		}
	}
	t.jobs = slices.DeleteFunc(t.jobs, matches)
	t.mu.Unlock()
	stopping.Wait()
}
