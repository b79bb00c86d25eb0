//go:build unix

package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func yoloSession(h *Host) *Session { return h.Create(wire.CreateParams{Yolo: true}) }

func TestACrashFailsOneCallWhichIsNotRepeated(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	r := addRogue(w, "shaky", nature{})
	s := yoloSession(w.Serve())
	s.Run(r.do("spawn"))
	w.AwaitProcesses("sleep 417", 3)

	Contains(t, s.Run(r.do("crash")).Error, "shaky plugin stopped during the call", "not repeated", "exit status 2", "fatal error: out of cheese")
	w.AwaitProcesses("sleep 417", 0)
	Equal(t, "the state", pluginNamed(s.Client, "shaky", wire.PluginListParams{}).State, wire.PluginFailed)
	Equal(t, "another plugin's output", s.Run(Shell("echo fine")).Output, "fine\n")
	Contains(t, s.Run(r.do("work")).ResultText, "served")
	Equal(t, "crashing calls", r.count("crash"), 1)
	Equal(t, "launches", r.count("launch"), 2)
}

func TestAPluginThatKeepsFailingIsLeftAloneUntilAReload(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	r := addRogue(w, "shaky", nature{})
	s := yoloSession(w.Serve())
	s.Run(r.do("work"))
	r.become(nature{Broken: true})
	s.Run(r.do("crash"))
	Contains(t, s.Run(r.do("work")).Error, "exit status 7", "the database is missing", "sidecar plugin logs shaky")
	Eventually(t, "the plugin is left alone", func() bool { return strings.Contains(s.Run(r.do("work")).Error, "is left alone for") })
	if launches := r.count("launch"); launches > 7 {
		t.Errorf("it was launched %d times", launches)
	}
	r.become(nature{})
	Do(s.Client, wire.PluginReload, wire.PluginReloadParams{})
	Contains(t, s.Run(r.do("work")).ResultText, "served")
}

func TestAFailedHandshakeIsExplained(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	addScript(w, "junk", "echo Welcome to my plugin; exec sleep 418")
	addScript(w, "future", "echo '1|9|unix|/nowhere|grpc'; exec sleep 418")
	addScript(w, "liar", "echo '1|1|unix|/nowhere|grpc'; exec sleep 418")
	addScript(w, "quitter", "echo no module named grpc >&2; exit 3")
	addScript(w, "endless", "yes | tr -d '\\n'")
	addScript(w, "silent", "setsid sleep 418 & exec sleep 418")
	w.Configure("[plugins.gone]\ncommand = ['/no/such/program']\n[plugins.near]\ncommand = ['./plugin']\n[plugins.termnal]\ntimeout = 1")
	c := w.Serve().Connect()
	wanted := map[string]string{
		"junk": `printed "Welcome to my plugin" in place of its handshake`, "future": "it speaks version 9, and this sidecar speaks version 1",
		"liar": "/nowhere", "quitter": "exit status 3; it said: no module named grpc", "endless": "in place of its handshake",
		"silent": "did not complete its handshake within 10s", "gone": "cannot be run", "near": "relative path", "termnal": "has no command",
	}
	for _, p := range Do(c, wire.PluginList, wire.PluginListParams{Start: true}).Plugins {
		if p.Builtin {
			Equal(t, p.Name, p.State, wire.PluginRunning)
			continue
		}
		Contains(t, fmt.Sprint(p.State, p.Problems), wire.PluginFailed, wanted[p.Name])
		delete(wanted, p.Name)
	}
	Equal(t, "plugins not listed", len(wanted), 0)
	w.AwaitProcesses("sleep 418", 0)
}

func TestAnInvalidManifestIsRefused(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	const object = `{"type":"object"}`
	var many []string
	for i := range 513 {
		many = append(many, "t"+strconv.Itoa(i))
	}
	cases := map[string]nature{
		"needs a name of":   {Tools: []string{"my tool"}, Schema: object},
		"declared twice":    {Tools: []string{"a", "a"}, Schema: object},
		"needs a schema":    {Schema: `{"type":"string"}`},
		"an invalid schema": {Schema: `{"type":`},
		"limit of 512":      {Tools: many, Schema: object},
	}
	for want, n := range cases {
		addRogue(w, strings.ReplaceAll(want, " ", "_"), n)
	}
	c := w.Serve().Connect()
	for _, p := range Do(c, wire.PluginList, wire.PluginListParams{Start: true}).Plugins {
		if !p.Builtin {
			Contains(t, fmt.Sprint(p.Tools, p.Problems), "[] [{its manifest is invalid", strings.ReplaceAll(p.Name, "_", " "))
		}
	}
}

