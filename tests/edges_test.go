package tests

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestAnEmptyValueDoesNotSwitchYoloOn(t *testing.T) {
	t.Parallel()
	s := Start(t).Session()
	Equal(t, "field", s.Refused(wire.InvalidParams, "config.set", Args{"session_id": s.SessionID, "key": "yolo", "value": ""}).Field, "value")
	Equal(t, "toggled from off", Do(s.Client, wire.ConfigSet, wire.ConfigSetParams{SessionRef: s.SessionRef, Key: "yolo"}).Value, "1")
}

func TestAFrameThatIsNotUTF8IsAParseError(t *testing.T) {
	t.Parallel()
	socket := dialRaw(t, Start(t))
	socket.send("{\"id\":\"caf\xe9\",\"method\":\"ping\"}")
	reply := socket.reply()
	Equal(t, "id", string(reply.ID), "null")
	Equal(t, "code", reply.Error.Code, wire.CodeParse)
}

func TestTheLargestPromptCostsNoViewerItsSubscription(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	late := dialRaw(t, h)
	late.call(1, "session.resume", s.SessionRef)
	late.reply()
	s.Submit(strings.Repeat("x", 4<<20))
	Equal(t, "status", s.End().Status, wire.TurnComplete)
	for event := ""; !strings.Contains(event, wire.MessageComplete.Type); {
		event = string(late.next().Params[:40])
		Lacks(t, event, wire.SessionReplayGap.Type)
		if t.Failed() {
			return
		}
	}
}

func TestASlowRequestDoesNotHoldUpThePlainPing(t *testing.T) {
	t.Parallel()
	h := Start(t)
	socket := dialRaw(t, h)
	defer h.HoldDatabase()()
	socket.call(1, "session.create", nil)
	socket.call(2, "ping", nil)
	Equal(t, "first reply", string(socket.reply().Result), `{"pong":true}`)
}

func TestAWholeNumberMayBeWrittenWithAFraction(t *testing.T) {
	t.Parallel()
	s := Start(t).Session()
	Equal(t, "output", s.Run(Call{Name: "terminal", Arguments: `{"command":"printf ok","timeout":30.0}`}).Output, "ok")
	Contains(t, s.Run(Call{Name: "terminal", Arguments: `{"command":"printf ok","timeout":30.5}`}).Error, "timeout", "integer")
}

func TestTheNextCommandDoesNotMeetTheHostOfTheLast(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	Equal(t, "before the rule", w.Run("", "run", "!touch first").Code, 0)
	w.Configure("[[approvals.deny]]\ncommand = \"touch *\"")
	Contains(t, w.Run("", "run", "!touch second").Stderr, "forbidden")
	Equal(t, "the denied file exists", w.Exists("second"), false)
	Equal(t, "sessions", len(Do(w.Serve().Connect(), wire.SessionList, wire.ListParams{}).Sessions), 2)
}

func TestAHostUnderNohupOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write(w.UserHome+"/under-nohup", fmt.Sprintf("#!/bin/sh\nexec %s %q \"$@\"\n", Need(t, "nohup"), w.Binary))
	w.Binary = w.UserHome + "/under-nohup"
	h := w.Serve()
	s := h.Session()
	host, err := os.FindProcess(h.PID)
	Must(t, err)
	Must(t, host.Signal(syscall.SIGHUP))
	Equal(t, "output", s.Run(Shell("printf alive")).Output, "alive")
}

func TestRulesWrittenAsStringsAreToldTheirForm(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure("[approvals]\ndeny = [\"git push *\"]")
	Contains(t, w.Run("", "policy", "check", "ls").Stderr, "line 2", "[[approvals.deny]]")
}

func TestAnEnvFileWithCarriageReturnsAloneIsNotMisread(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write(w.Home+"/.env", "# keys\rSIDECAR_TOKEN=abcdefgh12345678\r")
	Contains(t, w.Run("", "serve", "--exit-with-stdin").Stderr, ".env", "save it with LF or CRLF")
}

func TestAHostThatLeavesDuringAnAttachCountsAsStopping(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	control, err := net.Listen("unix", filepath.Join(w.Home, wire.ControlSocket))
	Must(t, err)
	defer func() { _ = control.Close() }()
	// Its successor answers the request for a ticket.
	replies := []string{
		`{"ok":true,"result":{"state":"ready","instance_id":"old","served_profiles":[{}]}}`,
		`{"ok":false,"error":"stale instance_id"}`,
		`{"ok":true,"result":{"state":"ready","instance_id":"new","served_profiles":[{}]}}`,
	}
	go func() {
		for _, reply := range replies {
			if conn, err := control.Accept(); err == nil {
				_, _ = bufio.NewReader(conn).ReadString('\n')
				_, _ = fmt.Fprintln(conn, reply)
				_ = conn.Close()
			}
		}
	}()
	if _, err := client.Attach(t.Context(), w.Home); !errors.Is(err, client.ErrDraining) {
		t.Fatalf("got %v", err)
	}
}

func TestAnHTTPAnswerWithAMisnamedIDApprovesNothing(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	s.Start(risky("log"))
	s.Card()
	for _, key := range []string{"prompt_id", "request_id"} {
		status, reply := h.Do(h.Request("POST", "/api/approval/respond", fmt.Sprintf(`{"session_id":%q,%q:"stale","choice":"once"}`, s.SessionID, key)))
		Contains(t, fmt.Sprint(status, reply), "400", "approval_id")
	}
	Equal(t, "open requests", len(s.OpenRequests()), 1)
}

func TestTheModelReadsAUsersCommandAsItWasTyped(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	s.Run(Shell("true && echo 1 > out"))
	s.Submit("what did I run?")
	s.End()
	Contains(t, h.Model.Last().Messages[1].Text(), "true && echo 1 > out")
}
