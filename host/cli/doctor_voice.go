package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/environ"
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/supervisor"
	"github.com/sidecar/sidecar/internal/voiceop"
	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

const (
	trialSentence = "Please open the project."
	trialWord     = "project"
)

type voiceAction func(action string, args voiceop.Args) (voiceop.Outcome, error)

// voice runs its own copy of the plugin. It opens no device and contacts no server.
func (c *checkup) voice(p *Program, settings *config.Config, env *config.Env) error {
	all, v := supervisor.Specs(settings), settings.Voice
	specs := slices.DeleteFunc(slices.Clone(all), func(spec supervisor.Spec) bool { return spec.Name != voiceop.Plugin || len(spec.Command) > 0 })
	hears, speaks := len(v.Recognition.Command) > 0 || v.Recognition.BaseURL != "", len(v.Speech.Command) > 0 || v.Speech.BaseURL != ""
	if specs[0].Disabled || !hears && !speaks && len(v.Recorder)+len(v.Player) == 0 {
		c.say(healthy, "voice", "not set up; docs/voice.md shows how")
		return nil
	}
	dir, err := os.MkdirTemp(shortTempDir(), "sidecar")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	ctx, call := context.Background(), &pluginpb.Call{}
	call.Project, _ = os.Getwd() // without it, no folder is left out of PATH
	withheld := append(supervisor.LearnSecrets(all, env.Get, &c.secrets), model.KeyNames(settings)...)
	for name, value := range environ.Own() {
		if !slices.Contains(withheld, name) {
			call.Env = append(call.Env, []byte(name+"="+value))
		}
	}
	plugins := supervisor.New(supervisor.Options{
		Builtins: slices.DeleteFunc(slices.Clone(p.Plugins), func(plugin *sdk.Plugin) bool { return plugin.Name != voiceop.Plugin }),
		Specs:    specs, Getenv: env.Get, Secrets: &c.secrets, SocketDir: dir, Log: hclog.NewNullLogger(), JobEnded: func(*pluginpb.Job) {},
	})
	defer plugins.Stop()
	act := func(action string, args voiceop.Args) (voiceop.Outcome, error) {
		encoded, _ := json.Marshal(args) // strings always encode
		call.Tool, call.ArgsJson = action, string(encoded)
		outcome, err := plugins.Act(ctx, call, launch.Handler{})
		if outcome.Failure != nil {
			err = errors.New(outcome.Failure.Text)
		}
		return outcome, err
	}
	checked, err := act(voiceop.Check, voiceop.Args{})
	if err != nil {
		return err
	}
	c.voicePart("recorder", checked.Parts.Recorder, len(v.Recorder) > 0)
	recognizer := c.voicePart("recognizer", checked.Parts.Recognizer, hears)
	synthesizer := c.voicePart("synthesizer", checked.Parts.Synthesizer, speaks)
	c.voicePart("player", checked.Parts.Player, len(v.Player) > 0)
	localRecognizer := recognizer && v.Recognition.BaseURL == ""
	if synthesizer && v.Speech.BaseURL == "" {
		return c.voiceTrial(act, filepath.Join(dir, "trial.wav"), localRecognizer)
	} else if localRecognizer {
		c.say(warning, "voice", "the recognizer was not tried, which takes a synthesizer on this machine, such as espeak-ng")
	}
	return nil
}

// voicePart reports whether the part is there. Only one that the settings name can fail.
func (c *checkup) voicePart(name string, part voiceop.Part, configured bool) bool {
	switch {
	case part.Missing == "":
		c.say(healthy, "voice "+name, part.Using)
	case configured:
		c.say(broken, "voice "+name, part.Missing)
	default:
		c.say(warning, "voice "+name, part.Missing)
	}
	return part.Missing == ""
}

func (c *checkup) voiceTrial(act voiceAction, path string, transcribe bool) error {
	if _, err := act(voiceop.Synthesize, voiceop.Args{Text: trialSentence, Path: path}); err != nil || !transcribe {
		return err
	}
	began := time.Now()
	heard, err := act(voiceop.Transcribe, voiceop.Args{Path: path})
	switch {
	case err != nil:
		return err
	case strings.Contains(strings.ToLower(heard.Text), trialWord):
		c.say(healthy, "voice", fmt.Sprintf("a spoken sentence was understood in %.1f s", time.Since(began).Seconds()))
	default:
		c.say(warning, "voice", fmt.Sprintf("%q was heard as %q; unless you set another language, try a larger model", trialSentence, heard.Text))
	}
	return nil
}