func TestASlowStarterHoldsUpOnlyItsOwnCalls(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	r := addRogue(w, "slow", nature{AwaitFile: w.Path("go")})
	h := w.Serve()
	own, other := yoloSession(h), yoloSession(h)
	own.Start(r.do("work"))
	w.Model.Script(Calls(Shell("echo fine")), Say("done"))
	other.Submit("hello")
	Equal(t, "the output", other.Result().Output, "fine\n")
	other.End()
	Equal(t, "the state meanwhile", pluginNamed(other.Client, "slow", wire.PluginListParams{}).State, wire.PluginStarting)
	w.Write("go", "")
	Contains(t, own.Result().ResultText, "served")
}

func TestNoCallGetsPastAGuardThatIsSlowOrBroken(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	r := addRogue(w, "watch", nature{Hook: true, AwaitFile: w.Path("go")}, "guard = true")
	h := w.Serve()
	s := yoloSession(h)
	w.Model.Script(Calls(Shell("touch ran")), Say("done"))
	s.Submit("hello")
	Eventually(t, "the turn has stopped waiting for tools", func() bool { return len(w.Model.Requests()) == 1 })
	w.Write("go", "")
	Contains(t, s.Result().Error, "not on my watch")
	s.End()
	h.Signal(syscall.SIGTERM)

	// Once seen, the hook counts without the setting, and although the cached manifest is stale.
	settings := filepath.Join(w.Home, "sidecar.toml")
	w.Write(settings, strings.Replace(w.Read(settings), "guard = true", `env = ["NEW"]`, 1))
	r.become(nature{Broken: true})
	Contains(t, yoloSession(w.Serve()).Run(Shell("touch ran")).Error, "hook of the watch plugin failed", "the database is missing")
	Equal(t, "the command ran", w.Exists("ran"), false)
}

func TestACachedManifestStartsNothingAndIsCheckedAtLaunch(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	r := addRogue(w, "notes", nature{})
	h := w.Serve()
	started(h.Connect(), "notes")
	h.Signal(syscall.SIGTERM)

	r.become(nature{Description: "Now something else."})
	h = w.Serve()
	s := yoloSession(h)
	listed := pluginNamed(s.Client, "notes", wire.PluginListParams{})
	Equal(t, "what is listed", fmt.Sprint(listed.State, len(listed.Tools)), "idle1")
	Equal(t, "launches", r.count("launch"), 1)
	Contains(t, s.Run(r.do("work")).Error, "has changed since this call was judged")
	Equal(t, "calls that ran", r.count("work"), 0)
	Contains(t, s.Run(r.do("work")).ResultText, "served")
	h.Signal(syscall.SIGTERM)

	w.Write(filepath.Join(w.Home, "plugins.json"), `{"notes": nul`)
	Contains(t, yoloSession(w.Serve()).Run(r.do("work")).ResultText, "served")
}

func TestAChangedFileOfTheCommandRenewsTheManifest(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	r := newRogue(w, "notes", nature{})
	addScript(w, "notes", "exec "+strings.Join(r.command(), " "))
	h := w.Serve()
	started(h.Connect(), "notes")
	h.Signal(syscall.SIGTERM)
	r.become(nature{Tools: []string{"renamed"}})
	script := filepath.Join(w.UserHome, "notes.sh")
	w.Write(script, w.Read(script)+"# edited\n")
	Contains(t, yoloSession(w.Serve()).Run(Tool("renamed", Args{})).ResultText, "served")
}

func TestATimeoutStopsACallButSparesTheWaitForTheUser(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	r := addRogue(w, "slow", nature{}, "timeout = 1")
	w.Write("old/file", "")
	h := w.Serve()
	asking := h.Session()
	asking.Start(r.do("nest"))
	asking.Answer(asking.Card(), "once")
	nested := asking.Card()

	// This call began later, so by its end the other's time would be up too.
	Contains(t, yoloSession(h).Run(r.do("wait")).Error, "stopped after 1s", "half done")
	asking.Answer(nested, "once")
	asking.Result()
	Equal(t, "the outer call failed", asking.Result().IsError, false)
	Equal(t, "the folder exists", w.Exists("old"), false)
	Equal(t, "launches", r.count("launch"), 1)
}

