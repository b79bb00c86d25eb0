package voice

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/sdk"
)

type speechArgs struct {
	Text       string `json:"text" jsonschema:"Plain prose, up to 10,000 characters."`
	OutputPath string `json:"output_path,omitempty" jsonschema:"A .wav file. By default, a new one outside the project." sidecar:"write"`
}

type speechResult struct {
	Success  bool   `json:"success"`
	FilePath string `json:"file_path"`
	MediaTag string `json:"media_tag"`
	Provider string `json:"provider"`
	// VoiceCompatible would mean Opus, which messengers show as a voice note.
	VoiceCompatible bool `json:"voice_compatible"`
}

func speechTool(pool *proctree.Pool) sdk.Tool[speechArgs] {
	return sdk.Tool[speechArgs]{
		Name:        "text_to_speech",
		Description: "Saves a text, spoken, as a WAV file. It plays nothing; use it only when the user wants an audio file.",
		Run: func(ctx context.Context, call *sdk.Call, args speechArgs) (any, error) {
			saved, err := saveSpeech(ctx, pool, call, args)
			if err == nil || ctx.Err() != nil {
				return saved, err
			}
			result, _ := sdk.JSON(map[string]any{"success": false, "error": err.Error()}) // these always encode
			result.Failed = true
			return result, nil
		},
	}
}

// unavailable goes by the host's PATH, as the tool does.
func unavailable(project, _, settingsJSON string) string {
	v := &voice{machine: newMachine(nil, project, []string{"PATH=" + os.Getenv("PATH")})}
	err := json.Unmarshal([]byte(settingsJSON), &v.Settings)
	if err == nil {
		_, err = v.findSynthesizer()
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func saveSpeech(ctx context.Context, pool *proctree.Pool, call *sdk.Call, args speechArgs) (*speechResult, error) {
	v := &voice{}
	if err := call.Settings(&v.Settings); err != nil {
		return nil, err
	}
	// Not the session's environment: the model can export PATH or LD_PRELOAD there, and the synthesizer runs unconfined.
	v.machine = newMachine(pool, call.Project, slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(v.Keys(), name)
	}))
	e, err := v.synthesizer()
	if err != nil {
		return nil, err
	}
	name := "speech-" + strings.ToLower(rand.Text()[:10]) + ".wav"
	path, mode := filepath.Join(call.ScratchDir, name), os.FileMode(0o700)
	if args.OutputPath != "" {
		path, mode = call.Path("output_path"), 0o755
	}
	if !strings.EqualFold(filepath.Ext(path), ".wav") {
		return nil, errors.New("output_path must be a file that ends in .wav, the only format that is written")
	}
	if err := os.MkdirAll(filepath.Dir(path), mode); err != nil {
		return nil, err
	}
	// A file that is there stays as it is unless all goes well.
	draft := filepath.Join(filepath.Dir(path), "."+name)
	defer func() { _ = os.Remove(draft) }()
	if err := v.synthesize(ctx, args.Text, draft); err != nil {
		return nil, err
	}
	if err := os.Rename(draft, path); err != nil {
		return nil, err
	}
	return &speechResult{Success: true, FilePath: path, MediaTag: "MEDIA:" + path, Provider: e.String()}, nil
}
