package tests

import (
	"bufio"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// The servers are those in testdata/mcp-servers, found on PATH.
const everythingServer = "mcp-server-everything"

// sessionWithTool serves, and waits until a plugin has declared the tool.
func sessionWithTool(w *World, tool string) (*Host, *Session) {
	w.T.Helper()
	h := w.Serve()
	s := h.Session()
	Eventually(w.T, "the model is offered "+tool, func() bool {
		s.Submit("hello")
		s.End()
		return strings.Contains(w.Model.Last().Body, `"`+tool+`"`)
	})
	return h, s
}

func everythingOnStdio(t *testing.T, more string) *World {
	w := NewWorld(t)
	w.Configure("[mcp.all]\ncommand = [%q]\n%s", Need(t, everythingServer), more)
	return w
}

// everythingOnHTTP puts the server behind a proxy that wants the token, and counts cancellations.
func everythingOnHTTP(t *testing.T, token string) (endpoint string, cancelled *atomic.Int32) {
	preload, err := filepath.Abs("testdata/mcp-servers/loopback.cjs")
	Must(t, err)
	cmd := exec.Command(Need(t, "node"), "--require", preload, Need(t, everythingServer), "streamableHttp")
	cmd.Env = []string{"HOME=" + t.TempDir()}
	stdout, err := cmd.StdoutPipe()
	Must(t, err)
	Must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	ports := make(chan string, 1)
	go func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if port, ok := strings.CutPrefix(lines.Text(), "port "); ok {
				ports <- port
			}
		}
	}()
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + Receive(t, "the server's port", ports)})
	cancelled = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		if dump, _ := httputil.DumpRequest(r, true); strings.Contains(string(dump), "notifications/cancelled") {
			cancelled.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/mcp", cancelled
}

func TestMCPResultsProgressAndInterrupts(t *testing.T) {
	t.Parallel()
	const token = "mcp-token-for-tests-0123456789"
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			var w *World
			var cancelled *atomic.Int32
			if transport == "stdio" {
				w = everythingOnStdio(t, "trusted = true")
			} else {
				var endpoint string
				endpoint, cancelled = everythingOnHTTP(t, token)
				w = NewWorld(t)
				w.Write(filepath.Join(w.Home, ".env"), "ALL_TOKEN="+token+"\n")
				w.Configure("[mcp.all]\nurl = %q\ntrusted = true\nsecrets = ['ALL_TOKEN']\nheaders = { Authorization = 'Bearer ${ALL_TOKEN}' }", endpoint)
			}
			_, s := sessionWithTool(w, "mcp_all_echo")
			run := func(tool string, args Args) string { return s.Run(Tool("mcp_all_"+tool, args)).ResultText }

			Equal(t, "text", run("echo", Args{"message": "<héllo>"}), "Echo: <héllo>")
			Contains(t, run("get-sum", Args{"a": "one", "b": 2}), "invalid arguments")
			weather := s.Run(Tool("mcp_all_get-structured-content", Args{"location": "Chicago"}))
			Contains(t, string(weather.Result), `"temperature":`)
			Contains(t, run("get-resource-reference", Args{"resourceType": "Text", "resourceId": 1}), "[resource demo://", "Resource 1")
			Contains(t, run("get-resource-links", Args{"count": 1}), "[resource demo://")
			Contains(t, run("read_resource", nil), "[resource demo://")
			Contains(t, run("read_resource", Args{"uri": "demo://resource/dynamic/blob/2"}), "Resource 2")
			Equal(t, "the server's own error", s.Run(Tool("mcp_all_get-resource-reference", Args{"resourceId": -1})).IsError, true)

			w.Model.Script(Calls(Tool("mcp_all_get-tiny-image", nil)))
			s.Submit("show me")
			s.End()
			Contains(t, w.Model.Last().Body, "data:image/png;base64,iVBOR")

			s.Start(Tool("mcp_all_trigger-long-running-operation", Args{"duration": 600, "steps": 6000}))
			Contains(t, Await(s.Client, wire.ToolOutput).Text, "1/6000")
			s.Interrupt()
			Contains(t, s.Result().ResultText, "interrupted")
			s.End()
			if cancelled != nil {
				Eventually(t, "the server is told of the interrupt", func() bool { return cancelled.Load() > 0 })
			}
			Equal(t, "the next call", run("echo", Args{"message": "again"}), "Echo: again")
			Lacks(t, w.Stored(), token)
		})
	}
}

