//go:build linux

package voice

import (
	"bytes"
	"encoding/binary"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	. "github.com/sidecar/sidecar/tests/harness"
)

// distance is the RMS of the difference, away from the ends.
func distance(a, b []byte) float64 {
	sum, count := 0.0, 0.0
	for i := 200; i < min(len(a), len(b))-200; i += 2 {
		d := float64(int16(binary.LittleEndian.Uint16(a[i:]))) - float64(int16(binary.LittleEndian.Uint16(b[i:])))
		sum, count = sum+d*d, count+1
	}
	return math.Sqrt(sum / count)
}

// soxWAV comes through a pipe, so its sizes are wrong. With more than 16 bits or 2 channels, its header is the extensible one.
func soxWAV(t *testing.T, format, effects string) wav {
	cmd := exec.Command(Need(t, "sox"), strings.Fields("-D -t raw -r 16000 -c 1 -b 16 -e signed - -t wav "+format+" - "+effects)...)
	cmd.Stdin = bytes.NewReader(Tone(0.5))
	file, err := cmd.Output()
	Must(t, err)
	w, err := parseWAV(file)
	Must(t, err)
	return w
}

func TestEveryUsualFormatGivesTheSameSound(t *testing.T) {
	for _, format := range []string{
		"-r 8000 -b 8 -e unsigned", "-r 11025", "-r 16000 -c 2", "-r 22050 -b 24", "-r 44100 -c 2", "-r 48000 -b 32",
		"-r 48000 -c 2 -b 32 -e float", "-r 96000 -b 64 -e float", "-r 32000 -c 6",
	} {
		pcm := soxWAV(t, format, "").pcm(speechRate)
		if d := distance(pcm, Tone(0.5)); !(d < 100) || math.Abs(float64(len(pcm)-BytesPerSecond/2)) > 2 {
			t.Errorf("%s: %d bytes, off by %.0f", format, len(pcm), d)
		}
	}
}

func TestWhatIsTooHighIsNotFoldedIntoSpeech(t *testing.T) {
	if d := distance(soxWAV(t, "-r 48000", "rate 48000 synth sine 11000").pcm(speechRate), Silence(0.5)); !(d < 100) {
		t.Errorf("a loud tone of 11 kHz left a level of %.0f", d)
	}
}

func TestChunksAndSizesAsProgramsWriteThem(t *testing.T) {
	pcm := Tone(0.01)
	file := WAV(pcm)
	for name, variant := range map[string][]byte{
		"an odd chunk before": slices.Concat(file[:12], []byte("JUNK\x03\x00\x00\x00abc\x00"), file[12:]),
		"a chunk after":       slices.Concat(file, []byte("LIST\x04\x00\x00\x00INFO")),
		"no size":             slices.Concat(file[:40], []byte{0, 0, 0, 0}, pcm),
		"the largest size":    slices.Concat(file[:40], []byte{255, 255, 255, 255}, pcm, []byte{1}),
	} {
		w, err := parseWAV(variant)
		Equal(t, name, err == nil && bytes.Equal(w.pcm(speechRate), pcm), true)
	}
}

func FuzzWAV(f *testing.F) {
	file := WAV(Tone(0.002))
	f.Add(file)
	for i := range 44 {
		f.Add(file[:i])
		for _, value := range []byte{0, 3, 32, 255} {
			f.Add(slices.Concat(file[:i], []byte{value}, file[i+1:]))
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		w, err := parseWAV(file)
		if err != nil {
			return
		}
		again, err := parseWAV(encodeWAV(speechRate, w.pcm(speechRate)))
		Must(t, err)
		if math.Abs(again.seconds()-w.seconds()) > 1.0/speechRate {
			t.Errorf("%g seconds became %g", w.seconds(), again.seconds())
		}
	})
}
