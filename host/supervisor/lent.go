package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/secret"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	lentMend = "check that MCP server in the editor's settings, and open the session again"
	// maxLentName leaves most of a tool's name to the tool.
	maxLentName = 32
)

// Lend runs a client's MCP servers under a supervisor of their own, which the caller
// must stop. It has no cache and no log, and their secrets are known to it alone.
func (s *Supervisor) Lend(ctx context.Context, servers []wire.MCPServer, dir, path string) (*Supervisor, []wire.Problem) {
	options := Options{
		Getenv: func(string) string { return "" }, Secrets: &secret.Set{}, SocketDir: s.options.SocketDir,
		Log: hclog.NewNullLogger(), JobEnded: func(*pluginpb.Job) {}, lent: true,
	}
	for _, server := range servers {
		options.Secrets.Add(secretsOf(server)...)
		spec := mcpSpec(lentName(server.Name), config.MCPServer{Command: server.Command, URL: server.URL, Headers: server.Headers}, dir)
		var env []string // of two values, the later wins
		if path != "" {
			env = append(env, "PATH="+path)
		}
		for name, value := range server.Env {
			env = append(env, name+"="+value)
		}
		spec.ExtraEnv = append(env, spec.ExtraEnv...)
		options.Specs = append(options.Specs, spec)
	}
	lent := New(options)
	lent.StartAll(ctx)
	problems := []wire.Problem{}
	for _, status := range lent.Status() {
		if slices.ContainsFunc(status.Tools, func(t wire.PluginTool) bool { return s.Tools().Find(t.Name) != nil }) {
			status.Problems = append(status.Problems, wire.Problem{Text: "sidecar.toml has tools of the same names, which are used instead"})
		}
		for _, problem := range status.Problems {
			problems = append(problems, wire.Problem{Text: status.Name + ": " + problem.Text, Mend: lentMend})
		}
	}
	return lent, problems
}

func lentName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '_' || !ValidName(string(r)) {
			return '-'
		}
		return r
	}, name)
	return name[:min(len(name), maxLentName)]
}

// secretsOf guesses, because a client does not say which values are secret, and
// hiding a folder or a plain word would spoil the server's results.
func secretsOf(server wire.MCPServer) (values []string) {
	for name, value := range server.Env {
		if looksSecret(name, value) {
			values = append(values, value, strings.Trim(tool.Encode(value), `"`))
		}
	}
	for _, value := range server.Headers {
		_, credential, _ := strings.Cut(value, " ") // after a scheme, such as Bearer
		values = append(values, value, credential)
	}
	flag := ""
	for _, word := range server.Command {
		name, value := flag, word
		if flag = ""; strings.HasPrefix(word, "-") || strings.Contains(word, "=") && !strings.Contains(word, "://") {
			var joined bool
			if name, value, joined = strings.Cut(word, "="); !joined {
				flag = word
			}
		}
		if secret.Variable(name, value) {
			values = append(values, value, strings.Trim(tool.Encode(value), `"`))
		}
	}
	if address, err := url.Parse(server.URL); err == nil {
		password, _ := address.User.Password()
		values = append(values, address.RawQuery, password)
		for name, given := range address.Query() {
			values = append(values, slices.DeleteFunc(given, func(value string) bool { return !looksSecret(name, value) })...)
		}
	}
	return values
}

func looksSecret(name, value string) bool {
	return secret.Variable(name, value) || strings.ContainsAny(value, "0123456789") && !strings.ContainsAny(value, `/\ `)
}

// discreet keeps a lent server's secrets out of its results, which are stored.
type discreet struct {
	tool.Backend
	secrets *secret.Set
}

func (d discreet) Run(ctx context.Context, call *pluginpb.Call, h launch.Handler) (*pluginpb.Result, error) {
	result, err := d.Backend.Run(ctx, call, h)
	if result != nil {
		result.Text, result.Json = d.secrets.Hide(result.Text), d.secrets.Hide(result.Json)
	}
	if err == nil {
		return result, nil
	}
	if hidden := d.secrets.Hide(err.Error()); hidden != err.Error() && errors.Is(err, launch.ErrNotSent) {
		err = fmt.Errorf("%w: %s", launch.ErrNotSent, hidden)
	} else if hidden != err.Error() {
		err = errors.New(hidden)
	}
	return result, err
}