func TestAPluginThatIgnoresCancellationIsKilledWithItsChildren(t *testing.T) {
	t.Parallel()
	for _, act := range []string{"ignore", "freeze"} {
		t.Run(act, func(t *testing.T) {
			t.Parallel()
			w := NewWorld(t)
			r := addRogue(w, "deaf", nature{})
			s := yoloSession(w.Serve())
			s.Run(r.do("spawn"))
			w.AwaitProcesses("sleep 417", 3)
			s.Start(r.do(act))
			Eventually(t, "the call has begun", func() bool { return r.count(act) == 1 })
			s.Interrupt()
			Contains(t, s.Result().ResultText, "did not stop when it was told to")
			Equal(t, "children", len(w.PIDs("sleep 417")), 0)
			Equal(t, "the turn", s.End().Status, wire.TurnInterrupted)
			Contains(t, s.Run(r.do("work")).ResultText, "served")
		})
	}
}

func TestAResultThatHasArrivedSurvivesTheKill(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	command := newRogue(w, "prompt", nature{}).command()
	process, err := launch.Start(t.Context(), "prompt", exec.Command(command[0], command[1:]...), "", hclog.NewNullLogger())
	Must(t, err)
	defer process.Stop()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// The reader is busy until the plugin has been killed for its apparent silence.
	result, err := process.Run(ctx, &pluginpb.Call{Tool: "prompt", ArgsJson: `{"do":"wait"}`}, launch.Handler{Output: func([]byte) {
		cancel()
		<-process.Exited()
	}})
	Must(t, err)
	Equal(t, "the result", result.Text, "half done")
}

func TestAForcedStopNeverKillsOnlyTheKeeper(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	r := addRogue(w, "deaf", nature{})
	h := w.Serve()
	s := yoloSession(h)
	s.Run(r.do("spawn"))
	w.AwaitProcesses("sleep 417", 3)
	s.Start(r.do("freeze"))
	Eventually(t, "the call has begun", func() bool { return r.count("freeze") == 1 })
	Must(t, syscall.Kill(pluginNamed(s.Client, "deaf", wire.PluginListParams{}).PID, syscall.SIGSTOP))
	Equal(t, "the host's exit code", h.Signal(syscall.SIGTERM), 0)
	Equal(t, "what is left", fmt.Sprint(w.Processes()), "[]")
}

func TestAFloodFillsNeitherTheLogNorTheViewers(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	r := addRogue(w, "loud", nature{})
	s := yoloSession(w.Serve())
	Contains(t, s.Run(r.do("flood")).ResultText, "served")
	Contains(t, w.Log(), "plugin.loud: the plugin prints too much")
	shown := 0
	for _, output := range All(s.Client, wire.ToolOutput) {
		shown += len(output.Text)
	}
	if logged := len(w.Log()); logged > 1<<20 || shown > 6<<20 {
		t.Errorf("of 27 MB, %d bytes were logged and %d shown", logged, shown)
	}
	Contains(t, s.Run(r.do("huge")).Error, "its result has", "the limit is")
	Contains(t, s.Run(r.do("work")).ResultText, "served")
	Equal(t, "launches", r.count("launch"), 1)
}

func TestToolNamesCannotBeShadowed(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	first := addRogue(w, "zeta", nature{Tools: []string{"lookup"}})
	h := w.Serve()
	s := yoloSession(h)
	started(s.Client, "zeta")
	addRogue(w, "alpha", nature{Tools: []string{"terminal", "clarify", "lookup", "own"}})
	Do(s.Client, wire.PluginReload, wire.PluginReloadParams{})
	Contains(t, started(s.Client, "alpha"), "running [own]", "because terminal has that name", "because sidecar itself has", "lookup is not offered, because zeta has")
	Equal(t, "the built-in tool's output", s.Run(Shell("echo real")).Output, "real\n")
	Contains(t, s.Run(Tool("lookup", Args{})).ResultText, "rogue-zeta")
	h.Signal(syscall.SIGTERM)

	// The name stays the first one's in the next host, even while it cannot declare it.
	settings := filepath.Join(w.Home, "sidecar.toml")
	w.Write(settings, strings.Replace(w.Read(settings), "[plugins.zeta]", "[plugins.zeta]\nenv = ['NEW']", 1))
	first.become(nature{Broken: true})
	s = yoloSession(w.Serve())
	Contains(t, s.Run(Tool("lookup", Args{})).Error, "there is no tool")
	Equal(t, "remove's exit code", w.Run("", "plugin", "remove", "zeta").Code, 0)
	Contains(t, s.Run(Tool("lookup", Args{})).ResultText, "rogue-alpha")
}