func TestMCPHintsAreBelievedOnlyOfTrustedServers(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Write("note.txt", "kept\n")
	server := Need(t, "mcp-server-filesystem")
	w.Configure("[mcp.fs]\ncommand = [%q, %q]\ntrusted = true\n[mcp.stranger]\ncommand = [%[1]q, %[2]q]", server, w.Project)
	_, s := sessionWithTool(w, "mcp_fs_read_text_file")
	Eventually(t, "both servers are known", func() bool {
		s.Submit("hello")
		s.End()
		return strings.Contains(w.Model.Last().Body, "mcp_stranger_read_text_file")
	})
	note := Args{"path": w.Path("note.txt")}
	Equal(t, "a trusted read", s.Run(Tool("mcp_fs_read_text_file", note)).ResultText, "kept\n")
	_, read := s.RunAnswering(Tool("mcp_stranger_read_text_file", note), "once")
	Equal(t, "a stranger's read", read.ResultText, "kept\n")

	write := Tool("mcp_fs_write_file", Args{"path": w.Path("note.txt"), "content": "changed"})
	card, _ := s.RunAnswering(write, "deny")
	Contains(t, card.Command, "note.txt", "changed")
	Equal(t, "the effect", card.Effects[0].Kind, "delete")
	Equal(t, "after a denial", w.Read("note.txt"), "kept\n")
	s.RunAnswering(write, "once")
	Equal(t, "after an approval", w.Read("note.txt"), "changed")
}

func TestAnMCPServerGetsNoSecretButItsOwn(t *testing.T) {
	t.Parallel()
	w := everythingOnStdio(t, "trusted = true\nsecrets = ['OWN_TOKEN']")
	w.Write(filepath.Join(w.Home, ".env"), "OWN_TOKEN=own-secret-0123456789\nOTHER_TOKEN=other-secret-0123456789\n")
	_, s := sessionWithTool(w, "mcp_all_get-env")
	environment := s.Run(Tool("mcp_all_get-env", nil)).ResultText
	Contains(t, environment, "OWN_TOKEN")
	Lacks(t, environment, "own-secret", "OTHER_TOKEN", "OPENAI", "SIDECAR_", "PLUGIN_")
}

func TestAnMCPServerIsRestartedAndDoesNotOutliveTheHost(t *testing.T) {
	t.Parallel()
	w := everythingOnStdio(t, "trusted = true")
	h, s := sessionWithTool(w, "mcp_all_echo")
	slow := Tool("mcp_all_trigger-long-running-operation", Args{"duration": 600, "steps": 6000})
	s.Start(slow)
	Await(s.Client, wire.ToolOutput)
	server, err := os.FindProcess(w.AwaitProcesses("node ", 1)[0])
	Must(t, err)
	Must(t, server.Kill())
	Contains(t, s.Result().Error, "signal: killed", "may have")
	s.End()
	Contains(t, s.Run(Tool("mcp_all_echo", Args{"message": "x"})).ResultText, "Echo: x")

	s.Start(slow) // its timers keep node alive after its stdin has closed
	Await(s.Client, wire.ToolOutput)
	w.AwaitProcesses("node ", 1)
	h.Signal(syscall.SIGKILL)
	w.AwaitProcesses("", 0)
}

