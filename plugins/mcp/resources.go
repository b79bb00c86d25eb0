package mcp

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sidecar/sidecar/sdk"
)

const resourceTool = "read_resource"

type resourceArgs struct {
	URI string `json:"uri,omitempty" jsonschema:"the resource to read; leave it out to list them"`
}

// resourceReader lets the model follow the links that other tools return.
func (b *bridge) resourceReader() sdk.Tool[resourceArgs] {
	return sdk.Tool[resourceArgs]{
		Name:        toolName(b.name, resourceTool),
		Description: "Read or list the resources of the MCP server " + b.name + ".",
		Describe: func(_ context.Context, _ *sdk.Call, args resourceArgs) (*sdk.Description, error) {
			return sdk.Reads("", args.URI), nil
		},
		Run: func(ctx context.Context, _ *sdk.Call, args resourceArgs) (any, error) {
			if args.URI == "" {
				return b.listResources(ctx)
			}
			read, err := b.session.ReadResource(ctx, &mcp.ReadResourceParams{URI: args.URI})
			if err != nil {
				return nil, err
			}
			var result mcp.CallToolResult
			for _, contents := range read.Contents {
				result.Content = append(result.Content, &mcp.EmbeddedResource{Resource: contents})
			}
			return convert(&result), nil
		},
	}
}

func (b *bridge) listResources(ctx context.Context) (string, error) {
	var lines []string
	for resource, err := range b.session.Resources(ctx, nil) {
		if err != nil {
			return "", err
		}
		if len(lines) == maxListed {
			lines = append(lines, "[more are not listed]")
			break
		}
		lines = append(lines, link(resource.URI, resource.Name, resource.Description))
	}
	return strings.Join(lines, "\n"), nil
}
