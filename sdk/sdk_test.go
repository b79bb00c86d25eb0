package sdk_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/sdktest"
)

func TestMain(m *testing.M) { sdktest.Main(m, newPlugin) }

type do struct {
	Do string `json:"do"`
}

func newPlugin() *sdk.Plugin {
	p := &sdk.Plugin{Name: "sample", Hook: hook, Middleware: twice, EndSession: func(id string) {
		if id == "panic" {
			panic("at the end")
		}
	}}
	// Each session has a file, which lasts as long as its state.
	files := sdk.PerSession(p, func(_ context.Context, call *sdk.Call) (string, error) {
		file, err := os.CreateTemp(call.Dir, "state")
		if err != nil {
			return "", err
		}
		return file.Name(), file.Close()
	}, func(name string) { _ = os.Remove(name) })

	sdk.Add(p, sdk.Tool[do]{
		Name: "act",
		Describe: func(_ context.Context, call *sdk.Call, args do) (*sdk.Description, error) {
			switch args.Do {
			case "panic":
				panic("in Describe")
			case "call":
				_, err := call.CallTool("other", nil)
				return nil, err
			}
			return sdk.Together("\xff", sdk.Reads("", "a", "b"), sdk.Destroys("")), nil
		},
		Run: func(ctx context.Context, call *sdk.Call, args do) (any, error) {
			switch args.Do {
			case "text":
				return "a\xffb", nil
			case "value":
				return map[string]string{"tag": "<b>"}, nil
			case "image":
				return &sdk.Result{Images: []*sdk.Image{{Mime: "image/png", Data: []byte{0xff}}}}, nil
			case "huge":
				return strings.Repeat("x", pluginpb.MaxMessageBytes), nil
			case "panic":
				panic("in Run")
			case "call":
				return call.CallTool("other", args)
			case "state":
				return files.Get(ctx, call)
			case "wait":
				_, _ = fmt.Fprint(call, "waiting")
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return nil, errors.New("no such act")
		},
	})
	return p
}

func hook(_ context.Context, call *sdk.Call) error {
	switch call.Tool {
	case "rewritten":
		call.Args = json.RawMessage(`{"do":"less"}`)
	case "vetoed":
		return errors.New("not today")
	case "silent":
		return errors.New("")
	case "panic":
		panic("in Hook")
	}
	return nil
}

func twice(_ context.Context, _ *sdk.Call, next func() (*sdk.Result, error)) (*sdk.Result, error) {
	first, err := next()
	if err != nil {
		return nil, err
	}
	_, err = next()
	return &sdk.Result{Text: fmt.Sprint(first.Text, ", then: ", err)}, nil
}

func contains(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %.300v, want %q in it", got, want)
	}
}

func TestValuesErrorsAndPanicsBecomeResults(t *testing.T) {
	host := sdktest.Start(t)
	host.Handler.Callback = func(_ context.Context, tool, args string) (*sdk.Result, error) {
		return &sdk.Result{Text: tool + args}, nil
	}
	for _, c := range []struct {
		do, want string
		failed   bool
	}{
		{"panic", "panicked: in Run", true}, {"huge", "the limit is", true}, {"?", `{"error":"no such act"}`, true},
		{"text", "a\uFFFDb", false}, {"value", `{"tag":"<b>"}`, false}, {"call", `other{"do":"call"}`, false},
	} {
		result := host.Call("act", do{c.do})
		contains(t, result.Text+result.Json, c.want)
		if result.Failed != c.failed || result.Interrupted {
			t.Errorf("%s: got %v", c.do, result)
		}
	}
	contains(t, host.Call("act", do{"image"}).Images[0].Data, "[255]")
	contains(t, host.Call("act", map[string]int{"do": 1}), "invalid arguments")
	contains(t, host.Call("absent", do{}), "has no tool")
}

func TestAnInterruptEndsTheContext(t *testing.T) {
	if result := sdktest.Start(t).Interrupt("act", do{"wait"}); !result.Interrupted || !strings.Contains(result.Json, "interrupted") {
		t.Errorf("got %v", result)
	}
}

func TestDescribeClaimsAndCannotAct(t *testing.T) {
	host := sdktest.Start(t)
	for act, want := range map[string]string{"": "reads a, reads b, destroys", "panic": "panicked: in Describe", "call": "only a running tool"} {
		contains(t, fmt.Sprint(host.Claims("act", do{act})), want)
	}
}

func TestAHookRewritesOrVetoesAndFailsClosed(t *testing.T) {
	host := sdktest.Start(t)
	for tool, want := range map[string][2]string{
		"other": {`{"do":"much"}`, ""}, "rewritten": {`{"do":"less"}`, ""},
		"vetoed": {"", "not today"}, "silent": {"", "no reason was given"}, "panic": {"", "the plugin panicked: in Hook"},
	} {
		if args, veto := host.CallHook(tool, do{"much"}); [2]string{args, veto} != want {
			t.Errorf("%s: got %q and %q, want %q", tool, args, veto, want)
		}
	}
}

