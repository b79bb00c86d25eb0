package supervisor

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"google.golang.org/protobuf/proto"

	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

const (
	maxTools            = 512
	maxNameBytes        = 64
	maxDescriptionBytes = 32 << 10
	maxSchemaBytes      = 128 << 10
	maxManifestBytes    = 4 << 20

	// NameRule is what model APIs accept as a tool's name. A plugin's follows it too.
	NameRule = "1 to 64 letters, digits, _ and -"
)

// ValidName reports whether a name follows [NameRule].
func ValidName(name string) bool {
	return name != "" && len(name) <= maxNameBytes && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// declaration is a manifest as the host uses it.
type declaration struct {
	manifest *pluginpb.Manifest
	tools    tool.Set
}

func (p *Plugin) declare(manifest *pluginpb.Manifest) *declaration {
	d := &declaration{manifest: manifest}
	for _, t := range manifest.Tools {
		var reach tool.Backend = &backend{p, d, t}
		if options := &p.supervisor.options; options.lent {
			reach = discreet{reach, options.Secrets}
		}
		d.tools = append(d.tools, &tool.Tool{
			Tool: t, Toolset: p.Name, Builtin: p.builtin(), Trusted: p.builtin() || p.spec.Trusted, Backend: reach,
		})
	}
	return d
}

// adopt makes what a running plugin declares the truth from now on.
func (p *Plugin) adopt(manifest *pluginpb.Manifest, key string) *declaration {
	s := p.supervisor
	for _, t := range manifest.Tools {
		t.Description, t.SchemaJson = s.options.Secrets.Hide(t.Description), s.options.Secrets.Hide(t.SchemaJson)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	declared := p.declared.Load()
	if declared == nil || !proto.Equal(declared.manifest, manifest) {
		declared = p.declare(manifest)
		p.declared.Store(declared)
	}
	defer p.settle() // last, because those who wait for it read the roster
	if slices.Contains(s.plugins(), p) {
		s.cache.remember(p.Name, key, manifest)
		s.publish(s.plugins())
	}
	return declared
}

// giveUp ends the wait for a plugin's first manifest.
func (p *Plugin) giveUp() {
	s := p.supervisor
	s.mu.Lock()
	defer s.mu.Unlock()
	if !p.hasTried() {
		p.settle()
		s.publish(s.plugins())
	}
}

// checkManifest keeps out what would make a model API refuse every request.
func checkManifest(manifest *pluginpb.Manifest) error {
	if len(manifest.Tools) > maxTools || proto.Size(manifest) > maxManifestBytes {
		return fmt.Errorf("it is over the limit of %d tools or %d MiB", maxTools, maxManifestBytes>>20)
	}
	seen := map[string]bool{}
	for _, t := range manifest.Tools {
		if seen[t.Name] {
			return fmt.Errorf("the tool %s is declared twice", t.Name)
		}
		seen[t.Name] = true
		if err := CheckTool(t); err != nil {
			return fmt.Errorf("the tool %.80q %w", t.Name, err)
		}
	}
	return nil
}

// CheckTool says what keeps a declaration from being offered to a model.
func CheckTool(t *pluginpb.Tool) error {
	switch {
	case !ValidName(t.Name):
		return fmt.Errorf("needs a name of %s", NameRule)
	case len(t.Description) > maxDescriptionBytes:
		return fmt.Errorf("has a description over the limit of %d KiB", maxDescriptionBytes>>10)
	case len(t.SchemaJson) > maxSchemaBytes:
		return fmt.Errorf("has a schema over the limit of %d KiB", maxSchemaBytes>>10)
	}
	var schema jsonschema.Schema
	err := json.Unmarshal([]byte(t.SchemaJson), &schema)
	if err == nil {
		_, err = schema.Resolve(nil)
	}
	if err != nil {
		return fmt.Errorf("has an invalid schema: %.300s", err)
	}
	if schema.Type != "object" {
		return fmt.Errorf(`needs a schema with "type": %q`, "object")
	}
	for name := range t.Meanings {
		if schema.Properties[name] == nil {
			return fmt.Errorf("gives a meaning to %.80q, which is not among its schema's properties", name)
		}
	}
	return nil
}
