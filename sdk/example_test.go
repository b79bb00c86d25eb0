package sdk_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/sidecar/sidecar/sdk"
)

func Example() {
	type countArgs struct {
		Path string `json:"path" jsonschema:"the file" sidecar:"read"`
	}
	p := &sdk.Plugin{Name: "lines"}
	sdk.Add(p, sdk.Tool[countArgs]{
		Name:        "count_lines",
		Description: "Count a file's lines.",
		Run: func(_ context.Context, call *sdk.Call, _ countArgs) (any, error) {
			content, err := os.ReadFile(call.Path("path"))
			return map[string]int{"lines": strings.Count(string(content), "\n")}, err
		},
	})
	// A real plugin ends with p.Serve().
	fmt.Println(p.Manifest().Tools[0].SchemaJson)
	// Output: {"type":"object","properties":{"path":{"type":"string","description":"the file"}},"required":["path"],"additionalProperties":false}
}

func ExampleTogether() {
	description := sdk.Together("Archive old orders", sdk.Writes("", "archive"), sdk.Destroys("", "orders"))
	for _, claim := range description.Claims {
		fmt.Println(claim.Access, claim.Target)
	}
	// Output:
	// ACCESS_WRITES archive
	// ACCESS_DESTROYS orders
}

// Each session browses with a profile, and so cookies, of its own.
func ExamplePerSession() {
	p := &sdk.Plugin{Name: "browser"}
	profiles := sdk.PerSession(p,
		func(context.Context, *sdk.Call) (string, error) { return os.MkdirTemp("", "profile") },
		func(profile string) { _ = os.RemoveAll(profile) })

	type siteArgs struct {
		Site string `json:"site" jsonschema:"a host name"`
	}
	sdk.Add(p, sdk.Tool[siteArgs]{
		Name:        "screenshot",
		Description: "Show a site's front page.",
		Describe: func(_ context.Context, _ *sdk.Call, args siteArgs) (*sdk.Description, error) {
			return sdk.Reads("Open "+args.Site, args.Site), nil
		},
		Run: func(ctx context.Context, call *sdk.Call, args siteArgs) (any, error) {
			profile, err := profiles.Get(ctx, call)
			if err != nil {
				return nil, err
			}
			file := filepath.Join(profile, "page.png")
			browser := exec.CommandContext(ctx, "chromium", "--headless", "--user-data-dir="+profile, "--screenshot="+file, "https://"+args.Site)
			if err := browser.Run(); err != nil {
				return nil, err
			}
			picture, err := os.ReadFile(file)
			return &sdk.Result{Text: args.Site, Images: []*sdk.Image{{Mime: "image/png", Data: picture}}}, err
		},
	})
	p.Serve()
}

func ExamplePlugin_hookAndMiddleware() {
	p := &sdk.Plugin{
		Name: "house-rules",
		Hook: func(_ context.Context, call *sdk.Call) error {
			var args struct{ Command string }
			if json.Unmarshal(call.Args, &args) == nil && strings.HasPrefix(args.Command, "npm ") {
				return errors.New("this team uses pnpm")
			}
			return nil
		},
		Middleware: func(_ context.Context, call *sdk.Call, next func() (*sdk.Result, error)) (*sdk.Result, error) {
			start := time.Now()
			result, err := next()
			sdk.Log().Info("ran", "tool", call.Tool, "took", time.Since(start))
			return result, err
		},
	}
	p.Serve()
}
