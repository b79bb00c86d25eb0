package wire

var (
	VoiceRecord = method[RecordParams, Recording]("voice.record", "Starts or ends a recording. Its text comes as voice.transcript, or its failure as voice.error.")
	VoiceToggle = method[ToggleParams, VoiceSettings]("voice.toggle", "Switches a session's voice mode, or says what works.")
	VoiceTTS    = method[SpeakParams, Speaking]("voice.tts", "Speaks a text as prose on the host's machine, in place of what is being spoken.")
	VoiceHush   = method[VoiceSession, OK]("voice.hush", "Stops the speech, for the rest of the turn too. The turn goes on.")

	VoiceStatus      = event[VoiceState]("voice.status", "A recording or playback has begun or ended.")
	VoiceTranscript  = event[Text]("voice.transcript", "What was said. It goes only to the connection that recorded it, without a seq, and is not submitted.")
	VoiceError       = event[VoiceFailure]("voice.error", "A recording, its recognition or speech has failed.")
	VoiceInterrupted = event[None]("voice.interrupted", "A recording or playback was cut short. A client that is capturing must stop.")
)

// A session's voice modes.
const (
	VoiceOff  = "off"
	VoiceOnly = "voice_only"
	VoiceAll  = "all"
)

// The states of a session's microphone.
const (
	VoiceIdle         = "idle"
	VoiceListening    = "listening"
	VoiceTranscribing = "transcribing"
)

// Why voice did not work.
const (
	VoiceModeOff      Reason = "voice_off"
	NoMicrophone      Reason = "no_microphone"
	DeviceBusy        Reason = "device_busy"
	NoSpeech          Reason = "no_speech"
	AudioCorrupt      Reason = "audio_corrupt"
	AudioTooLong      Reason = "audio_too_long"
	NoRecognizer      Reason = "no_recognizer"
	RecognitionFailed Reason = "recognition_failed"
	NoSynthesizer     Reason = "no_synthesizer"
	NoSpeaker         Reason = "no_speaker"
	SpeechFailed      Reason = "speech_failed"
)

// Hermes' codes for voice.
const (
	CodeVoiceOff    = 4015
	CodeVoiceAction = 4019
	CodeVoiceText   = 4020
	CodeCapture     = 5025
	CodeSpeech      = 5026
)

// VoiceSession is the session that a voice method is about.
type VoiceSession struct {
	SessionID string `json:"session_id,omitempty" doc:"By default, the session that this connection created or resumed last."`
}

type RecordParams struct {
	VoiceSession
	Action string `json:"action,omitempty" doc:"start (the default); stop, which transcribes; cancel, which discards; or retry, which transcribes the recording that was kept."`
	Source string `json:"source,omitempty" enum:"host,client" doc:"For start: whose microphone. With client, the host opens none and waits for audio."`
	Audio  string `json:"audio,omitempty" doc:"For stop, after a start with source client: a WAV file in base64."`
}

type Recording struct {
	Status     string  `json:"status" enum:"recording,stopped,busy"`
	Reason     string  `json:"reason,omitempty" doc:"For busy."`
	MaxSeconds float64 `json:"max_seconds,omitempty" doc:"For recording: the longest that it may be."`
}

type ToggleParams struct {
	VoiceSession
	Action string `json:"action,omitempty" doc:"status (the default), on, off, or tts, which switches spoken replies on or off."`
}

type VoiceSettings struct {
	Enabled   bool   `json:"enabled"`
	RecordKey string `json:"record_key"`
	TTS       bool   `json:"tts"`

	Available      *bool  `json:"available,omitempty" doc:"For status: both of the next two."`
	AudioAvailable *bool  `json:"audio_available,omitempty" doc:"For status: the host has a recorder."`
	STTAvailable   *bool  `json:"stt_available,omitempty" doc:"For status: a recognizer is set up."`
	Details        string `json:"details,omitempty" doc:"For status: a line on each part, with the mend if it is missing."`
}

type SpeakParams struct {
	VoiceSession
	Text string `json:"text"`
}

type Speaking struct {
	Status string `json:"status" enum:"speaking"`
}

type VoiceState struct {
	State    string `json:"state" enum:"idle,listening,transcribing"`
	Speaking bool   `json:"speaking"`
	Kept     bool   `json:"kept" doc:"A recording that could not be transcribed waits for voice.record's retry."`
}

type VoiceFailure struct {
	Reason Reason `json:"reason"`
	Text   string `json:"text" doc:"The cause and the mend."`
}
