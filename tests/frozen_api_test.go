package tests

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/sidecar/sidecar/sdk/pluginpb"
	. "github.com/sidecar/sidecar/tests/harness"
)

// eachRelease checks this version against what every release froze.
func eachRelease(t *testing.T, check func(t *testing.T, frozen string)) {
	t.Parallel()
	root, err := filepath.Abs("testdata/frozen")
	Must(t, err)
	releases, _ := filepath.Glob(filepath.Join(root, "[0-9]*"))
	if len(releases) == 0 {
		t.Fatal("no release is frozen")
	}
	for _, frozen := range releases {
		t.Run(filepath.Base(frozen), func(t *testing.T) { check(t, frozen) })
	}
}

func fileText(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	Must(t, err)
	return string(data)
}

func stillHas(t *testing.T, now, released []string) {
	t.Helper()
	for _, fact := range released {
		if !slices.Contains(now, fact) {
			t.Errorf("released, and now gone or changed: %s", fact)
		}
	}
}

type openRPC struct {
	Methods    []rpcEntry
	Callbacks  []rpcEntry `json:"x-callbacks"`
	Events     []rpcEntry `json:"x-events"`
	Components struct{ Schemas map[string]*jsonschema.Schema }
}

type rpcEntry struct {
	Name   string
	Params []struct {
		Name     string
		Required bool
		Schema   *jsonschema.Schema
	}
	Result  struct{ Schema *jsonschema.Schema }
	Payload *jsonschema.Schema
}

func (e rpcEntry) params() *jsonschema.Schema {
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, param := range e.Params {
		object.Properties[param.Name] = param.Schema
		if param.Required {
			object.Required = append(object.Required, param.Name)
		}
	}
	return object
}

func (d *openRPC) resolve(s *jsonschema.Schema) (plain *jsonschema.Schema, nullable bool) {
	if nullable = len(s.AnyOf) > 0; nullable {
		s = s.AnyOf[0]
	}
	return cmp.Or(d.Components.Schemas[strings.TrimPrefix(s.Ref, "#/components/schemas/")], s), nullable
}

// rpcBreaks lists what would break a client of the old schema. Types are compared by shape, not by name.
func rpcBreaks(t *testing.T, oldText, newText string) (breaks []string) {
	var old, now openRPC
	Must(t, json.Unmarshal([]byte(oldText), &old))
	Must(t, json.Unmarshal([]byte(newText), &now))
	seen := map[[3]any]bool{}
	var compare func(path string, was, is *jsonschema.Schema, clientSends bool)
	compare = func(path string, was, is *jsonschema.Schema, clientSends bool) {
		fail := func(broken bool, format string, args ...any) {
			if broken {
				breaks = append(breaks, path+": "+fmt.Sprintf(format, args...))
			}
		}
		if was == nil || is == nil {
			fail(was != nil, "removed")
			return
		}
		was, wasNullable := old.resolve(was)
		is, isNullable := now.resolve(is)
		fail(wasNullable != isNullable && wasNullable == clientSends, "changed in whether it may be null")
		if seen[[3]any{was, is, clientSends}] {
			return
		}
		seen[[3]any{was, is, clientSends}] = true
		fail(was.Type != is.Type, "retyped from %q to %q", was.Type, is.Type)
		fail(clientSends && was.Enum == nil && is.Enum != nil, "limited to %v", is.Enum)
		for _, value := range was.Enum {
			fail(is.Enum != nil && !slices.Contains(is.Enum, value), "the value %v was removed", value)
		}
		for _, name := range is.Required {
			fail(clientSends && !slices.Contains(was.Required, name), "%s is now required", name)
		}
		for _, name := range was.Required {
			fail(!clientSends && !slices.Contains(is.Required, name), "%s may now be absent", name)
		}
		for name, field := range was.Properties {
			compare(path+"."+name, field, is.Properties[name], clientSends)
		}
		compare(path+"[]", cmp.Or(was.Items, was.AdditionalProperties), cmp.Or(is.Items, is.AdditionalProperties), clientSends)
	}
	entries := func(old, now []rpcEntry, clientCalls bool) {
		for _, was := range old {
			i := slices.IndexFunc(now, func(e rpcEntry) bool { return e.Name == was.Name })
			if i < 0 {
				breaks = append(breaks, was.Name+": removed")
				continue
			}
			compare(was.Name+" params", was.params(), now[i].params(), clientCalls)
			compare(was.Name+" result", was.Result.Schema, now[i].Result.Schema, !clientCalls)
			compare(was.Name+" payload", was.Payload, now[i].Payload, false)
		}
	}
	entries(old.Methods, now.Methods, true)
	entries(old.Callbacks, now.Callbacks, false)
	entries(old.Events, now.Events, false)
	return breaks
}

func TestFrozenClientsStillFitTheProtocol(t *testing.T) {
	eachRelease(t, func(t *testing.T, frozen string) {
		for _, fault := range rpcBreaks(t, fileText(t, frozen, "openrpc.json"), fileText(t, "../sdk/wire/openrpc.json")) {
			t.Error(fault)
		}
	})
}

