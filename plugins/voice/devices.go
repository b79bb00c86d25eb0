package voice

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/sidecar/sidecar/sdk/wire"
)

// usualRecorders write 16 kHz mono PCM, in small pieces so that little is under way when they are stopped.
func usualRecorders() [][]string {
	sox := strings.Fields("sox -q -V1 -D --buffer 640 -r 16000 -c 1 -d -t raw -r 16000 -c 1 -b 16 -e signed-integer -L -")
	ffmpeg := func(input string) []string {
		return strings.Fields("ffmpeg -nostdin -loglevel error -probesize 32 " + input + " -ar 16000 -ac 1 -flush_packets 1 -f s16le -")
	}
	switch runtime.GOOS {
	case "darwin":
		return [][]string{sox, ffmpeg("-f avfoundation -i :default")}
	case "windows":
		return [][]string{ffmpeg("-f dshow -audio_buffer_size 50 -i audio={device}"), sox}
	}
	return [][]string{
		strings.Fields("parec --raw --format=s16le --rate=16000 --channels=1 --latency-msec=20"),
		strings.Fields("arecord -q -t raw -f S16_LE -r 16000 -c 1 --period-time=20000"),
		sox, ffmpeg("-f pulse -fragment_size 3840 -i default"), ffmpeg("-f alsa -sample_rate 16000 -channels 1 -i default"),
	}
}

func usualPlayers() [][]string {
	anywhere := [][]string{strings.Fields("sox -q -V1 -t wav {input} -d"), strings.Fields("ffplay -nodisp -autoexit -loglevel error -f wav -i {input}")}
	switch runtime.GOOS {
	case "darwin":
		return append([][]string{{"afplay", "{input}"}}, anywhere...)
	case "windows":
		const script = "$ErrorActionPreference='Stop';$s=New-Object IO.MemoryStream;[Console]::OpenStandardInput().CopyTo($s);$s.Position=0;" +
			"$p=New-Object Media.SoundPlayer;$p.Stream=$s;$p.PlaySync()"
		return append(anywhere, []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", script})
	}
	return append([][]string{{"paplay", "--latency-msec=100", "{input}"}, {"aplay", "-q", "{input}"}}, anywhere...)
}

func (v *voice) recorders() (commands, error) {
	return v.devicePrograms("recorder", v.Recorder, usualRecorders(), wire.NoMicrophone)
}

func (v *voice) players() (commands, error) {
	return v.devicePrograms("player", v.Player, usualPlayers(), wire.NoSpeaker)
}

// devicePrograms never puts another program in the place of a configured one.
func (v *voice) devicePrograms(setting string, configured []string, usual [][]string, reason wire.Reason) (commands, error) {
	if len(configured) > 0 {
		c, err := v.find(configured)
		if err != nil {
			return nil, fail(reason, "%v; install it, or correct %s under [voice]", err, setting)
		}
		return commands{c}, nil
	}
	if found := v.installed(usual); len(found) > 0 {
		return found, nil
	}
	packages := "pulseaudio-utils, alsa-utils, sox or ffmpeg"
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		packages = "sox or ffmpeg"
	}
	return nil, fail(reason, "no %s is installed; install %s, or set %[1]s under [voice]", setting, packages)
}

// deviceFailure explains why every program failed. One that found the device busy knows most.
func deviceFailure(reason wire.Reason, device, setting string, causes []error) error {
	var all []string
	for _, cause := range causes {
		if text := strings.ToLower(cause.Error()); strings.Contains(text, "busy") || strings.Contains(text, "already in use") {
			return fail(wire.DeviceBusy, "the %s is busy (%v); close the program that holds it, and try again", device, cause)
		}
		all = append(all, cause.Error())
	}
	return fail(reason, "no %s could be used; connect one and let this program use it, or set %s under [voice] (%s)", device, setting, strings.Join(all, " | "))
}

// withDevice names the first microphone to ffmpeg on Windows, where it knows no default.
func (v *voice) withDevice(ctx context.Context, c command) command {
	if len(v.Recorder) > 0 || !c.has("{device}") {
		return c
	}
	_, list, _ := v.run(ctx, append(command{c[0]}, strings.Fields("-hide_banner -list_devices true -f dshow -i dummy")...), nil, maxTextBytes)
	if found := regexp.MustCompile(`"(.+)" \(audio\)`).FindSubmatch(list); found != nil {
		return c.with("{device}", string(found[1]))
	}
	return c.with("{device}", "default") // ffmpeg will say that there is none
}

func (v *voice) play(ctx context.Context, path string) error {
	players, err := v.players()
	if err != nil {
		return err
	}
	audio, err := os.ReadFile(path)
	if err != nil {
		return fail(wire.SpeechFailed, "the speech cannot be read: %v; try again", err)
	}
	var causes []error
	for _, player := range players {
		var stdin []byte
		if !player.has("{input}") {
			stdin = audio
		}
		_, stderr, err := v.run(ctx, player.with("{input}", path), stdin, maxTextBytes)
		if err == nil && player.name() == "ffplay" && strings.Contains(string(stderr), "Failed to open") { // it ends with 0 even so
			err = fmt.Errorf("ffplay: %s", lastWords(string(stderr)))
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		causes = append(causes, err)
	}
	return deviceFailure(wire.NoSpeaker, "speaker", "player", causes)
}
