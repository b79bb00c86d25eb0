package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nhooyr.io/websocket"

	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// rawSocket is a connection without a client's good manners.
type rawSocket struct {
	*websocket.Conn
	t *testing.T
}

func dialWith(t *testing.T, url string, options *websocket.DialOptions) rawSocket {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), url, options)
	Must(t, err)
	conn.SetReadLimit(-1)
	t.Cleanup(func() { _ = conn.CloseNow() })
	return rawSocket{conn, t}
}

func dialRaw(t *testing.T, h *Host) rawSocket {
	t.Helper()
	return dialWith(t, h.URL+"/api/ws?token="+h.Token, nil)
}

func (s rawSocket) send(text string) {
	s.t.Helper()
	Must(s.t, s.Write(s.t.Context(), websocket.MessageText, []byte(text)))
}

func (s rawSocket) call(id int, method string, params any) {
	s.t.Helper()
	frame, _ := json.Marshal(Args{"id": id, "method": method, "params": params})
	s.send(string(frame))
}

func (s rawSocket) read() (frame wire.Frame, err error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), Patience)
	defer cancel()
	_, data, err := s.Read(ctx)
	if err != nil {
		return frame, err
	}
	return frame, json.Unmarshal(data, &frame)
}

func (s rawSocket) next() wire.Frame {
	s.t.Helper()
	frame, err := s.read()
	Must(s.t, err)
	return frame
}

// reply skips events.
func (s rawSocket) reply() wire.Frame {
	s.t.Helper()
	for {
		if frame := s.next(); frame.Method == "" {
			return frame
		}
	}
}

// closeCode is how the host refuses the connection, or -1 if it is let in.
func (s rawSocket) closeCode() int {
	_, err := s.read()
	return int(websocket.CloseStatus(err))
}

func TestBadFramesGetOneErrorAndTheSocketStaysOpen(t *testing.T) {
	t.Parallel()
	socket := dialRaw(t, Start(t))
	Contains(t, string(socket.next().Params), `"type":"gateway.ready"`, `"session_authority":true`)
	for _, bad := range []struct{ frame, want string }{
		{`{"id":1,"method":`, "null -32700 parse error"},
		{strings.Repeat("[", 1_000_000), "null 4001 frame_too_large"},
		{`[{"id":1,"method":"ping"}]`, "null -32600 invalid request: send one object with a method"},
		{`{"id":"x","method":"wake.start"}`, `"x" -32601 unknown method: wake.start`},
		{`{"id":2,"method":"ping","params":[1]}`, "2 4001 invalid_params"},
	} {
		socket.send(" \n")
		socket.send(bad.frame)
		reply := socket.reply()
		Equal(t, "error", fmt.Sprint(string(reply.ID), " ", reply.Error.Code, " ", reply.Error.Message), bad.want)
	}
	socket.call(3, "gateway.ping", nil)
	Equal(t, "ping", string(socket.reply().Result), `{"ok":true}`)
}

func TestEveryMethodOfTheTableIsServed(t *testing.T) {
	t.Parallel()
	c := Start(t).Connect()
	for _, method := range wire.Methods {
		Equal(t, method.Name, c.Refused(wire.InvalidParams, method.Name, Args{"no_such_key": 1}).Field, "no_such_key")
	}
}

func TestTheDoorChecksCredentialOriginAndHost(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure("[server]\nallowed_origins = ['https://notes.example']")
	h := w.Serve()
	url := h.URL + "/api/ws?token="
	Equal(t, "no token", dialWith(t, url, nil).closeCode(), 4401)
	Equal(t, "a wrong token", dialWith(t, url+h.Token+"x", nil).closeCode(), 4401)
	Equal(t, "a rebound name", dialWith(t, url+h.Token, &websocket.DialOptions{Host: "rebound.example"}).closeCode(), 4403)
	for origin, want := range map[string]int{
		h.URL: -1, "null": -1, "file://": -1, "app://notes": -1, "tauri://localhost": -1, "https://notes.example": -1,
		"https://elsewhere.example": 4403, "http://localhost:1": 4403, "https://notes.example.evil.example": 4403,
	} {
		from := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}
		Equal(t, origin, dialWith(t, url+h.Token, from).closeCode(), want)
	}
	request := h.Request("GET", "/anything", "")
	request.Header.Del("Authorization")
	status, _ := h.Do(request)
	Equal(t, "HTTP without the token", status, http.StatusUnauthorized)
	Lacks(t, h.Log(), h.Token)
}

