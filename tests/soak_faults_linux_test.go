package tests

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"nhooyr.io/websocket" //nolint:staticcheck // The project's chosen import path; it has since moved.

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// Each returns when its fault has happened, and a host is serving.
var faultKinds = []struct {
	name   string
	inject func(*soak)
}{
	{"host killed", func(s *soak) { s.killHost(); s.serve() }},
	{"host killed, and again as it starts", func(s *soak) { s.killHost(); s.killStartingHost(); s.serve() }},
	{"host stopped", func(s *soak) { s.stopHost(); s.serve() }},
	{"plugin killed", func(s *soak) { s.killOneOf("__plugin") }},
	{"keeper killed", func(s *soak) { s.killOneOf("__keeper") }},
	{"client dropped", (*soak).dropClient},
	{"client stalled", (*soak).stallClient},
	{"interrupt", (*soak).interrupt},
	{"stream cut", (*soak).cutStream},
	{"disk full", func(s *soak) { s.fillDisk(); s.limitFiles(unix.RLIM_INFINITY) }},
	{"disk full, and host killed", func(s *soak) { s.fillDisk(); s.killHost(); s.serve() }},
}

func (s *soak) killHost() { s.endHost(syscall.SIGKILL, -1) }
func (s *soak) stopHost() { s.endHost(syscall.SIGTERM, 0) }

func (s *soak) endHost(signal syscall.Signal, code int) {
	h := s.host.Swap(nil)
	tree := processTree(h.PID)
	Equal(s.T, "the host's exit code", h.Signal(signal), code)
	s.awaitEnd(tree)
	awaitNoProcesses(s.World)
}

func (s *soak) awaitEnd(tree []int) {
	s.await(fmt.Sprint("the processes ", tree, " have ended"), func() bool {
		return !slices.ContainsFunc(tree, func(pid int) bool { return commandOf(pid) != "" })
	})
}

// killStartingHost hits the opening of the database, the recovery, or the first of the queued inputs.
func (s *soak) killStartingHost() {
	cmd := s.Command("serve", "--exit-with-stdin")
	_, err := cmd.StdinPipe()
	Must(s.T, err)
	Must(s.T, cmd.Start())
	s.pause(s.startUp * 3 / 2)
	Must(s.T, cmd.Process.Kill())
	Equal(s.T, "the end of a starting host", fmt.Sprint(cmd.Wait()), "signal: killed")
	awaitNoProcesses(s.World)
}

// killOneOf also waits for the end of all that the process had started.
func (s *soak) killOneOf(role string) {
	var tree []int
	s.await(role+" runs", func() bool {
		pids := slices.DeleteFunc(processTree(s.host.Load().PID), func(pid int) bool { return !strings.Contains(commandOf(pid), role) })
		if len(pids) == 0 {
			return false
		}
		tree = processTree(pids[s.random.IntN(len(pids))])
		return syscall.Kill(tree[0], syscall.SIGKILL) == nil
	})
	s.awaitEnd(tree)
}

func (s *soak) anyUser() *soakUser { return s.users[s.random.IntN(len(s.users))] }

func (s *soak) dropClient() {
	u := s.anyUser()
	s.await("the user is connected", func() bool {
		c := u.connection.Load()
		if c != nil {
			c.Close()
		}
		return c != nil
	})
}

// stallClient adds a viewer of every session that reads nothing. The one before it hangs up.
func (s *soak) stallClient() {
	var sessions []string
	for _, u := range s.users {
		if ref := u.session.Load(); ref != nil {
			sessions = append(sessions, ref.SessionID)
		}
	}
	if s.hangUp != nil {
		s.hangUp()
	}
	s.hangUp = stalledViewer(s.host.Load(), sessions...)
}

// stalledViewer subscribes, and asks for more than its socket holds, so that the host's writes to it block.
//
//nolint:staticcheck
func stalledViewer(h *Host, sessions ...string) (hangUp func()) {
	ctx, cancel := context.WithTimeout(h.T.Context(), Patience)
	defer cancel()
	narrow := net.Dialer{Control: func(_, _ string, socket syscall.RawConn) error {
		return socket.Control(func(fd uintptr) {
			Must(h.T, unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUF, 1024))
			Must(h.T, unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_MAXSEG, 536)) // keeps the host's buffer small too
		})
	}}
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{DialContext: narrow.DialContext}}}
	conn, _, err := websocket.Dial(ctx, h.URL+wire.Path+"?token="+h.Token, options) //nolint:bodyclose // Dial owns it.
	Must(h.T, err)
	for _, id := range sessions {
		Must(h.T, conn.Write(ctx, websocket.MessageText, fmt.Appendf(nil, `{"id":1,"method":"session.resume","params":{"session_id":%q}}`, id)))
	}
	for range 10 {
		Must(h.T, conn.Write(ctx, websocket.MessageText, []byte(`{"id":2,"method":"runtime.describe"}`)))
		Must(h.T, conn.Write(ctx, websocket.MessageText, fmt.Appendf(nil, `{"id":%q,"method":"ping"}`, strings.Repeat("x", 16<<10))))
	}
	hangUp = func() { _ = conn.CloseNow() }
	h.T.Cleanup(hangUp)
	return hangUp
}

func (s *soak) interrupt() {
	c := s.host.Load().Connect()
	defer c.Close()
	s.await("a turn runs", func() bool {
		rows := slices.DeleteFunc(Do(c, wire.SessionList, wire.ListParams{}).Sessions, func(row wire.SessionRow) bool { return !row.Running })
		if len(rows) == 0 {
			return false
		}
		_, err := c.Raw(wire.SessionInterrupt.Name, Args{"session_id": rows[s.random.IntN(len(rows))].ID})
		return err == nil // or it has just been deleted
	})
}

func (s *soak) cutStream() {
	s.cutNext.Store(true)
	s.await("the model is asked", func() bool { return !s.cutNext.Load() })
}

// fillDisk lets the sessions run for a moment with no room at all, or with so little that a commit is cut in the middle.
func (s *soak) fillDisk() {
	room := int64(1)
	if log, err := os.Stat(s.Home + "/state.db-wal"); s.random.IntN(2) == 0 && err == nil {
		room = max(1, log.Size()+int64(s.random.IntN(64<<10))-16<<10)
	}
	s.limitFiles(uint64(room))
	time.Sleep(20 * time.Millisecond)
	s.pause(100 * time.Millisecond)
}

// limitFiles goes round until it finds every process so limited, since a child inherits the limit it was born under.
func (s *soak) limitFiles(bytes uint64) {
	for settled := 0; settled < 2; settled++ {
		for _, pid := range processTree(s.host.Load().PID) {
			var before unix.Rlimit
			if unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, &before) == nil && before.Cur != bytes {
				settled = -1
			}
		}
	}
}
