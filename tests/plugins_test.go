//go:build unix

package tests

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// launcher writes a script into the project that starts a rogue.
func launcher(u *cliUser, name string, n nature) (*rogue, string) {
	r := newRogue(u.World, name, n)
	script := "#!/bin/sh\nexec " + strings.Join(r.command(), " ") + "\n"
	u.Write(name+" plugin.sh", script)
	return r, script
}

func TestAddAndRemoveKeepTheSettingsAndReachARunningHost(t *testing.T) {
	u := newCLIUser(t)
	const original = "# mine\r\n[agent]\r\nmax_steps = 7 # enough\r\n"
	settings := filepath.Join(u.Home, "sidecar.toml")
	u.Write(settings, original)
	u.Write(filepath.Join(u.Home, ".env"), "NOTES_PASS=open-sesame-42\n")
	r, _ := launcher(u, "notes", nature{})
	s := yoloSession(u.Serve())

	out, _ := u.run(0, "", "plugin", "add", "notes", "--trust", "--env", "REGION", "--secret", "NOTES_PASS", "./notes plugin.sh", "--verbose", "a/file")
	Contains(t, out, "Added notes")
	Contains(t, u.Read(settings), original, fmt.Sprintf("command = [%q, \"--verbose\", %q]\r\n", u.Path("notes plugin.sh"), u.Path("a/file")),
		"trusted = true", `env = ["REGION"]`, `secrets = ["NOTES_PASS"]`)
	Contains(t, s.Run(r.do("leak")).ResultText, "NOTES_PASS=***")
	out, _ = u.run(0, "", "plugin", "list")
	Contains(t, strings.Join(strings.Fields(out), " "), "notes trusted running notes", "terminal built-in idle")
	Eventually(t, "the lines are logged", func() bool { return strings.Contains(u.Log(), "plainly") })
	out, _ = u.run(0, "", "plugin", "logs", "notes", "-n", "1")
	Equal(t, "lines", strings.Count(out, "\n"), 1)
	Contains(t, out, "plainly ***")
	_, complaint := u.run(1, "", "plugin", "add", "notes", "./notes plugin.sh")
	Contains(t, complaint, "already")

	u.run(0, "", "plugin", "remove", "notes")
	Equal(t, "the settings", u.Read(settings), original)
	Equal(t, "its processes", len(u.PIDs(r.command()[0])), 0)
	Contains(t, s.Run(r.do("work")).Error, "there is no tool")
}

func TestAddRefusesWhatCannotWorkAndWritesNothing(t *testing.T) {
	u := newCLIUser(t)
	launcher(u, "broken", nature{Broken: true})
	for want, c := range map[string]struct {
		code int
		args []string
	}{
		"the database is missing":    {1, []string{"add", "broken", "./broken plugin.sh"}},
		"in place of its handshake":  {1, []string{"add", "x", "echo", "hello"}},
		"ABSENT is not set":          {1, []string{"add", "x", "--secret", "ABSENT", "./broken plugin.sh"}},
		"give the path of a program": {2, []string{"add", "x", "./nothing"}},
		"is a built-in plugin":       {2, []string{"add", "terminal", "./broken plugin.sh"}},
		"the name comes first":       {2, []string{"add", "./broken plugin.sh", "x"}},
		"take a variable's name":     {2, []string{"add", "x", "--secret", "KEY=hunter2", "./broken plugin.sh"}},
		"enabled = false":            {1, []string{"remove", "terminal"}},
		"has no [plugins.x]":         {1, []string{"remove", "x"}},
		"there are: terminal":        {1, []string{"reload", "x"}},
		"there is no plugin":         {1, []string{"logs", "x"}},
	} {
		_, complaint := u.run(c.code, "", append([]string{"plugin"}, c.args...)...)
		Contains(t, complaint, want)
		Lacks(t, complaint, "hunter2")
	}
	Equal(t, "there are settings", u.Exists(filepath.Join(u.Home, "sidecar.toml")), false)
}

func TestAddMarksAPluginWithAHookAsAGuard(t *testing.T) {
	u := newCLIUser(t)
	launcher(u, "watch", nature{Hook: true})
	out, _ := u.run(0, "", "plugin", "add", "watch", "--", "watch plugin.sh")
	Contains(t, out, "sees every call")
	Contains(t, u.Read(filepath.Join(u.Home, "sidecar.toml")), "guard = true")
}