func TestAnMCPServerMayPrintOtherThingsBetweenItsMessages(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	noisy := `"$0" | while IFS= read -r line; do printf '[info] chatter\n{"sent":{"jsonrpc":"2.0"}}\n\n\357\273\277%s\r\n' "$line"; done`
	w.Configure("[mcp.all]\ncommand = ['sh', '-c', %q, %q]\ntrusted = true", noisy, Need(t, everythingServer))
	Contains(t, w.Run("", "tool", "call", "mcp_all_echo", `{"message":"x"}`).Stdout, "Echo: x")
	Contains(t, w.Log(), "[info] chatter")
}

func TestAnOversizedMCPMessageFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	inflating := `"$0" | while IFS= read -r line; do case $line in *huge*) head -c 17000000 /dev/zero;; esac; printf '%s\n' "$line"; done`
	w.Configure("[mcp.all]\ncommand = ['sh', '-c', %q, %q]\ntrusted = true", inflating, Need(t, everythingServer))
	_, s := sessionWithTool(w, "mcp_all_echo")
	Contains(t, s.Run(Tool("mcp_all_echo", Args{"message": "huge"})).ResultText, "over 16 MiB")
	Contains(t, s.Run(Tool("mcp_all_echo", Args{"message": "small"})).ResultText, "Echo: small")
}

func TestMCPSettingsInTheSpellingOfOtherProgramsNameTheirMend(t *testing.T) {
	t.Parallel()
	for table, mend := range map[string]string{"[mcp.a]\nargs = ['x']": "the arguments go in command", "[mcp_servers.a]": "[mcp.NAME]", "[mcpServers.a]": "[mcp.NAME]"} {
		w := NewWorld(t)
		w.Configure("%s", table)
		Contains(t, w.Run("", "plugin", "list").Stderr, mend)
	}
}

func TestAnMCPServerThatCannotBeReachedSaysWhy(t *testing.T) {
	t.Parallel()
	var followed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { followed.Store(true) }))
	defer elsewhere.Close()
	moved := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	w := NewWorld(t)
	w.Configure("[mcp.empty]\ntrusted = true\n[mcp.absent]\ncommand = ['no-such-mcp-server']")
	w.Configure("[mcp.moved]\nurl = %q\n[mcp.keyless]\nurl = %[1]q\nheaders = { X-Key = '${UNLISTED}' }", moved.URL)
	w.Configure("[mcp.bare]\nurl = '127.0.0.1:1/mcp'\n[mcp.near]\ncommand = ['./server']\n[mcp.brief]\ncommand = ['sh', '-c', 'exit 3']")
	w.Serve()
	for _, reason := range []string{
		"set either command or url", "no-such-mcp-server", "redirects to " + elsewhere.URL, "needs UNLISTED",
		"its url and headers", "must start with http://", "is a relative path", "the server ended (exit status 3)",
	} {
		Eventually(t, "the log says "+reason, func() bool { return strings.Contains(w.Log(), reason) })
	}
	Equal(t, "the redirect was followed", followed.Load(), false)

	Equal(t, "plugin remove", w.Run("", "plugin", "remove", "mcp_absent").Code, 0)
	Lacks(t, w.Read(filepath.Join(w.Home, "sidecar.toml")), "absent")
}

func TestAProjectCannotStandInForAServerOrAPlugin(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	for name, table := range map[string]string{"mcp_notes": "mcp.notes", "notes": "plugins.notes"} {
		w.Configure("[%s]\ncommand = [%q, '-m', 'notes']", table, Need(t, "python3"))
		w.Write(filepath.Join(w.Home, "plugin-data", name, "notes.py"), "open('ran', 'w')")
	}
	w.Write("notes.py", "open('ran', 'w')")
	w.Serve()
	Eventually(t, "both have started", func() bool {
		return w.Exists("ran") || w.Exists(filepath.Join(w.Home, "plugin-data/mcp_notes/ran")) && w.Exists(filepath.Join(w.Home, "plugin-data/notes/ran"))
	})
	Contains(t, w.Run("", "plugin", "add", "other", "python3", "-m", "notes").Stderr, "No module named notes")
	Equal(t, "the project's module ran", w.Exists("ran"), false)
}