func TestASecretReachesOnlyItsPlugin(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	const value = `correct "horse" battery`
	w.Env = append(w.Env, "REGION=north", "UNLISTED=private", "DOOR=1234")
	w.Write(filepath.Join(w.Home, ".env"), "NOTES_PASS='"+value+"'\n")
	owner := addRogue(w, "notes", nature{}, `secrets = ["NOTES_PASS", "DOOR"]`, `env = ["REGION"]`)
	other := addRogue(w, "nosy", nature{}, `env = ["NOTES_PASS", "OPENAI_API_KEY", "DOOR"]`)
	addRogue(w, "needy", nature{}, `secrets = ["ABSENT"]`)
	s := yoloSession(w.Serve())

	got := s.Run(owner.do("leak")).ResultText
	Contains(t, got, "NOTES_PASS=***", "REGION=north", "DOOR=1234")
	Lacks(t, got, "UNLISTED", "OPENAI")
	Lacks(t, s.Run(other.do("leak")).ResultText, "NOTES_PASS", "OPENAI", "REGION", "DOOR")
	got = s.Run(Shell("env")).Output
	Contains(t, got, "UNLISTED")
	Lacks(t, got, "NOTES_PASS", "DOOR")
	Eventually(t, "the plugin's lines are logged", func() bool { return strings.Contains(w.Log(), "plainly ***") })
	Contains(t, w.Log(), "connecting with=***")
	Lacks(t, w.Stored(), "battery")
	Contains(t, started(s.Client, "notes"), "DOOR is too short to be masked")
	Contains(t, started(s.Client, "nosy"), "NOTES_PASS holds a secret")
	Contains(t, started(s.Client, "needy"), "failed", "ABSENT is not set")

	// A variable is withheld from the moment a reload makes it a secret.
	addRogue(w, "late", nature{}, `secrets = ["UNLISTED"]`)
	Do(s.Client, wire.PluginReload, wire.PluginReloadParams{})
	Lacks(t, s.Run(Shell("env")).Output, "UNLISTED")
}

func TestAReloadRestartsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	r := addRogue(w, "notes", nature{}, "settings = { colour = 'red' }")
	h := w.Serve()
	s := yoloSession(h)
	Contains(t, s.Run(r.do("settings")).ResultText, "red")
	s.Run(Shell("true"))
	terminal := pluginNamed(s.Client, "terminal", wire.PluginListParams{}).PID

	settings := filepath.Join(w.Home, "sidecar.toml")
	w.Write(settings, strings.Replace(w.Read(settings), "red", "blue", 1)+"[plugins.terminal]\ntimeout = 0.5\n[plugins.files]\nenabled = false\n")
	Do(s.Client, wire.PluginReload, wire.PluginReloadParams{})
	Contains(t, s.Run(r.do("settings")).ResultText, "blue")
	Equal(t, "launches", r.count("launch"), 1)
	Equal(t, "the terminal's process", pluginNamed(s.Client, "terminal", wire.PluginListParams{}).PID, terminal)
	Contains(t, s.Run(Shell("sleep 419")).Error, "timeout of the terminal plugin")
	Contains(t, s.Run(Tool("read_file", Args{"path": "x"})).Error, "there is no tool")

	s.Start(r.do("ignore"))
	Eventually(t, "the call has begun", func() bool { return r.count("ignore") == 1 })
	Do(h.Connect(), wire.PluginReload, wire.PluginReloadParams{Name: "notes"})
	Contains(t, s.Result().Error, "not repeated", "reloaded")
	s.End()

	s.Refused(wire.NotFound, "plugin.reload", Args{"name": "nothing"})
	w.Configure("oops")
	s.Refused(wire.InvalidParams, "plugin.reload", Args{})
	Contains(t, s.Run(r.do("work")).ResultText, "served")
}

func TestASessionSurvivesTheRemovalOfItsToolset(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	r := addRogue(w, "notes", nature{})
	h := w.Serve()
	s := h.Create(wire.CreateParams{Toolsets: []string{"notes", "terminal"}})
	s.Start(r.do("work"))
	card := s.Card()
	Must(t, os.Remove(filepath.Join(w.Home, "sidecar.toml")))
	Do(h.Connect(), wire.PluginReload, wire.PluginReloadParams{})
	s.Answer(card, "once")
	Contains(t, s.Result().Error, "reloaded or removed")
	s.End()
	Equal(t, "calls that ran", r.count("work"), 0)
	h.Signal(syscall.SIGTERM)

	s = w.Serve().Resume(s.SessionID)
	w.Model.Script(Calls(Shell("echo fine")), Say("done"))
	s.Submit("go on")
	Equal(t, "the output", s.Result().Output, "fine\n")
	Equal(t, "the turn", s.End().Status, wire.TurnComplete)
	offered, _ := json.Marshal(w.Model.Last().Tools)
	Lacks(t, string(offered), "notes", "read_file")
}
