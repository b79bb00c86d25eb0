package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// Tool is a function that the model can call with arguments of struct type A.
//
// The schema comes from A: a field is required unless its json tag says
// omitempty, and a `jsonschema` tag describes it to the model. A `sidecar` tag
// tells the host what a field means, so that it can judge the call:
//
//	command     a bash command line
//	code        source code that will be run
//	read        a path that is read; see [Call.Path]
//	write       a path that is written
//	workdir     the working directory for this call
//	unconfined  a boolean that asks to run outside the sandbox
//
// A tool with no such tag and no Describe asks the user every time.
type Tool[A any] struct {
	Name        string
	Description string

	// Schema, if set, is used in place of the derived one: for an enum or a
	// range, or for arguments that are known only at run time. A may then be
	// any type that they decode into, such as [json.RawMessage].
	Schema json.RawMessage

	// Run does the work. ctx ends when the user interrupts. The value becomes
	// the result: a string as text, a *[Result] as it is, anything else as
	// JSON. An error becomes a failed result that the model reads.
	Run func(ctx context.Context, call *Call, args A) (any, error)

	// Describe, if set, says what a call would do, without doing it: see
	// [Reads], [Writes] and [Destroys]. It runs before the user is asked, and
	// again just before Run. An error refuses the call, and the model reads it.
	Describe func(ctx context.Context, call *Call, args A) (*Description, error)

	// Preview, if set, returns a unified diff for the approval card.
	Preview func(ctx context.Context, call *Call, args A) (string, error)

	// Hidden leaves the tool out of the manifest, so that no model, script or
	// client can call it. The host calls such tools of its built-in plugins.
	Hidden bool
}

// Description is what a call would do, with one line for the approval card.
type Description = pluginpb.Description

// Reads describes a call that only reads its targets. Such a call runs without
// asking once the user trusts the plugin.
func Reads(summary string, targets ...string) *Description {
	return describe(pluginpb.Access_ACCESS_READS, summary, targets)
}

// Writes describes a call that changes its targets.
func Writes(summary string, targets ...string) *Description {
	return describe(pluginpb.Access_ACCESS_WRITES, summary, targets)
}

// Destroys describes a call that removes its targets for good.
func Destroys(summary string, targets ...string) *Description {
	return describe(pluginpb.Access_ACCESS_DESTROYS, summary, targets)
}

// Together describes a call that does several things, such as reading one table
// and writing another. The parts' own summaries are not used.
func Together(summary string, parts ...*Description) *Description {
	d := &Description{Summary: validText(summary)}
	for _, part := range parts {
		d.Claims = append(d.Claims, part.GetClaims()...)
	}
	return d
}

func describe(access pluginpb.Access, summary string, targets []string) *Description {
	if len(targets) == 0 {
		targets = []string{""}
	}
	d := &Description{Summary: validText(summary)}
	for _, target := range targets {
		d.Claims = append(d.Claims, &pluginpb.Claim{Access: access, Target: target})
	}
	return d
}

// Add gives the plugin a tool. Call it before [Plugin.Serve]. It panics if the
// tool has no name or no Run, or if the name is taken.
func Add[A any](p *Plugin, t Tool[A]) {
	if t.Name == "" || t.Run == nil {
		panic(fmt.Sprintf("tool %q needs a Name and a Run", t.Name))
	}
	if p.find(t.Name) != nil {
		panic(fmt.Sprintf("plugin %s already has a tool %q", p.Name, t.Name))
	}
	p.tools = append(p.tools, &tool{
		name:        t.Name,
		description: t.Description,
		hidden:      t.Hidden,
		schema:      t.Schema,
		args:        reflect.TypeFor[A](),
		run:         decoding(t.Run),
		describe:    decoding(t.Describe),
		preview:     decoding(t.Preview),
	})
}

func (p *Plugin) find(name string) *tool {
	for _, t := range p.tools {
		if t.name == name {
			return t
		}
	}
	return nil
}

// tool is a Tool without its type parameter.
type tool struct {
	name, description string
	hidden            bool
	schema            json.RawMessage // nil if it is derived from args
	args              reflect.Type
	run               func(context.Context, *Call) (any, error)
	describe          func(context.Context, *Call) (*Description, error)
	preview           func(context.Context, *Call) (string, error)
}

func decoding[A, R any](f func(context.Context, *Call, A) (R, error)) func(context.Context, *Call) (R, error) {
	if f == nil {
		return nil
	}
	return func(ctx context.Context, call *Call) (result R, err error) {
		var args A
		if err := json.Unmarshal(call.Args, &args); err != nil {
			return result, fmt.Errorf("invalid arguments: %w", err)
		}
		return f(ctx, call, args)
	}
}

var meanings = map[string]pluginpb.Meaning{
	"command":    pluginpb.Meaning_MEANING_COMMAND,
	"code":       pluginpb.Meaning_MEANING_CODE,
	"read":       pluginpb.Meaning_MEANING_PATH_READ,
	"write":      pluginpb.Meaning_MEANING_PATH_WRITTEN,
	"workdir":    pluginpb.Meaning_MEANING_WORKDIR,
	"unconfined": pluginpb.Meaning_MEANING_UNCONFINED,
}

func (t *tool) schemaJSON() string {
	if t.schema != nil {
		if !json.Valid(t.schema) {
			panic(fmt.Sprintf("tool %s: its Schema is not JSON", t.name))
		}
		return string(t.schema)
	}
	schema, err := jsonschema.ForType(t.args, nil)
	if err != nil || t.args.Kind() != reflect.Struct {
		panic(fmt.Sprintf("tool %s: arguments must be a struct of JSON types: %v", t.name, err))
	}
	for _, property := range schema.Properties {
		// The host drops null arguments, and some model APIs refuse a list of types.
		if len(property.Types) == 2 && property.Types[0] == "null" {
			property.Type, property.Types = property.Types[1], nil
		}
	}
	encoded, err := json.Marshal(schema)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", t.name, err))
	}
	return string(encoded)
}

func (t *tool) declare() *pluginpb.Tool {
	declared := &pluginpb.Tool{
		Name:        t.name,
		Description: t.description,
		SchemaJson:  t.schemaJSON(),
		Meanings:    map[string]pluginpb.Meaning{},
		Describes:   t.describe != nil,
		Previews:    t.preview != nil,
	}
	if t.args.Kind() != reflect.Struct {
		return declared
	}
	for _, field := range reflect.VisibleFields(t.args) {
		tag, tagged := field.Tag.Lookup("sidecar")
		if !tagged {
			continue
		}
		meaning, known := meanings[tag]
		if !known {
			panic(fmt.Sprintf("tool %s: field %s has the unknown tag sidecar:%q; see sdk.Tool", t.name, field.Name, tag))
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			name = field.Name
		}
		declared.Meanings[name] = meaning
	}
	return declared
}
