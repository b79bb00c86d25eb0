package tests

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// door takes input of a size, and returns the refusal, if there is one.
type door struct {
	name    string
	limit   int
	try     func(size int) error
	refusal string // with the cause and the mend
}

func checkDoors(t *testing.T, h *Host, capMiB int, doors []door) {
	for _, d := range doors {
		if err := d.try(d.limit + 1); err == nil || !strings.Contains(err.Error(), d.refusal) {
			t.Errorf("%s, past the limit: %.300v; want %q", d.name, err, d.refusal)
		}
		if err := d.try(d.limit); err != nil {
			t.Errorf("%s, at the limit: %.300v", d.name, err)
		}
	}
	h.Model.Script()
	Equal(t, "a turn afterwards", h.Session().Turn("still there?").Status, wire.TurnComplete)
	checkPeakMemory(t, h, capMiB)
}

func checkPeakMemory(t *testing.T, h *Host, capMiB int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", h.PID))
	if err != nil {
		t.Skip("the peak of memory is read from /proc")
	}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		capMiB *= 4 // the detector's shadow memory
	}
	var peakKiB int
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(line, &peakKiB)
	Must(t, err)
	if t.Logf("peak: %d MiB", peakKiB>>10); peakKiB>>10 > capMiB {
		t.Errorf("that is over the cap of %d MiB", capMiB)
	}
}

func letters(size int) string             { return strings.Repeat("x", size) }
func padded(text string, size int) string { return text + strings.Repeat(" ", size-len(text)) }
func nested(depth int) string             { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
func zeros(count int) string              { return "[0" + strings.Repeat(",0", count-1) + "]" }

func (s rawSocket) try(frame string) error {
	s.send(frame)
	if refused := s.reply().Error; refused != nil {
		return refused
	}
	return nil
}

func post(h *Host, path, body string) error {
	if status, reply := h.Do(h.Request("POST", path, body)); status/100 != 2 {
		return fmt.Errorf("%d %s", status, reply)
	}
	return nil
}

func TestLimitsOfFramesAndBodies(t *testing.T) {
	t.Parallel()
	h := Start(t)
	socket := dialRaw(t, h)
	const ping = `{"id":1,"method":"ping","more":%s}`
	checkDoors(t, h, 300, []door{
		{"a frame", 32 << 20, func(n int) error { return socket.try(padded(fmt.Sprintf(ping, "0"), n)) }, "at most 32 MiB; this one was dropped, so send it in parts"},
		{"depth", 256, func(n int) error { return socket.try(fmt.Sprintf(ping, nested(n-1))) }, "more than 256 deep; flatten it"},
		{"values", 1_000_000, func(n int) error { return socket.try(fmt.Sprintf(ping, zeros(n-3))) }, "more than 1000000 values; send it in parts"},
		{"a run", 32 << 20, func(n int) error { return post(h, "/v1/runs", padded(`{"input":"hi"}`, n)) }, "larger than 32768 KiB; send less"},
		{"a run's depth", 256, func(n int) error { return post(h, "/v1/runs", `{"input":"hi","more":`+nested(n-1)+`}`) }, "256 deep; flatten it"},
		{"an answer", 64 << 10, func(n int) error {
			return post(h, "/api/approval/respond", padded(`{"session_id":"gone"`, n-1)+"}")
		}, "must be a JSON object of at most 64 KiB"},
		{"a control line", 64 << 10, func(n int) error {
			if reply := control[any](t, h.Home+"/gateway.sock", padded(`{"verb":"identify"}`, n-1)); !reply.OK {
				return errors.New(reply.Error)
			}
			return nil
		}, "at most 64 KiB; send one short line"},
	})
}

func TestLimitsOfParams(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Stall("…", nil, nil))
	s := h.Session()
	s.Submit("a turn to steer")
	Await(s.Client, wire.MessageDelta)
	call := func(method string, params Args) error {
		_, err := s.Raw(method, params)
		return err
	}
	create := func(key string) func(int) error {
		return func(n int) error { return call("session.create", Args{key: letters(n)}) }
	}
	load := func(sessions ...Args) error {
		return call("session.mutate", Args{
			"session_id": sessions[0]["id"], "request_id": "r", "expected_revision": 0, "operation": "import", "payload": Args{"sessions": sessions},
		})
	}
	several := func(n int, each func(name string) Args) (all []Args) {
		for i := range n {
			all = append(all, each(fmt.Sprint("n", i)))
		}
		return all
	}
	checkDoors(t, h, 150, []door{
		{"a title", 1024, create("title"), "title: longer than 1024 bytes; shorten it"},
		{"a request's id", 1024, create("request_id"), "longer than 1024 bytes; shorten it"},
		{"a model", 1024, create("model"), "longer than 1024 bytes; give a model's name"},
		{"an environment", 1 << 20, func(n int) error { return call("session.create", Args{"client_env": Args{"A": letters(n - 1)}}) }, "larger than 1 MiB; leave out"},
		{"a search", 32, func(n int) error { return call("session.search", Args{"query": strings.Repeat("a ", n)}) }, "give from 1 to 32 words"},
		{"steering", 64 << 10, func(n int) error { return call("session.steer", Args{"session_id": s.SessionID, "text": letters(n)}) }, "64 KiB; submit a long text"},
		{"in-app tools", 128, func(n int) error {
			return call("session.create", Args{"tools": several(n, func(name string) Args {
				return Args{"name": name, "description": "d", "input_schema": Args{"type": "object"}}
			})})
		}, "more than 128; offer fewer"},
		{"an import", 500, func(n int) error {
			return load(several(n, func(id string) Args { return Args{"id": id, "messages": []Args{}} })...)
		}, "give from 1 to 500 at a time"},
		{"an imported id", 256, func(n int) error { return load(Args{"id": letters(n), "messages": []Args{}}) }, "an id of 1 to 256 printable bytes"},
	})
	// The largest prompt has a test of its own.
	Contains(t, s.Refused(wire.InvalidParams, "prompt.submit", Args{"session_id": s.SessionID, "text": letters(4<<20 + 1)}).Detail, "4 MiB; put it in a file")
}

