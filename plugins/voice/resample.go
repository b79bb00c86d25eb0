package voice

import "math"

const (
	// lobes of the filter lie on each side of a sample, and each is tabulated in lobeSteps.
	lobes     = 8
	lobeSteps = 256
	// passband is the share of the lower rate's range that is kept.
	passband = 0.9
)

// resample uses a windowed sinc, so that what the new rate cannot hold is removed and not folded into the speech.
func resample(in []float32, from, to int) []float32 {
	if from == to {
		return in
	}
	var kernel [lobes*lobeSteps + 2]float32
	kernel[0] = 1
	for i := 1; i < lobes*lobeSteps; i++ {
		x := math.Pi * float64(i) / lobeSteps
		kernel[i] = float32(math.Sin(x) / x * (1 + math.Cos(x/lobes)) / 2)
	}
	step := float64(from) / float64(to)
	cutoff := passband / max(1, step)
	reach := lobes / cutoff
	out := make([]float32, int64(len(in))*int64(to)/int64(from))
	for i := range out {
		centre := float64(i) * step
		var sum float32
		for j, last := max(0, int(math.Ceil(centre-reach))), min(len(in)-1, int(centre+reach)); j <= last; j++ {
			sum += in[j] * kernel[int(math.Abs(float64(j)-centre)*cutoff*lobeSteps+0.5)]
		}
		out[i] = sum * float32(cutoff)
	}
	return out
}
