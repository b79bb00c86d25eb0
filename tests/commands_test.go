package tests

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestCommandsNeverWaitForInput(t *testing.T) {
	t.Parallel()
	s := Start(t).Create(wire.CreateParams{Yolo: true, ClientEnv: map[string]string{"PAGER": "less", "EDITOR": "vi"}})
	result := s.Run(Shell(`cat; read -r line; echo "read $?"; echo paged | $PAGER; $EDITOR file; echo returned`))
	Contains(t, result.Output, "read 1", "paged", "returned")
}

func TestAFloodIsCutAndOddBytesAreSafe(t *testing.T) {
	t.Parallel()
	s := Start(t).Session()
	result := s.Run(Shell("echo first; seq 3000000; echo last"))
	Contains(t, result.Output, "first\n1\n", "3000000\nlast")
	if size := len(result.ResultText); size > 64<<10 || size < 40_000 {
		t.Errorf("the result has %d bytes", size)
	}
	streamed := 0
	for _, output := range All(s.Client, wire.ToolOutput) {
		streamed += len(output.Text)
	}
	if streamed == 0 || streamed > 15<<20 {
		t.Errorf("%d of 20 million bytes were streamed", streamed)
	}
	odd := s.Run(Shell(`printf 'a\0b\377c 日本語'`)).Output
	Contains(t, odd, "b\uFFFDc 日本語")
}

func TestTheHostCapsAnyToolsResult(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	long := "HEAD" + strings.Repeat("é\"\n", 500_000) + "TAIL"
	asJSON, _ := json.Marshal(Args{"page": long, "count": json.Number("9007199254740993")})
	rows, _ := json.Marshal(make([]int, 100_000))
	results := map[string]*sdk.Result{"text": {Text: long}, "json": {Json: string(asJSON)}, "rows": {Json: string(rows)}}
	w.AddPuppet(Puppet{Run: func(cue Cue) Move { return Move{Result: results[cue.Args["note"].(string)]} }})
	s := w.Serve().Create(wire.CreateParams{Yolo: true})
	for kind, kept := range map[string][]string{"text": {"HEAD", "TAIL"}, "json": {`"page":"HEAD`, `TAIL"}`, "9007199254740993"}, "rows": {"[0,", ",0]"}} {
		text := s.Run(Tool("act", Args{"note": kind})).ResultText
		Contains(t, text, append(kept, "bytes cut")...)
		if len(text) > 64<<10 || !utf8.ValidString(text) || kind == "json" && !json.Valid([]byte(text)) {
			t.Errorf("%s: %d bytes, or no longer valid", kind, len(text))
		}
	}
}

func TestTheDirectoryAndExportsCarryOverWithinASession(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("a b/sub/.keep", "")
	s := h.Session()
	where := Shell(`printf '%s|%s' "$PWD" "$GREETING"`)
	s.Run(Shell(`cd "a b" && export GREETING=$'hi\nthere' MY_TOKEN=$((1000*1000))-not-for-disk`))
	Equal(t, "workdir", s.Run(Tool("terminal", Args{"command": "printf %s \"$PWD\"", "workdir": "sub"})).Output, h.Path("a b/sub"))
	Equal(t, "this session", s.Run(where).Output, h.Path("a b")+"|hi\nthere")
	Equal(t, "another session", h.Session().Run(where).Output, h.Project+"|")
	Equal(t, "a secret export", s.Run(Shell(`printf %s "${#MY_TOKEN}"`)).Output, "20")
	Lacks(t, h.Stored(), "1000000-not-for-disk")

	s.Run(Tool("write_file", Args{"path": "here.txt", "content": "x"}))
	Equal(t, "file tools follow", h.Read("a b/here.txt"), "x")
	s.Run(Shell("export DOOMED=sub"))
	card, _ := s.RunAnswering(Shell("rm -rf $DOOMED"), wire.Deny)
	Equal(t, "policy sees both", card.Effects[0].Target, h.Path("a b/sub"))

	h.Signal(syscall.SIGTERM)
	Equal(t, "after a restart", h.Serve().Resume(s.SessionID).Run(where).Output, h.Path("a b")+"|hi\nthere")
}

func TestADeletedDirectoryFallsBackToTheProject(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	s.Run(Shell("mkdir gone && cd gone"))
	Must(t, os.Remove(h.Path("gone")))
	result := s.Run(Shell("printf %s $PWD"))
	Equal(t, "directory", result.Output, h.Project)
	Contains(t, result.Note, h.Path("gone"), "no longer exists")
	Equal(t, "the next note", s.Run(Shell("true")).Note, "")
}

func TestCommandsGetTheClientsEnvironmentButNoKeys(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	const token = "a-gateway-token-given-by-the-app"
	w.Env = append(w.Env, "SIDECAR_TOKEN="+token, "HOST_ONLY=1", "KEY_COPY="+Key)
	w.Write(w.Home+"/.env", "FILE_ONLY=1\n")
	h := w.Serve()
	Equal(t, "token", h.Token, token)

	h.Session().Run(Shell("env > host.env"))
	Contains(t, w.Read("host.env"), "HOST_ONLY=1")
	client := map[string]string{"CLIENT_ONLY": "1", "OPENAI_API_KEY": "the-clients-own", "DEPLOY_TOKEN": "for-commands-only"}
	h.Create(wire.CreateParams{ClientEnv: client}).Run(Shell("env > client.env"))
	Contains(t, w.Read("client.env"), "CLIENT_ONLY=1", "DEPLOY_TOKEN=for-commands-only", "HOME="+w.UserHome)
	Lacks(t, w.Read("client.env"), "HOST_ONLY", "the-clients-own")
	Lacks(t, w.Read("host.env")+w.Read("client.env"), Key, token, "FILE_ONLY", "SIDECAR_PLUGIN")
	Lacks(t, w.Stored(), Key, token, "the-clients-own", "for-commands-only")
}

func TestABarePathIsFilledFromTheLoginShellWithoutDelayingStartUp(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Env = append(w.Env, "PATH=/usr/bin:/bin")
	// The profile is as slow as the test wants, and leaves a process behind.
	w.Write(w.UserHome+"/.profile", "echo Welcome\nsleep 305 &\nuntil [ -e ~/go ]; do sleep 0.01; done\nPATH=$HOME/tools:$PATH\n")
	s := w.Serve().Session()
	s.Submit("hi")
	Equal(t, "a turn while the profile runs", s.End().Status, wire.TurnComplete)

	s.Start(Shell("printf %s $PATH"))
	w.Write(w.UserHome+"/go", "")
	Contains(t, s.Result().Output, w.UserHome+"/tools:")
	w.AwaitProcesses("sleep 305", 0)
}
