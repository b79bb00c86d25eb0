//go:build linux

package terminal_test

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/keeper"
	"github.com/sidecar/sidecar/plugins/terminal"
	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/sdktest"
)

func TestMain(m *testing.M) { sdktest.Main(m, terminal.New) }

type args = map[string]any

// reply holds the fields of both tools' results.
type reply struct {
	*sdk.Result  `json:"-"`
	Output       string
	ExitCode     int `json:"exit_code"`
	Error        string
	Cwd          string
	OutputFile   string `json:"output_file"`
	JobID        string `json:"session_id"`
	PID          int
	Note         string
	Status       string
	Showing      string
	Preview      string `json:"output_preview"`
	TotalLines   int    `json:"total_lines"`
	BytesWritten int    `json:"bytes_written"`
	Processes    []reply
}

type host struct {
	*sdktest.Host
	t *testing.T
}

func start(t *testing.T) host { return host{sdktest.Start(t), t} }

func (h host) call(ctx context.Context, tool string, a args) reply {
	h.t.Helper()
	r := reply{Result: h.CallContext(ctx, tool, a)}
	h.Decode(r.Result, &r)
	return r
}

func (h host) terminal(a args) reply    { return h.call(h.t.Context(), "terminal", a) }
func (h host) run(command string) reply { return h.terminal(args{"command": command}) }
func (h host) process(a args) reply     { return h.call(h.t.Context(), "process", a) }

func (h host) act(action, id string) reply {
	return h.process(args{"action": action, "session_id": id})
}

func (h host) background(command string) string {
	h.t.Helper()
	r := h.terminal(args{"command": command, "background": true})
	if r.JobID == "" || r.PID == 0 || r.Failed || r.Shell != nil {
		h.t.Fatalf("starting a job: %v", r.Result)
	}
	return r.JobID
}

func (h host) setenv(entries ...string) {
	for _, entry := range entries {
		h.Context.Env = append(h.Context.Env, []byte(entry))
	}
}

// whenReady runs act once a command has printed "ready".
func (h host) whenReady(act func()) {
	h.Handler.Output = func(live []byte) {
		if strings.Contains(string(live), "ready") {
			act()
		}
	}
}

// interrupt runs a command and interrupts it once it has printed "ready".
func (h host) interrupt(command string) reply {
	ctx, cancel := context.WithCancel(h.t.Context())
	defer cancel()
	h.whenReady(cancel)
	return h.call(ctx, "terminal", args{"command": command})
}

// escapees starts processes that each dodge one way of being found or stopped, and lists them in a file.
const escapees = `: >pids
sleep 60 & echo $! >>pids
nohup sleep 60 >/dev/null 2>&1 & echo $! >>pids
(setsid bash -c 'echo $$ >>pids; exec sleep 60' &)
( (env -i bash -c 'trap "" INT TERM HUP; echo $$ >>pids; exec sleep 60' <&- >&- 2>&- &) & )
bash -c 'echo $$ >>pids; kill -STOP $$' &
until [ $(wc -l <pids) = 5 ]; do sleep 0.01; done
echo ready
`

func (h host) escapeesAlive() (count int) {
	h.t.Helper()
	listed, _ := os.ReadFile(h.Context.Project + "/pids")
	pids := strings.Fields(string(listed))
	if len(pids) != 5 {
		h.t.Fatalf("the command started %v, want 5 processes", pids)
	}
	for _, field := range pids {
		if pid, _ := strconv.Atoi(field); alive(pid) {
			count++
		}
	}
	return count
}

func alive(pid int) bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func (h host) keepers() []int {
	return slices.DeleteFunc(keeper.Children(h.PID()), func(pid int) bool { return !alive(pid) })
}

// eventually is for what gives no event, such as the end of another process's child.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(15 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}