func control[R any](t *testing.T, path, line string) (reply wire.ControlReply[R]) {
	t.Helper()
	conn, err := net.Dial("unix", path)
	Must(t, err)
	defer func() { _ = conn.Close() }()
	_, err = io.WriteString(conn, line+"\n")
	Must(t, errors.Join(err, json.NewDecoder(conn).Decode(&reply)))
	return reply
}

func TestATicketWorksOnceAndNotFromABrowser(t *testing.T) {
	t.Parallel()
	h := Start(t)
	path := h.Home + "/gateway.sock"
	for name, want := range map[string]os.FileMode{path: 0o600, h.Home: 0o700} {
		info, err := os.Stat(name)
		Must(t, err)
		Equal(t, "mode of "+name, info.Mode().Perm(), want)
	}
	host := control[wire.Identity](t, path, `{"protocol":1,"id":1,"verb":"identify"}`).Result
	Equal(t, "identity", fmt.Sprintln(host.State, host.APIOrigin, host.ServedProfiles[0].Home, host.PID), fmt.Sprintln("ready", h.URL, h.Home, h.PID))
	ask := func(instance string) wire.ControlReply[wire.Ticket] {
		const line = `{"protocol":1,"id":2,"verb":"session-ticket","params":{"profile_id":%q,"instance_id":%q,"purpose":"interactive"}}`
		return control[wire.Ticket](t, path, fmt.Sprintf(line, h.Home, instance))
	}
	dial := func(ticket string, header http.Header) rawSocket {
		return dialWith(t, h.URL+"/api/ws", &websocket.DialOptions{Subprotocols: []string{wire.Subprotocol, wire.TicketPrefix + ticket}, HTTPHeader: header})
	}
	ticket := ask(host.InstanceID).Result.Ticket
	Equal(t, "from a page", dial(ticket, http.Header{"Origin": {h.URL}}).closeCode(), 4401)
	first := dial(ticket, nil)
	Equal(t, "first use", fmt.Sprint(first.closeCode(), " ", first.Subprotocol()), "-1 "+wire.Subprotocol)
	Equal(t, "second use", dial(ticket, nil).closeCode(), 4401)

	Contains(t, ask("an-earlier-host").Error, "stale")
	Contains(t, fmt.Sprint(control[any](t, path, `{"protocol":1,"verb":"dance"}`).SupportedVerbs), "identify")
	Contains(t, control[any](t, path, `hello`).Error, "JSON")
}

func TestACommandGetsNoTicket(t *testing.T) {
	t.Parallel()
	h := Start(t)
	result := h.Create(wire.CreateParams{Yolo: true}).Run(Shell(Binary + " run '!touch inner'"))
	Contains(t, result.Output, "gets no ticket")
	Equal(t, "the inner command ran", h.Exists("inner"), false)
}

func TestAHomeWithALongPathWorks(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Home = filepath.Join(w.UserHome, strings.Repeat("długi katalog #?% ", 8)+"x")
	w.Env = append(w.Env, "SIDECAR_HOME="+w.Home)
	h := w.Serve()
	c, err := client.Attach(t.Context(), w.Home)
	Must(t, err)
	c.Close()
	Equal(t, "output", h.Session().Run(Shell("printf ok")).Output, "ok")
	Equal(t, "the database is in the home", w.Exists(w.Home+"/state.db"), true)
}

func TestAHostThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	h := Start(t)
	fails := func(w *World, want []string, args ...string) {
		t.Helper()
		outcome := w.Run("", append([]string{"serve"}, args...)...)
		Equal(t, "exit code, stdout and lines", fmt.Sprint(outcome.Code, outcome.Stdout, strings.Count(outcome.Stderr, "\n")), "11")
		Contains(t, outcome.Stderr, want...)
	}
	fails(h.World, []string{"already running", h.Home, "SIDECAR_HOME"})
	other := NewWorld(t)
	fails(other, []string{"already in use", "--listen"}, "--listen", strings.TrimPrefix(h.URL, "http://"))
	fails(other, []string{"missing.toml"}, "--config", "missing.toml")
	other.Configure("[approvals]\n\ntimout = 5")
	fails(other, []string{"sidecar.toml", "3", "timout", "timeout"})

	c, err := client.Attach(t.Context(), h.Home) // the first host still has its socket
	Must(t, err)
	c.Close()
}

func TestPluginLogsAreMergedIntoTheHosts(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.AddPuppet(Puppet{})
	w.Serve()
	Eventually(t, "the plugin's line is logged", func() bool { return strings.Contains(w.Log(), "puppet: the puppet is on stage") })
}