func TestFrozenSchemasAllowAdditionsAndNothingElse(t *testing.T) {
	const old = `{"methods":[{"name":"m","params":[{"name":"p","schema":{"type":"string"}}],"result":{"schema":{"$ref":"#/components/schemas/Tree"}}}],
		"x-events":[{"name":"e","payload":{"type":"boolean"}}],
		"components":{"schemas":{"Tree":{"type":"object","required":["kind"],"properties":{
			"kind":{"type":"string","enum":["a","b"]},"more":{"type":"array","items":{"$ref":"#/components/schemas/Tree"}}}}}}}`
	for _, change := range [][3]string{
		{`Tree`, `Renamed`, ""},
		{`"a",`, `"a","c",`, ""},
		{`"methods":[`, `"methods":[{"name":"new"},`, ""},
		{`"params":[`, `"params":[{"name":"q","schema":{}},`, ""},
		{`["kind"],"properties":{`, `["kind","new"],"properties":{"new":{},`, ""},
		{`"m"`, `"n"`, "m: removed"},
		{`"e"`, `"f"`, "e: removed"},
		{`"p"`, `"q"`, "m params.p: removed"},
		{`"more"`, `"less"`, "m result.more: removed"},
		{`"a",`, ``, "m result.kind: the value a was removed"},
		{`boolean`, `integer`, `e payload: retyped from "boolean" to "integer"`},
		{`{"type":"boolean"}`, `{"anyOf":[{"type":"boolean"},{"type":"null"}]}`, "e payload: changed in whether it may be null"},
		{`{"type":"string"}`, `{"type":"string","enum":["x"]}`, "m params.p: limited to [x]"},
		{`"params":[`, `"params":[{"name":"q","required":true,"schema":{}},`, "m params: q is now required"},
		{`["kind"]`, `[]`, "m result: kind may now be absent"},
	} {
		Equal(t, change[0]+" to "+change[1], strings.Join(rpcBreaks(t, old, strings.ReplaceAll(old, change[0], change[1])), "; "), change[2])
	}
}

// protoFacts gives each statement with the blocks around it, whatever the order, spacing and comments.
func protoFacts(source string) (facts []string) {
	source = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)`).ReplaceAllString(source, "")
	token := regexp.MustCompile(`[\w.]+|\S`)
	var blocks []string
	for _, piece := range regexp.MustCompile(`([^{};]*)([{};])`).FindAllStringSubmatch(source, -1) {
		switch statement := strings.Join(token.FindAllString(piece[1], -1), " "); piece[2] {
		case "{":
			blocks = append(blocks, statement)
		case "}":
			blocks = blocks[:len(blocks)-1]
		default:
			facts = append(facts, strings.Join(append(blocks, statement), ": "))
		}
	}
	return facts
}

func pluginHandshake() string {
	h := pluginpb.Handshake
	return fmt.Sprintf("version %d\ncookie %s=%s\nheader %s\n", h.ProtocolVersion, h.MagicCookieKey, h.MagicCookieValue, pluginpb.SecretHeader)
}

func TestFrozenPluginsStillFitTheContract(t *testing.T) {
	eachRelease(t, func(t *testing.T, frozen string) {
		released := protoFacts(fileText(t, frozen, "plugin.proto"))
		stillHas(t, released, []string{"message Call: repeated bytes env = 7", "service Plugin: rpc Hook ( Call ) returns ( HookReply )"})
		stillHas(t, protoFacts(fileText(t, "../sdk/pluginpb/plugin.proto")), released)
		Equal(t, "the handshake", pluginHandshake(), fileText(t, frozen, "handshake.txt"))
	})
}

// commandLine lists the commands and flags that help shows, from one command down.
func commandLine(w *World, path ...string) (lines []string) {
	name := strings.Join(append([]string{"sidecar"}, path...), " ")
	help := w.Run("", append(path, "--help")...).Stdout
	lines = append(lines, name)
	for _, flag := range regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)`).FindAllStringSubmatch(help, -1) {
		for _, spelling := range flag[1:] {
			if spelling != "" && flag[2] != "--help" {
				lines = append(lines, name+" "+spelling)
			}
		}
	}
	if strings.Contains(help, "\nCommands:") {
		for offer := range strings.Lines(w.Run("", slices.Concat([]string{"complete", "--"}, path, []string{""})...).Stdout) {
			command, _, _ := strings.Cut(offer, "\t")
			lines = append(lines, commandLine(w, append(slices.Clone(path), command)...)...)
		}
	}
	return lines
}

func TestFrozenFlagsAndSettingsAreStillTaken(t *testing.T) {
	eachRelease(t, func(t *testing.T, frozen string) {
		w := NewWorld(t)
		stillHas(t, commandLine(w), strings.Split(strings.TrimSpace(fileText(t, frozen, "commands.txt")), "\n"))
		w.Serve("--config", filepath.Join(frozen, "defaults.toml")).Session()
	})
}
