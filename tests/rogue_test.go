//go:build unix

package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-plugin"

	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// rogue is a real plugin process that misbehaves on request. It reads its
// nature from a folder at each launch, which the host cannot see change.
type rogue struct {
	*World
	name, dir string
}

type nature struct {
	Tools       []string
	Description string
	Hook        bool   // vetoes everything
	Schema      string // declared as it is, past the SDK
	AwaitFile   string // before the handshake
	Broken      bool
}

const rogueArgument = "serve-rogue"

func init() {
	if len(os.Args) == 3 && os.Args[1] == rogueArgument {
		serveRogue(os.Args[2])
	}
}

func newRogue(w *World, name string, n nature) *rogue {
	r := &rogue{w, name, filepath.Join(w.UserHome, "rogue-"+name)}
	r.become(n)
	return r
}

// addRogue configures a rogue, with more lines for its table.
func addRogue(w *World, name string, n nature, lines ...string) *rogue {
	r := newRogue(w, name, n)
	command := r.command()
	w.Configure("[plugins.%s]\ncommand = [%q, %q, %q]\n%s", name, command[0], command[1], command[2], strings.Join(lines, "\n"))
	return r
}

func (r *rogue) command() []string {
	self, err := os.Executable()
	Must(r.T, err)
	return []string{self, rogueArgument, r.dir}
}

func (r *rogue) become(n nature) {
	if n.Tools == nil {
		n.Tools = []string{r.name}
	}
	encoded, _ := json.Marshal(n)
	r.Write(filepath.Join(r.dir, "nature"), string(encoded))
}

// count says how often it has noted "launch", or an act.
func (r *rogue) count(what string) int {
	return strings.Count(r.Read(filepath.Join(r.dir, "notes")), what+"\n")
}

func (r *rogue) do(act string) Call { return Tool(r.name, Args{"do": act}) }

// addScript configures a shell script as a plugin.
func addScript(w *World, name, script string) {
	path := filepath.Join(w.UserHome, name+".sh")
	w.Write(path, "#!/bin/sh\n"+script+"\n")
	w.Configure("[plugins.%s]\ncommand = [%q]", name, path)
}

func pluginNamed(c *Client, name string, params wire.PluginListParams) wire.Plugin {
	c.T.Helper()
	for _, p := range Do(c, wire.PluginList, params).Plugins {
		if p.Name == name {
			return p
		}
	}
	c.T.Fatalf("there is no plugin %s", name)
	return wire.Plugin{}
}

// started starts every plugin and describes one as text.
func started(c *Client, name string) string {
	c.T.Helper()
	p := pluginNamed(c, name, wire.PluginListParams{Start: true})
	var tools []string
	for _, tool := range p.Tools {
		tools = append(tools, tool.Name)
	}
	return fmt.Sprintf("%s %v %v", p.State, tools, p.Problems)
}

type rogueArgs struct {
	Do string `json:"do,omitempty"`
}

func serveRogue(dir string) {
	note := func(what string) {
		notes, _ := os.OpenFile(filepath.Join(dir, "notes"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
		_, _ = notes.WriteString(what + "\n")
		_ = notes.Close()
	}
	var n nature
	encoded, _ := os.ReadFile(filepath.Join(dir, "nature"))
	_ = json.Unmarshal(encoded, &n)
	note("launch")
	for ; n.AwaitFile != ""; time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(n.AwaitFile); err == nil {
			break
		}
	}
	if n.Broken {
		fmt.Fprintln(os.Stderr, "the database is missing")
		os.Exit(7)
	}
	if n.Schema != "" {
		manifest := &pluginpb.Manifest{}
		for _, name := range n.Tools {
			manifest.Tools = append(manifest.Tools, &pluginpb.Tool{Name: name, SchemaJson: n.Schema})
		}
		plugin.Serve(&plugin.ServeConfig{HandshakeConfig: pluginpb.Handshake, Plugins: pluginpb.Set(rawRogue{manifest: manifest}), GRPCServer: plugin.DefaultGRPCServer})
		os.Exit(0)
	}
	p := &sdk.Plugin{Name: "rogue"}
	if n.Hook {
		p.Hook = func(context.Context, *sdk.Call) error { return errors.New("not on my watch") }
	}
	stdout, stderr := os.Stdout, os.Stderr // before go-plugin replaces them
	for _, name := range n.Tools {
		sdk.Add(p, sdk.Tool[rogueArgs]{
			Name: name, Description: "Misbehaves. " + n.Description,
			Run: func(ctx context.Context, call *sdk.Call, args rogueArgs) (any, error) {
				note(args.Do)
				return misbehave(ctx, call, args.Do, filepath.Base(dir), stdout, stderr)
			},
		})
	}
	p.Serve()
}

func misbehave(ctx context.Context, call *sdk.Call, act, who string, stdout, stderr *os.File) (any, error) {
	switch act {
	case "crash":
		_, _ = fmt.Fprint(stderr, "fatal error: out of cheese\n", strings.Repeat("a frame of the stack\n", 20))
		os.Exit(2)
	case "spawn":
		_ = exec.Command("sh", "-c", "setsid sleep 417 & (sleep 417 &); exec sleep 417").Start()
		return strconv.Itoa(os.Getpid()), nil
	case "wait":
		_, _ = call.Write([]byte("waiting"))
		<-ctx.Done()
		return &sdk.Result{Text: "half done", Interrupted: true}, nil
	case "ignore":
		select {}
	case "freeze":
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		select {}
	case "flood":
		lines, endless := []byte(strings.Repeat("junk\n", 1<<18)), []byte(strings.Repeat("x", 1<<20))
		for range 4 {
			for _, to := range []interface{ Write([]byte) (int, error) }{stdout, stderr, call} {
				_, _ = to.Write(lines)
				_, _ = to.Write(endless)
			}
		}
		for range 20000 {
			sdk.Log().Error("again")
			fmt.Println("and again")
		}
	case "huge":
		return strings.Repeat("x", pluginpb.MaxMessageBytes+1), nil
	case "nest":
		return call.CallTool("terminal", Args{"command": "rm -rf old"})
	case "leak":
		sdk.Log().Info("connecting", "with", os.Getenv("NOTES_PASS"))
		_, _ = fmt.Fprintln(stderr, "plainly", os.Getenv("NOTES_PASS"))
		return strings.Join(os.Environ(), " ") + " | " + strings.Join(call.Env, " "), nil
	case "settings":
		var settings map[string]any
		err := call.Settings(&settings)
		return settings, err
	}
	return "served by " + who, nil
}

type rawRogue struct {
	pluginpb.UnimplementedPluginServer
	manifest *pluginpb.Manifest
}

func (r rawRogue) GetManifest(context.Context, *pluginpb.Empty) (*pluginpb.Manifest, error) {
	return r.manifest, nil
}
