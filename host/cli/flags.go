package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/sidecar/sidecar/host/cli/chat"
	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/sdk/wire"
)

// sessionFlags are shared by the chat and run.
type sessionFlags struct {
	Continue bool    `short:"c" xor:"model" help:"Go on with this folder's latest session."`
	Model    string  `short:"m" xor:"model" placeholder:"NAME" help:"The model of a new session."`
	Mode     *string `xor:"mode" enum:"read-only,ask,risk,yolo" placeholder:"MODE" help:"What asks first: ask (everything), risk or yolo (nothing). read-only refuses every change."`
	Yolo     bool    `xor:"mode" help:"The same as --mode yolo."`
}

func (f sessionFlags) options(h home.Home) (chat.Options, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return chat.Options{}, fmt.Errorf("cannot use the current folder: %w; cd to one that exists", err)
	}
	create := wire.CreateParams{Source: "cli", Cwd: cwd, BatchApprovals: true, ClientEnv: map[string]string{}}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); name != "" { // Windows has nameless ones.
			create.ClientEnv[name] = value
		}
	}
	if f.Mode != nil {
		create.ApprovalMode = *f.Mode
	} else if f.Yolo {
		create.ApprovalMode = "yolo"
	}
	// The running host may have been started from a shell without these.
	if configured, ok := configuredModel(h); ok && configured.BaseURL == "" && configured.Provider == "" && configured.APIKeyEnv == "" {
		create.BaseURL, create.APIKey = os.Getenv("OPENAI_BASE_URL"), os.Getenv("OPENAI_API_KEY")
		if configured.Name == "" {
			create.Model = os.Getenv("OPENAI_MODEL")
		}
	}
	create.Model = cmp.Or(f.Model, create.Model)
	return chat.Options{Create: create, Continue: f.Continue}, nil
}

// configuredModel is the home's own [model], without defaults. If that cannot
// be read, it may name any endpoint, to which this shell's key must not go.
func configuredModel(h home.Home) (model config.Model, known bool) {
	var settings struct{ Model config.Model }
	_, err := toml.DecodeFile(h.Settings(), &settings)
	return settings.Model, err == nil || os.IsNotExist(err)
}
