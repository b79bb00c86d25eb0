package supervisor

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// cache remembers external plugins from one host to the next. It is read at
// first use, and a damaged file only costs a launch of each.
type cache struct {
	path    string // empty keeps nothing
	loaded  bool
	saved   []byte
	entries map[string]*entry
}

type entry struct {
	Key      string `json:"key"`
	Manifest []byte `json:"manifest"`
	// Guard and Owns hold even when the key is stale.
	Guard bool     `json:"guard"`
	Owns  []string `json:"owns"`
}

func (c *cache) entry(name string) *entry {
	if !c.loaded {
		c.loaded = true
		c.saved, _ = os.ReadFile(c.path)
		if json.Unmarshal(c.saved, &c.entries) != nil || c.entries == nil {
			c.entries = map[string]*entry{}
		}
		maps.DeleteFunc(c.entries, func(_ string, e *entry) bool { return e == nil })
	}
	if c.entries[name] == nil {
		c.entries[name] = &entry{}
	}
	return c.entries[name]
}

// manifest returns nil unless one is cached under this key.
func (c *cache) manifest(name, key string) *pluginpb.Manifest {
	e, manifest := c.entry(name), &pluginpb.Manifest{}
	if e.Key != key || proto.Unmarshal(e.Manifest, manifest) != nil {
		return nil
	}
	return manifest
}

func (c *cache) guarded(name string) bool { return c.entry(name).Guard }

func (c *cache) remember(name, key string, manifest *pluginpb.Manifest) {
	e := c.entry(name)
	e.Key, e.Guard = key, manifest.HasHook || manifest.HasMiddleware
	e.Manifest, _ = proto.MarshalOptions{Deterministic: true}.Marshal(manifest) // it was just decoded
}

func (c *cache) setOwners(owned map[string][]string) {
	for name := range owned {
		c.entry(name)
	}
	for name, e := range c.entries {
		e.Owns = owned[name]
	}
}

// save forgets the plugins that are gone, and writes the file if it would differ.
func (c *cache) save(plugins []*Plugin) error {
	if !c.loaded || c.path == "" {
		return nil
	}
	maps.DeleteFunc(c.entries, func(name string, _ *entry) bool {
		return !slices.ContainsFunc(plugins, func(p *Plugin) bool { return p.Name == name })
	})
	encoded, err := json.Marshal(c.entries)
	if err != nil || bytes.Equal(encoded, c.saved) {
		return err
	}
	if err = os.WriteFile(c.path+".new", encoded, 0o600); err == nil {
		err = os.Rename(c.path+".new", c.path)
	}
	if err == nil {
		c.saved = encoded
	}
	return err
}

// cacheKey changes with whatever could change a manifest and can be seen from outside.
func cacheKey(spec Spec, dir string) string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%d %q %q %q %q %q", pluginpb.Version, spec.Command, spec.ExtraEnv, spec.Env, spec.Secrets, spec.SHA256)
	for i, word := range spec.Command {
		if i == 0 {
			word = findProgram(word)
		}
		if info, err := os.Stat(within(dir, word)); err == nil && info.Mode().IsRegular() {
			_, _ = fmt.Fprintf(hash, " %q %d %d", word, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