func TestMiddlewareLearnsThatNextWorksOnce(t *testing.T) {
	contains(t, sdktest.Start(t).CallMiddleware("other", do{}, &sdk.Result{Text: "ran"}).Text, "ran, then: the call has already been run")
}

func TestEachSessionsStateLastsUntilItOrThePluginEnds(t *testing.T) {
	host := sdktest.Start(t)
	state := func(session string) *sdk.Result {
		host.Context.SessionId = session
		return host.Call("act", do{"state"})
	}
	left := func() string {
		names, _ := filepath.Glob(filepath.Join(host.Context.Project, "*"))
		return strings.Join(names, " ")
	}
	host.Context.Dir = filepath.Join(host.Context.Project, "absent")
	if !state("one").Failed {
		t.Error("the failure to open was lost")
	}
	host.Context.Dir = host.Context.Project
	one, two := state("one").Text, state("two").Text
	if one == two || state("one").Text != one {
		t.Fatalf("the sessions have %q and %q", one, two)
	}
	_, err := host.EndSession(t.Context(), &pluginpb.SessionRef{SessionId: "panic"})
	contains(t, err, "panicked: at the end")
	host.DeleteSession()
	if left() != two {
		t.Errorf("after the first session's end, %q is left", left())
	}
	host.Stop()
	if left() != "" {
		t.Errorf("after the plugin's end, %q is left", left())
	}
}

func TestMistakesInAToolAreNamed(t *testing.T) {
	type mistagged struct {
		Path string `sidecar:"reed"`
	}
	for want, build := range map[string]func(*sdk.Plugin){
		"needs a Name and a Run": func(p *sdk.Plugin) { sdk.Add(p, sdk.Tool[do]{Name: "t"}) },
		"already has a tool":     func(p *sdk.Plugin) { add[do](p, ""); add[do](p, "") },
		"must be a struct":       func(p *sdk.Plugin) { add[string](p, "") },
		"unknown tag":            func(p *sdk.Plugin) { add[mistagged](p, "") },
		"is not JSON":            func(p *sdk.Plugin) { add[json.RawMessage](p, "{") },
	} {
		func() {
			defer func() { contains(t, recover(), want) }()
			p := &sdk.Plugin{}
			build(p)
			p.Manifest()
		}()
	}
}

func add[A any](p *sdk.Plugin, schema string) {
	tool := sdk.Tool[A]{Name: "t", Run: func(context.Context, *sdk.Call, A) (any, error) { return nil, nil }}
	if schema != "" {
		tool.Schema = json.RawMessage(schema)
	}
	sdk.Add(p, tool)
}

// This plays the host by hand, as docs/plugin-protocol.md describes it.
func TestOnlyTheLaunchSecretOpensTheSocketAndStdinIsTheLifeline(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "socket") // short; the plugin removes it
	must(err)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "serve-plugin-under-test")
	cmd.Env = []string{"SIDECAR_PLUGIN=1", "PLUGIN_UNIX_SOCKET_DIR=" + dir}
	stdin, err := cmd.StdinPipe()
	must(err)
	stdout, err := cmd.StdoutPipe()
	must(errors.Join(err, cmd.Start()))
	_, err = fmt.Fprintln(stdin, "right")
	must(err)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(err)
	contains(t, line, "1|1|unix|"+dir)
	conn, err := grpc.NewClient("unix:"+strings.Split(line, "|")[3], grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(err)
	defer func() { _ = conn.Close() }()
	client := pluginpb.NewPluginClient(conn)

	for secret, want := range map[string]codes.Code{"": codes.Unauthenticated, "wrong": codes.Unauthenticated, "right": codes.OK} {
		ctx := t.Context()
		if secret != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, pluginpb.SecretHeader, secret)
		}
		_, unary := client.GetManifest(ctx, &pluginpb.Empty{})
		stream, err := client.Invoke(ctx)
		must(err)
		_ = stream.Send(&pluginpb.HostMessage{Message: &pluginpb.HostMessage_Start{Start: &pluginpb.Call{}}}) // Recv has the status
		if _, streamed := stream.Recv(); status.Code(unary) != want || status.Code(streamed) != want {
			t.Errorf("with secret %q: got %v and %v, want %s", secret, unary, streamed, want)
		}
	}
	must(errors.Join(stdin.Close(), cmd.Wait()))
	if _, err := os.Stat(dir); err == nil {
		t.Error("the socket's folder is left")
	}
}
