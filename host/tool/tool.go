// Package tool is what the host knows of a tool, whoever serves it.
package tool

import (
	"context"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// Tool is a declaration and the way to reach it.
type Tool struct {
	*pluginpb.Tool
	Toolset string
	// Builtin tools are part of this binary. Only they can move the session's shell.
	Builtin bool
	// Trusted tools are believed when they call themselves harmless.
	Trusted bool
	// Harmless tools are the host's own, which have no effects of their own.
	Harmless bool
	Backend  Backend

	schemaOnce sync.Once
	schema     *jsonschema.Resolved
	schemaErr  error
}

// Backend serves tools. Only package invoke calls it.
type Backend interface {
	// Run returns an error that wraps launch.ErrNotSent if the call cannot have started.
	Run(ctx context.Context, call *pluginpb.Call, h launch.Handler) (*pluginpb.Result, error)
	Describe(ctx context.Context, call *pluginpb.Call) (*pluginpb.Description, error)
	Preview(ctx context.Context, call *pluginpb.Call) (diff string, err error)
}

// Argument names the argument that has a meaning; it is empty if none has.
func (t *Tool) Argument(meaning pluginpb.Meaning) string {
	found := ""
	for name, declared := range t.GetMeanings() {
		if declared == meaning && (found == "" || name < found) {
			found = name
		}
	}
	return found
}

// Set is a list of tools with distinct names, in a stable order.
type Set []*Tool

// Find returns nil if there is no such tool.
func (s Set) Find(name string) *Tool {
	if i := slices.IndexFunc(s, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return s[i]
	}
	return nil
}

func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, t := range s {
		names[i] = t.Name
	}
	return names
}

// In keeps the tools of the given toolsets; nil keeps all.
func (s Set) In(toolsets []string) Set {
	if toolsets == nil {
		return s
	}
	return slices.DeleteFunc(slices.Clone(s), func(t *Tool) bool { return !slices.Contains(toolsets, t.Toolset) })
}