// Decoded, each of these few megabytes would take hundreds.
func TestLimitsKeepDenseJSONFromFillingMemory(t *testing.T) {
	t.Parallel()
	h := Start(t)
	socket, dense := dialRaw(t, h), zeros(1_000_001)
	const load = `{"id":1,"method":"session.mutate","params":{"session_id":"a","request_id":"r","expected_revision":0,"operation":"import","payload":{"sessions":[{"id":"a","messages":%s}]}}}`
	Contains(t, fmt.Sprint(socket.try(fmt.Sprintf(load, zeros(200_001)))), "more than 200000 messages; split it")
	Contains(t, fmt.Sprint(post(h, "/v1/runs", `{"input":`+dense+`}`)), "413", "1000000 values; send it in parts")

	s := h.Session()
	h.Model.Script(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `data: {"choices":`+dense+"}\n\n")
	})
	Contains(t, s.Turn("wide").FailureReason, "depth or values", "ask for less")
	// Echoed in an event, this would be too deep for any client in Go.
	h.Model.Script(Calls(Call{Name: "terminal", Arguments: `{"command":"true","more":` + nested(9999) + `}`}))
	s.Submit("deep")
	Contains(t, s.Result().Error, "256 deep; flatten it")
	Equal(t, "the turn", s.End().Status, wire.TurnComplete)
	checkPeakMemory(t, h, 80)
}

func TestLimitsOfConnections(t *testing.T) {
	t.Parallel()
	h := Start(t)
	var last rawSocket
	for range 1024 {
		last = dialRaw(t, h)
		last.next()
	}
	_, err := dialRaw(t, h).read()
	Contains(t, fmt.Sprint(err), "too many connections: close some")
	_ = last.CloseNow()
	Eventually(t, "there is room for a socket", func() bool { return dialRaw(t, h).closeCode() == -1 })

	get := func(header string) (net.Conn, string) {
		conn, err := net.Dial("tcp", strings.TrimPrefix(h.URL, "http://"))
		Must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = fmt.Fprintf(conn, "GET /v1/models HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nMore: %s\r\n\r\n", conn.RemoteAddr(), h.Token, header)
		line, _ := bufio.NewReader(conn).ReadString('\n')
		return conn, cmp.Or(line, "closed")
	}
	first, status := get(letters(63 << 10))
	for range 1023 {
		Contains(t, status, "200")
		_, status = get("")
	}
	Contains(t, status, "200")
	_, status = get("")
	Equal(t, "one more", status, "closed")
	_ = first.Close()
	Eventually(t, "long headers are refused", func() bool { _, status = get(letters(68 << 10)); return strings.Contains(status, "431") })
	checkPeakMemory(t, h, 200)
}
