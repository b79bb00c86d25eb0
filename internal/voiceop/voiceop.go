// Package voiceop is what the host and the voice plugin agree on. Each action
// is a hidden tool of the plugin: no manifest lists it, so only the host's own
// code can name it. Its arguments and its outcome are JSON.
package voiceop

import "github.com/sidecar/sidecar/sdk/wire"

// Plugin is the plugin's name.
const Plugin = "voice"

// The actions. Cancelling one ends its programs and requests at once.
const (
	// Record writes the microphone to Path as WAV until silence, the limit or a cancel,
	// which leaves a whole file. It sends live output once, when sound first arrives.
	Record = "record"
	// Transcribe checks the WAV file at Path, and gives its Text.
	Transcribe = "transcribe"
	// Synthesize writes Text, spoken, to Path.
	Synthesize = "synthesize"
	// Play plays the file at Path to its end.
	Play = "play"
	// Check gives Parts. It starts no program and contacts nothing.
	Check = "check"
)

// Args are those of every action.
type Args struct {
	Path string `json:"path,omitempty"`
	Text string `json:"text,omitempty"`
}

// Outcome is the result of every action.
type Outcome struct {
	Text  string `json:"text,omitempty"`
	Parts *Parts `json:"parts,omitempty"`
	// Failure is set in place of the rest.
	Failure *wire.VoiceFailure `json:"failure,omitempty"`
}

// Parts says what voice would use.
type Parts struct{ Recorder, Recognizer, Synthesizer, Player Part }

// Part has either the program or server in use, or why there is none and the mend.
type Part struct{ Using, Missing string }
