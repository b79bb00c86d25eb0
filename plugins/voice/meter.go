package voice

import (
	"encoding/binary"
	"math"

	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	// speechRate is what recorders deliver and recognizers get.
	speechRate      = 16000
	framesPerSecond = 50
	frameSamples    = speechRate / framesPerSecond
	frameBytes      = 2 * frameSamples
	// speechFrames in a row are longer than the click of a key, and shorter than a syllable.
	speechFrames = 4
)

func frames(seconds float64) int { return int(math.Ceil(seconds * framesPerSecond)) }

// meter tells speech from silence by loudness.
type meter struct {
	level, peak float64
	// frames have been measured; the last loud or quiet of them were that.
	frames, loud, quiet int
	heard               bool
}

// next measures one more frame of pcm, if it has one.
func (m *meter) next(pcm []byte) bool {
	frame := pcm[m.frames*frameBytes:]
	if len(frame) < frameBytes {
		return false
	}
	var sum, squares float64
	for i := range frameSamples {
		sample := float64(int16(binary.LittleEndian.Uint16(frame[2*i:])))
		sum, squares = sum+sample, squares+sample*sample
	}
	mean := sum / frameSamples // cheap microphones have an offset, which is no sound
	rms := math.Sqrt(max(0, squares/frameSamples-mean*mean))
	m.frames, m.peak = m.frames+1, max(m.peak, rms)
	if rms >= m.level {
		m.loud, m.quiet = m.loud+1, 0
	} else {
		m.loud, m.quiet = 0, m.quiet+1
	}
	m.heard = m.heard || m.loud >= speechFrames
	return true
}

// silent is the failure for audio in which nothing was heard.
func (m *meter) silent(when string) error {
	switch {
	case m.frames < speechFrames || m.peak >= m.level:
		return fail(wire.NoSpeech, "no speech was heard%s; speak once the recording has begun", when)
	case m.peak < 1:
		return fail(wire.NoSpeech, "no speech was heard%s, and no sound at all; check that the right microphone is chosen, allowed and not muted", when)
	}
	return fail(wire.NoSpeech, "no speech was heard%s: the level reached %.0f of the %g needed; speak closer, or lower speech_level under [voice]", when, m.peak, m.level)
}