func TestAPinIsCheckedAtEveryLaunch(t *testing.T) {
	u := newCLIUser(t)
	r, script := launcher(u, "notes", nature{})
	s := yoloSession(u.Serve())
	u.run(0, "", "plugin", "add", "--pin", "notes", "sh", "notes plugin.sh")
	Contains(t, u.Read(filepath.Join(u.Home, "sidecar.toml")), fmt.Sprintf(`sha256 = "%x"`, sha256.Sum256([]byte(script))))
	s.Run(r.do("crash"))
	Contains(t, s.Run(r.do("work")).ResultText, "served")
	s.Run(r.do("crash"))

	launches := r.count("launch")
	u.Write("notes plugin.sh", script+"# swapped\n")
	Contains(t, s.Run(r.do("work")).Error, "notes plugin.sh has the SHA-256", "not the pinned one")
	_, complaint := u.run(1, "", "plugin", "reload")
	Contains(t, complaint, "not the pinned one")
	Equal(t, "launches", r.count("launch"), launches)
	u.Write("notes plugin.sh", script)
	u.run(0, "", "plugin", "reload", "notes")
}

func TestToolCallPassesTheGate(t *testing.T) {
	u := newCLIUser(t)
	r := addRogue(u.World, "notes", nature{})
	u.Write("a/file", "hello\n")
	out, _ := u.withoutModel().run(0, `{"path": "a/file"}`, "tool", "call", "read_file", "-")
	Contains(t, out, "hello")
	out, _ = u.run(3, "", "tool", "call", "notes", `{"do": "work"}`)
	Contains(t, out, "nobody can be asked")
	Equal(t, "calls that ran", r.count("work"), 0)
	u.terminal("tool", "call", "notes", `{"do": "work"}`).see("Allow? ").press("y\r").see("served by rogue-notes").exits(0)
	out, _ = u.run(0, "", "tool", "call", "--yolo", "notes")
	Equal(t, "the result", out, "served by rogue-notes\n")
	out, _ = u.run(1, "", "tool", "call", "notes", `{"do": 1}`)
	Contains(t, out, "invalid arguments")
	_, complaint := u.run(2, "", "tool", "call", "notes", "do=work")
	Contains(t, complaint, "JSON object")

	out, _ = u.run(0, "", "tool", "list")
	Contains(t, strings.Join(strings.Fields(out), " "), "notes notes Misbehaves", "read_file files")
	out, _ = u.run(0, "", "tool", "list", "--json")
	Contains(t, out, `{"plugin":"notes","name":"notes"`, `"schema":{`)
	_, note := u.run(0, "", "run", "--continue", "!true")
	Contains(t, note, "no session to continue")
}

func TestPluginListSaysWhyABuiltInIsNotOffered(t *testing.T) {
	t.Parallel()
	h := Start(t)
	listed := pluginNamed(h.Connect(), "codeexec", wire.PluginListParams{Cwd: h.Project, Path: h.Project})
	Contains(t, fmt.Sprint(listed.Tools, listed.Problems), "[] [{neither python3", "install Python")
}

func TestDoctorNamesEachProblemWithItsMend(t *testing.T) {
	u := newCLIUser(t)
	u.Model.Script(Say("OK"))
	out, _ := u.run(0, "", "doctor")
	Contains(t, out, "ok    settings", "ok    model: scripted answers", "ok    plugin terminal: terminal", "sandbox: ", "ok    voice: not set up", "ok    shell: ")
	Equal(t, "requests", len(u.Model.Requests()), 1)

	addRogue(u.World, "notes", nature{Broken: true})
	u.Configure("[sandbox]\nenabled = false")
	u.run(1, "", "plugin", "reload")
	u.Model.Script(Refuse(503, "overloaded"))
	u.Env = append(u.Env, "PATH="+u.Project)
	out, complaint := u.run(1, "", "doctor")
	Contains(t, out, "FAIL  model", "overloaded", "sidecar setup", "FAIL  plugin notes", "the database is missing", "sidecar plugin logs notes",
		"warn  sandbox: none", "enabled = true", "warn  codeexec", "install Python")
	Contains(t, complaint, "2 of the checks failed")
	Equal(t, "requests", len(u.Model.Requests()), 2)

	Must(t, os.Remove(filepath.Join(u.Home, "sidecar.toml")))
	out, _ = u.withoutModel().run(1, "", "doctor")
	Contains(t, out, "FAIL  model: no model is connected")
	u.Configure("[agent]\nmax_step = 1")
	out, _ = u.run(1, "", "doctor")
	Contains(t, out, "FAIL  settings", "line 2", "did you mean max_steps?")
}
