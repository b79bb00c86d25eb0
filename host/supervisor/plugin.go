package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Plugin is one plugin, whether or not its process is running. A reload that
// changes more than its tuning replaces it.
type Plugin struct {
	Name string

	supervisor *Supervisor
	spec       Spec
	source     *sdk.Plugin // nil for an external plugin
	env        []string
	key        string // of its cached manifest, as things stood at its birth
	born       time.Time
	log        hclog.Logger
	tuning     atomic.Pointer[tuning]

	declared atomic.Pointer[declaration] // nil until the manifest is known
	tried    chan struct{}               // closed once it has declared itself or failed to
	settle   func()                      // closes tried

	life  context.Context // its cause says why the plugin is gone
	end   context.CancelCauseFunc
	lives sync.WaitGroup // every life that has not ended

	mu        sync.Mutex
	current   *life  // nil while no process is running or starting
	fault     *fault // why the last process ended, until the next has started
	failures  int    // since the last call that got a result
	notBefore time.Time
}

// tuning is what can change without a restart.
type tuning struct {
	settings string
	timeout  time.Duration
	problems []wire.Problem // with the settings
}

func (s *Supervisor) newPlugin(spec Spec, all []Spec, source *sdk.Plugin, problems []wire.Problem) *Plugin {
	p := &Plugin{
		Name: spec.Name, supervisor: s, spec: spec, source: source, born: time.Now(),
		log: s.options.Log.Named(spec.Name), tried: make(chan struct{}),
	}
	p.settle = sync.OnceFunc(func() { close(p.tried) })
	p.life, p.end = context.WithCancelCause(context.Background())
	t := &tuning{timeout: spec.Timeout}
	p.env, t.problems = s.environment(spec, all)
	t.problems = append(t.problems, problems...)
	if encoded, err := json.Marshal(spec.Settings); err != nil {
		t.problems = append(t.problems, wire.Problem{Text: "its settings cannot be written as JSON: " + err.Error(), Mend: "change that value in sidecar.toml"})
	} else if spec.Settings != nil {
		t.settings = string(encoded)
	}
	p.tuning.Store(t)
	if !p.builtin() {
		p.key = cacheKey(spec, p.dir())
	}
	return p
}

func (p *Plugin) builtin() bool { return p.source != nil }

func (p *Plugin) hasTried() bool {
	select {
	case <-p.tried:
		return true
	default:
		return false
	}
}

// close ends the plugin for good, without waiting.
func (p *Plugin) close(why error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end(why)
}

// fault is a failure of a plugin, with what the user can do about it.
type fault struct{ wire.Problem }

func (f *fault) Error() string { return f.Text + "; " + f.Mend }

func faultf(mend, format string, args ...any) *fault {
	return &fault{wire.Problem{Text: fmt.Sprintf(format, args...), Mend: mend}}
}

func (p *Plugin) seeLogs() string {
	if p.supervisor.options.lent {
		return lentMend
	}
	return fmt.Sprintf("see `sidecar plugin logs %s`, and run `sidecar plugin reload %[1]s` once it is mended", p.Name)
}
