package harness

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

// Audio in tests is PCM: 16-bit little-endian mono at this rate.
const (
	AudioRate      = 16000
	BytesPerSecond = 2 * AudioRate
)

// Sentence is one that the smallest Whisper understands from espeak-ng.
const Sentence = "Please open the project."

// Speech is espeak-ng saying a text, as PCM.
func Speech(t testing.TB, text string) []byte {
	t.Helper()
	return PCM(t, filter(t, []byte(text), "espeak-ng", "--stdin", "--stdout"))
}

// Silence is PCM.
func Silence(seconds float64) []byte { return make([]byte, 2*int(seconds*AudioRate)) }

// PCM converts any WAV file.
func PCM(t testing.TB, wav []byte) []byte {
	t.Helper()
	return filter(t, wav, "sox", strings.Fields("-D -t wav - -t raw -r 16000 -c 1 -b 16 -e signed -L -")...)
}

// WAV makes a file of the pieces of PCM.
func WAV(pieces ...[]byte) []byte {
	pcm := bytes.Join(pieces, nil)
	var file bytes.Buffer
	for _, field := range []any{
		[]byte("RIFF"), uint32(36 + len(pcm)), []byte("WAVEfmt "), uint32(16), uint16(1), uint16(1),
		uint32(AudioRate), uint32(BytesPerSecond), uint16(2), uint16(16), []byte("data"), uint32(len(pcm)), pcm,
	} {
		_ = binary.Write(&file, binary.LittleEndian, field)
	}
	return file.Bytes()
}

// Words is a text in small letters and without punctuation, for comparing transcripts.
func Words(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}

func filter(t testing.TB, input []byte, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(Need(t, program), args...)
	cmd.Env = append(NoSound(t), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir())
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, stderr.Bytes())
	}
	return output
}

// WhisperModel is the real openai/whisper-tiny, which tests/whisper_model.py makes.
func WhisperModel(t testing.TB) string {
	t.Helper()
	model := os.Getenv("SIDECAR_TEST_WHISPER_MODEL")
	if model == "" && os.Getenv("CI") != "" {
		t.Fatal("SIDECAR_TEST_WHISPER_MODEL is not set")
	} else if model == "" {
		t.Skip("SIDECAR_TEST_WHISPER_MODEL does not name a model; .ci/run makes one")
	}
	return model
}

// WhisperCommand transcribes the first 7 seconds of the file {input}, in a quarter of the time for the usual 30; so cut,
// Whisper may repeat itself. It has one thread, since its threads spin while they wait for a busy core.
func WhisperCommand(t testing.TB) []string {
	t.Helper()
	return []string{Need(t, "whisper-cli"), "-m", WhisperModel(t), "-l", "en", "-t", "1", "-bs", "1", "-ac", "384", "-nf", "-nt", "-np", "-f", "{input}"}
}

// WhisperSettings is a [voice.recognition] table, for [World.Configure] with "%s".
func WhisperSettings(t testing.TB) string {
	t.Helper()
	command := strings.NewReplacer(`" "`, `", "`, WhisperModel(t), "{model}").Replace(fmt.Sprintf("%q", WhisperCommand(t)))
	return fmt.Sprintf("[voice.recognition]\ncommand = %s\nmodel = %q", command, WhisperModel(t))
}

// Transcribed is what Whisper hears in PCM, as [Words].
func Transcribed(t testing.TB, pcm []byte) string {
	t.Helper()
	path, command := filepath.Join(t.TempDir(), "heard.wav"), WhisperCommand(t)
	Must(t, os.WriteFile(path, WAV(pcm), 0o600))
	return Words(string(filter(t, nil, command[0], append(command[1:len(command)-1], path)...)))
}

// NoSound is the environment of a machine without sound devices, whatever this one has.
func NoSound(t testing.TB) []string { return soundEnv(t, "", "") }

func soundEnv(t testing.TB, alsaConfig, pulseSocket string) []string {
	t.Helper()
	dir := t.TempDir()
	Must(t, os.WriteFile(dir+"/alsa.conf", []byte(alsaConfig), 0o600))
	driver := "pulseaudio"
	if pulseSocket == "" {
		pulseSocket, driver = dir+"/none", "alsa"
	}
	return []string{"ALSA_CONFIG_PATH=" + dir + "/alsa.conf", "PULSE_SERVER=unix:" + pulseSocket, "AUDIODRIVER=alsa", "SDL_AUDIODRIVER=" + driver}
}

// FileSound is an ALSA device made of files. It is exact, and takes no time.
type FileSound struct {
	// Env leads arecord, aplay and sox to it, and parec and paplay nowhere.
	Env    []string
	played string
}

