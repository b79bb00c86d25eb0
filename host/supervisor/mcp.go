package supervisor

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/self"
)

// mcpSpecs makes each [mcp.NAME] table the plugin mcp_NAME.
func mcpSpecs(servers map[string]config.MCPServer) (specs []Spec) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		specs = append(specs, mcpSpec(name, servers[name], ""))
	}
	return specs
}

// mcpSpec is this binary, as the bridge in plugins/mcp. Without a dir the server runs in the bridge's own.
func mcpSpec(name string, server config.MCPServer, dir string) Spec {
	spec := NewSpec("mcp_"+name, config.Plugin{
		Command: []string{self.Command().Path, self.BridgeArgument},
		Enabled: server.Enabled, Trusted: server.Trusted, Timeout: server.Timeout, Env: server.Env, Secrets: server.Secrets,
	})
	bridge, _ := json.Marshal(map[string]any{ // strings always encode
		"name": name, "command": server.Command, "dir": dir, "url": server.URL, "headers": server.Headers,
	})
	spec.ExtraEnv = []string{"SIDECAR_MCP=" + string(bridge)}
	return spec
}
