package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"sync"
)

// Env is the process environment together with the home's .env file. At the
// start the process wins. A variable that a Reload finds added or changed in
// the file wins from then on, because it is the user's later word.
// The process environment is never changed.
type Env struct {
	path string

	mu     sync.RWMutex
	file   map[string]string
	edited map[string]bool
}

// LoadEnv reads the file at path, which need not exist.
func LoadEnv(path string) (*Env, error) {
	file, err := readDotenv(path)
	if err != nil {
		return nil, err
	}
	return &Env{path: path, file: file, edited: map[string]bool{}}, nil
}

// Get returns a variable's value. An empty one in the process counts as unset.
func (e *Env) Get(name string) string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if value := os.Getenv(name); value != "" && !e.edited[name] {
		return value
	}
	return e.file[name]
}

// Reload reads the file again and counts the variables added, changed or
// removed. After an error the old values stay.
func (e *Env) Reload() (changed int, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	file, err := readDotenv(e.path)
	if err != nil {
		return 0, err
	}
	for name, value := range file {
		if old, had := e.file[name]; !had || old != value {
			e.edited[name] = true
			changed++
		}
	}
	for name := range e.file {
		if _, kept := file[name]; !kept {
			delete(e.edited, name)
			changed++
		}
	}
	e.file = file
	return changed, nil
}

// FileValues returns a copy of what the file defines.
func (e *Env) FileValues() map[string]string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return maps.Clone(e.file)
}

func readDotenv(path string) (map[string]string, error) {
	text, err := ReadText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the keys: %w", err)
	}
	assignments, err := parseDotenv(path, text)
	if err != nil {
		return nil, err
	}
	values := make(map[string]string, len(assignments))
	for _, a := range assignments {
		values[a.name] = a.value
	}
	return values, nil
}