// NewFileSound has a microphone that gives each recording this PCM, and then a minute of silence.
func NewFileSound(t testing.TB, pcm []byte) *FileSound {
	t.Helper()
	Need(t, "arecord")
	dir := t.TempDir()
	Must(t, os.WriteFile(dir+"/microphone", bytes.Join([][]byte{pcm, Silence(60)}, nil), 0o600))
	const config = `pcm.!default { type asym
  capture.pcm { type plug slave { format S16_LE rate 16000 channels 1 pcm { type file slave.pcm { type null } file "/dev/null" infile %q } } }
  playback.pcm { type plug slave { format S16_LE rate 16000 channels 1 pcm { type file slave.pcm { type null } file %q } } }
}`
	return &FileSound{Env: soundEnv(t, fmt.Sprintf(config, dir+"/microphone", dir+"/played"), ""), played: dir + "/played"}
}

// Played is the PCM of the last file that was played.
func (f *FileSound) Played() []byte {
	pcm, _ := os.ReadFile(f.played)
	return pcm
}

// Pulse is a private PulseAudio server, with a microphone and a speaker that work in real time.
type Pulse struct {
	// Env leads parec and paplay to it.
	Env []string

	t      testing.TB
	played string
}

// StartPulse serves until the test ends.
func StartPulse(t testing.TB) *Pulse {
	t.Helper()
	dir, err := os.MkdirTemp("", "pa") // short, for the socket
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	p := &Pulse{t: t, played: dir + "/played", Env: soundEnv(t, "", dir+"/socket")}
	// Without norewinds, an idle null sink works two seconds ahead, and a new stream waits for that.
	const sink = "load-module module-null-sink format=s16le rate=16000 channels=1 norewinds=1 sink_name="
	Must(t, os.WriteFile(dir+"/start.pa", []byte(sink+"speaker\n"+sink+"mouth\n"+
		"load-module module-remap-source master=mouth.monitor source_name=microphone\nset-default-sink speaker\nset-default-source microphone\n"+
		"load-module module-native-protocol-unix auth-anonymous=1 socket="+dir+"/socket\n"), 0o600))
	server := p.command("pulseaudio", "-n", "-F", dir+"/start.pa", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm", "--realtime=no", "--high-priority=no")
	server.Env = append(server.Env, "XDG_RUNTIME_DIR="+dir, "DBUS_SESSION_BUS_ADDRESS=unix:path="+dir+"/none", "DBUS_SYSTEM_BUS_ADDRESS=unix:path="+dir+"/none")
	p.background(server)
	Eventually(t, "PulseAudio listens", func() bool {
		connection, err := net.Dial("unix", dir+"/socket")
		return err == nil && connection.Close() == nil
	})
	played, err := os.Create(p.played)
	Must(t, err)
	ear := p.command("parec", "-d", "speaker.monitor", "--format=s16le", "--rate=16000", "--channels=1", "--latency-msec=20")
	ear.Stdout = played
	p.background(ear)
	Must(t, played.Close())
	Eventually(t, "the speaker is recorded", func() bool { info, err := os.Stat(p.played); return err == nil && info.Size() > 0 })
	return p
}

func (p *Pulse) command(program string, args ...string) *exec.Cmd {
	p.t.Helper()
	cmd := exec.Command(Need(p.t, program), args...)
	cmd.Env = append([]string{"HOME=" + filepath.Dir(p.played)}, p.Env...)
	return cmd
}

func (p *Pulse) background(cmd *exec.Cmd) {
	p.t.Helper()
	Must(p.t, cmd.Start())
	p.t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
}

// Say speaks PCM into the microphone, and returns when it is over.
func (p *Pulse) Say(pcm []byte) {
	p.t.Helper()
	cmd := p.command("paplay", "-d", "mouth", "--raw", "--format=s16le", "--rate=16000", "--channels=1", "--latency-msec=200")
	cmd.Stdin = bytes.NewReader(pcm)
	if output, err := cmd.CombinedOutput(); err != nil {
		p.t.Errorf("paplay: %v\n%s", err, output)
	}
}

// Played is the PCM that the speaker has given so far, without the silence before and after.
func (p *Pulse) Played() []byte {
	pcm, _ := os.ReadFile(p.played)
	pcm = pcm[:len(pcm)&^1]
	start, end := (len(pcm)-len(bytes.TrimLeft(pcm, "\x00")))&^1, (len(bytes.TrimRight(pcm, "\x00"))+1)&^1
	return pcm[start:max(start, end)]
}
