// Package home is the folder in which one host keeps everything.
package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// Home is an absolute path.
type Home string

// Locate returns $SIDECAR_HOME, or else ~/.sidecar, which may not exist.
func Locate() (Home, error) {
	dir := os.Getenv("SIDECAR_HOME")
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; set SIDECAR_HOME to a folder for sidecar's data", err)
		}
		dir = filepath.Join(user, ".sidecar")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// Open returns the home as a private folder that exists, without symlinks in its path.
func Open() (Home, error) {
	located, err := Locate()
	if err != nil {
		return "", err
	}
	dir, err := makePrivate(string(located))
	if err != nil {
		return "", fmt.Errorf("cannot use sidecar's home: %w; set SIDECAR_HOME to a folder that you can write to", err)
	}
	return Home(dir), nil
}

func makePrivate(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// Join names something inside the home.
func (h Home) Join(names ...string) string {
	return filepath.Join(append([]string{string(h)}, names...)...)
}

func (h Home) Settings() string    { return h.Join("sidecar.toml") }
func (h Home) EnvFile() string     { return h.Join(".env") }
func (h Home) Database() string    { return h.Join("state.db") }
func (h Home) Checkpoints() string { return h.Join("checkpoints") }
func (h Home) PluginData() string  { return h.Join("plugin-data") }
func (h Home) Log() string         { return h.Join("logs", "sidecar.log") }

// WithSpaceHint adds the likely mend to the error of a write in the home.
func (h Home) WithSpaceHint(err error) error {
	return fmt.Errorf("%w; check the free space in %s", err, h)
}
