package sdktest

import (
	"encoding/json"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// Request builds a call as the host would, for Describe, Preview, Hook or
// Run. Path arguments are made absolute, but symlinks are not resolved.
func (h *Host) Request(tool string, args any) *pluginpb.Call {
	h.t.Helper()
	var fields map[string]any
	encoded, err := json.Marshal(args)
	if err == nil {
		err = json.Unmarshal(encoded, &fields)
	}
	if err != nil {
		h.t.Fatalf("the arguments of %s must be a JSON object: %v", tool, err)
	}
	call := proto.CloneOf(h.Context)
	call.Tool, call.ArgsJson, call.Paths = tool, string(encoded), map[string]string{}
	for _, declared := range h.manifest.Tools {
		if declared.Name != tool {
			continue
		}
		for name, meaning := range declared.Meanings {
			path, _ := fields[name].(string)
			if !filepath.IsAbs(path) {
				path = filepath.Join(h.Context.Dir, path)
			}
			switch meaning {
			case pluginpb.Meaning_MEANING_WORKDIR:
				call.Dir = path
			case pluginpb.Meaning_MEANING_PATH_READ, pluginpb.Meaning_MEANING_PATH_WRITTEN:
				call.Paths[name] = path
			}
		}
	}
	return call
}
