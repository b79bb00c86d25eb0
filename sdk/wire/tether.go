package wire

var SessionTether = method[TetherParams, Tethered]("session.tether",
	"Ties inputs and MCP servers to this connection: when it ends, in whatever way, so do they. It waits until the servers have listed their tools.")

type TetherParams struct {
	SessionRef
	InputPrefix string      `json:"input_prefix" doc:"Inputs whose input_id begins with this are taken back or interrupted."`
	MCPServers  []MCPServer `json:"mcp_servers,omitempty" doc:"At most 32. They serve this session alone, in place of any earlier ones; they are untrusted, and never stored."`
}

// MCPServer has a command or a URL.
type MCPServer struct {
	Name    string            `json:"name"`
	Command []string          `json:"command,omitempty" doc:"It runs in the project folder."`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty" doc:"For streamable HTTP."`
	Headers map[string]string `json:"headers,omitempty"`
}

type Tethered struct {
	Problems []Problem `json:"problems" doc:"With the servers. The others work."`
}
