package cli

import (
	"runtime/debug"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func TestEveryCommandWithOptionsHasExamplesThatParse(t *testing.T) {
	parser := kong.Must(&commands{})
	for _, node := range parser.Model.Children {
		if !node.Hidden && len(node.Flags)+len(node.Positional)+len(node.Children) > 0 && examples()[node.Name] == "" {
			t.Errorf("%s has no examples", node.Name)
		}
	}
	for name, lines := range examples() {
		script, err := syntax.NewParser().Parse(strings.NewReader(lines), name)
		if err != nil {
			t.Fatal(err)
		}
		syntax.Walk(script, func(node syntax.Node) bool {
			if call, ok := node.(*syntax.CallExpr); ok && call.Args[0].Lit() == "sidecar" && call.Args[len(call.Args)-1].Lit() != "--version" {
				args, err := expand.Fields(nil, call.Args[1:]...)
				if err == nil {
					_, err = kong.Must(&commands{}).Parse(args) // a parser remembers its last flags
				}
				if err != nil {
					t.Errorf("sidecar %v: %v", args, err)
				}
			}
			return true
		})
	}
}

func TestTheCommitIsFoundForEachWayOfBuilding(t *testing.T) {
	revision := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef0123456789abcdef01234567"}
	for want, info := range map[string]debug.BuildInfo{
		"":                       {Main: debug.Module{Version: "(devel)"}},
		"0123456789ab":           {Main: debug.Module{Version: "v0.1.0"}, Settings: []debug.BuildSetting{revision}},
		"0123456789ab, modified": {Settings: []debug.BuildSetting{revision, {Key: "vcs.modified", Value: "true"}}},
		"abcdef012345":           {Main: debug.Module{Version: "v0.0.0-20260102030405-abcdef012345"}},
	} {
		if got := commitOf(&info); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
