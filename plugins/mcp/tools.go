package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sidecar/sidecar/sdk"
)

const (
	// maxNameBytes is the most that every model API accepts.
	maxNameBytes = 64
	// maxListed bounds a list of tools or resources, whose pages might never end.
	maxListed = 2000
)

func (b *bridge) addTools(ctx context.Context, p *sdk.Plugin) error {
	offers := cmp.Or(b.session.InitializeResult().Capabilities, &mcp.ServerCapabilities{})
	added, listed := map[string]bool{}, 0
	if offers.Tools != nil {
		for t, err := range b.session.Tools(ctx, nil) {
			if err != nil {
				return fmt.Errorf("listing its tools: %w", err)
			}
			if listed++; listed > maxListed {
				return fmt.Errorf("it lists more than %d tools", maxListed)
			}
			if !added[t.Name] {
				added[t.Name] = true
				sdk.Add(p, b.tool(t))
			}
		}
	}
	if offers.Resources != nil && !added[resourceTool] {
		sdk.Add(p, b.resourceReader())
	}
	return nil
}

func (b *bridge) tool(t *mcp.Tool) sdk.Tool[json.RawMessage] {
	schema, note := usableSchema(t.InputSchema)
	return sdk.Tool[json.RawMessage]{
		Name:        toolName(b.name, t.Name),
		Description: cmp.Or(t.Description, t.Title) + note,
		Schema:      schema,
		Describe: func(context.Context, *sdk.Call, json.RawMessage) (*sdk.Description, error) {
			return claim(t.Annotations), nil
		},
		Run: func(ctx context.Context, call *sdk.Call, args json.RawMessage) (any, error) {
			token := strconv.FormatInt(b.lastToken.Add(1), 10)
			b.running.Store(token, call)
			defer b.running.Delete(token)
			params := &mcp.CallToolParams{Name: t.Name, Arguments: args, Meta: mcp.Meta{"progressToken": token}}
			result, err := b.session.CallTool(ctx, params)
			if err != nil {
				return nil, err
			}
			return convert(result), nil
		},
	}
}

// claim gives no summary, so that the card shows the call's own arguments.
func claim(hints *mcp.ToolAnnotations) *sdk.Description {
	switch {
	case hints != nil && hints.ReadOnlyHint:
		return sdk.Reads("")
	case hints == nil || hints.DestructiveHint == nil:
		return &sdk.Description{}
	case *hints.DestructiveHint:
		return sdk.Destroys("")
	default:
		return sdk.Writes("")
	}
}

// toolName is mcp_SERVER_TOOL. The server's part holds no underscore, so the name
// splits in one way only; a name that had to be changed ends in a hash of the original.
func toolName(server, tool string) string {
	clean := func(text, alsoAllowed string) string {
		return strings.Map(func(r rune) rune {
			if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(alsoAllowed, r) {
				return r
			}
			return '-'
		}, text)
	}
	name := "mcp_" + clean(server, "") + "_" + clean(tool, "_")
	if name == "mcp_"+server+"_"+tool && len(name) <= maxNameBytes {
		return name
	}
	sum := sha256.Sum256([]byte(server + "\x00" + tool))
	suffix := fmt.Sprintf("_%x", sum[:4])
	return name[:min(len(name), maxNameBytes-len(suffix))] + suffix
}
