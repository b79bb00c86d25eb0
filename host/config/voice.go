package config

// Voice is [voice].
type Voice struct {
	RecordKey  string  `toml:"record_key"`
	MaxSeconds float64 `toml:"max_seconds" min:"1"`
}
