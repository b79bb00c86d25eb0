package voiceop

// Settings is [voice] of sidecar.toml, which explains each. The host's config
// package reads the tags, and the plugin gets the result with every call.
type Settings struct {
	RecordKey      string   `toml:"record_key"`
	MaxSeconds     float64  `toml:"max_seconds" min:"1" max:"600"` // as 16 kHz WAV in base64, that fits a frame of 32 MiB
	SilenceSeconds float64  `toml:"silence_seconds" min:"0"`
	WaitSeconds    float64  `toml:"wait_seconds" min:"0"`
	SpeechLevel    float64  `toml:"speech_level" min:"1" max:"32767"`
	Recorder       []string `toml:"recorder"`
	Player         []string `toml:"player"`

	Recognition Recognition `toml:"recognition"`
	Speech      Speech      `toml:"speech"`
}

// Recognition is [voice.recognition].
type Recognition struct {
	Command   []string `toml:"command"`
	BaseURL   string   `toml:"base_url" format:"url"`
	APIKeyEnv string   `toml:"api_key_env" format:"variable"`
	Model     string   `toml:"model"`
	Language  string   `toml:"language"`
	Timeout   float64  `toml:"timeout" min:"0.1"`
}

// Speech is [voice.speech].
type Speech struct {
	Command   []string `toml:"command"`
	BaseURL   string   `toml:"base_url" format:"url"`
	APIKeyEnv string   `toml:"api_key_env" format:"variable"`
	Model     string   `toml:"model"`
	Voice     string   `toml:"voice"`
	Timeout   float64  `toml:"timeout" min:"0.1"`
}

// Keys names the variables that hold the endpoints' keys.
func (s Settings) Keys() (names []string) {
	for _, name := range []string{s.Recognition.APIKeyEnv, s.Speech.APIKeyEnv} {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}
