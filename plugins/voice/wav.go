package voice

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
)

const (
	maxAudioBytes    = 64 << 20
	minRate, maxRate = 4000, 384000
	maxChannels      = 32

	formatInteger    = 1
	formatFloat      = 3
	formatExtensible = 0xFFFE
)

var errTooLarge = fmt.Errorf("it is larger than %d MiB", maxAudioBytes>>20)

// wav is a file's samples as they lie in it.
type wav struct {
	rate, channels, width int // width is the bytes of one sample
	float                 bool
	data                  []byte
}

func readAudio(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer closeAll(file)
	data, err := io.ReadAll(io.LimitReader(file, maxAudioBytes+1))
	if len(data) > maxAudioBytes {
		return nil, errTooLarge
	}
	return data, err
}

// parseWAV trusts no size, since a program that streams writes its header before it knows them.
func parseWAV(file []byte) (w wav, err error) {
	if len(file) < 12 || string(file[:4]) != "RIFF" && string(file[:4]) != "RF64" || string(file[8:12]) != "WAVE" {
		return w, errors.New("it is not a WAV file")
	}
	for rest := file[12:]; len(rest) >= 8; {
		id, size, body := string(rest[:4]), int64(binary.LittleEndian.Uint32(rest[4:])), rest[8:]
		whole := size <= int64(len(body))
		switch {
		case id == "data" && w.rate == 0:
			return w, errors.New("its samples come before their format")
		case id == "data":
			if whole && (size > 0 || bytes.HasPrefix(body, []byte("LIST"))) {
				body = body[:size]
			}
			w.data = body[:len(body)-len(body)%(w.channels*w.width)]
			return w, nil
		case !whole:
			return w, errors.New("its header is cut short")
		case id == "fmt ":
			if w, err = parseFormat(body[:size]); err != nil {
				return w, err
			}
		}
		rest = body[min(size+size%2, int64(len(body))):]
	}
	return w, errors.New("it ends before its samples")
}

func parseFormat(chunk []byte) (w wav, err error) {
	if len(chunk) < 16 {
		return w, errors.New("its format is cut short")
	}
	field := func(offset int) int { return int(binary.LittleEndian.Uint16(chunk[offset:])) }
	format, rate, bits := field(0), binary.LittleEndian.Uint32(chunk[4:]), field(14)
	if format == formatExtensible && len(chunk) >= 26 {
		format = field(24)
	}
	w = wav{rate: int(rate), channels: field(2), width: (bits + 7) / 8, float: format == formatFloat}
	switch {
	case format != formatInteger && !w.float:
		err = fmt.Errorf("its samples are compressed (format %d)", format)
	case w.float && bits != 32 && bits != 64, !w.float && (bits < 8 || bits > 32):
		err = fmt.Errorf("it has %d bits to a sample", bits)
	case w.channels < 1 || w.channels > maxChannels:
		err = fmt.Errorf("it has %d channels, not 1 to %d", w.channels, maxChannels)
	case rate < minRate || rate > maxRate:
		err = fmt.Errorf("its rate is %d Hz, not %d to %d", rate, minRate, maxRate)
	}
	return w, err
}

func (w wav) length() int      { return len(w.data) / (w.channels * w.width) }
func (w wav) seconds() float64 { return float64(w.length()) / float64(w.rate) }

// pcm gives 16-bit mono at a rate.
func (w wav) pcm(rate int) []byte {
	if w.rate == rate && w.channels == 1 && w.width == 2 {
		return w.data
	}
	mono := make([]float32, w.length())
	for i := range mono {
		for channel := range w.channels {
			mono[i] += w.sample(w.data[(i*w.channels+channel)*w.width:]) / float32(w.channels)
		}
	}
	mono = resample(mono, w.rate, rate)
	pcm := make([]byte, 0, 2*len(mono))
	for _, sample := range mono {
		pcm = binary.LittleEndian.AppendUint16(pcm, uint16(int16(max(math.MinInt16, min(math.MaxInt16, math.Round(float64(sample)*(1<<15)))))))
	}
	return pcm
}

// sample is from -1 to 1.
func (w wav) sample(at []byte) float32 {
	var value float64
	switch {
	case w.width == 1:
		return (float32(at[0]) - 128) / 128
	case !w.float: // only the upper two bytes reach the result
		return float32(int16(binary.LittleEndian.Uint16(at[w.width-2:]))) / (1 << 15)
	case w.width == 4:
		value = float64(math.Float32frombits(binary.LittleEndian.Uint32(at)))
	default:
		value = math.Float64frombits(binary.LittleEndian.Uint64(at))
	}
	if math.IsNaN(value) {
		return 0
	}
	return float32(max(-1, min(1, value)))
}

// encodeWAV makes the plainest file of 16-bit mono, which every engine and player takes.
func encodeWAV(rate int, pcm []byte) []byte {
	le := binary.LittleEndian
	file := le.AppendUint32(append(make([]byte, 0, 44+len(pcm)), "RIFF"...), uint32(36+len(pcm)))
	file = le.AppendUint32(append(file, "WAVEfmt "...), 16)
	file = le.AppendUint16(le.AppendUint16(file, formatInteger), 1)
	file = le.AppendUint32(le.AppendUint32(file, uint32(rate)), uint32(2*rate))
	file = le.AppendUint16(le.AppendUint16(file, 2), 16)
	return append(le.AppendUint32(append(file, "data"...), uint32(len(pcm))), pcm...)
}
