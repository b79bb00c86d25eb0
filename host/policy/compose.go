package policy

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	composeNames  = "compose.yaml compose.yml docker-compose.yaml docker-compose.yml"
	overrideNames = "compose.override.yaml compose.override.yml docker-compose.override.yaml docker-compose.override.yml"
	// hostKeys give a service rights on the machine.
	hostKeys      = "privileged cap_add devices device_cgroup_rules security_opt volumes_from use_api_socket provider"
	namespaceKeys = "network_mode pid ipc uts userns_mode cgroup"
)

type composeFile struct {
	Include          any
	Services         map[string]map[string]any
	Volumes          map[string]map[string]any
	Secrets, Configs map[string]struct{ File string }
}

// composeFiles judges the services that a compose command may start.
func composeFiles(c *call) {
	dir := c.abs(c.get("--project-directory"))
	var names []string
	for _, o := range c.earlier { // after the subcommand, -f means something else
		if among(o.name, "-f --file") {
			names = append(names, o.value)
		}
	}
	if len(names) == 0 {
		names = filepath.SplitList(c.value(c.st, "COMPOSE_FILE"))
	}
	if len(names) == 0 {
		names = c.defaultComposeFiles(c.follow(dir))
	}
	if len(names) > 0 && !c.has("--project-directory") {
		dir = path.Dir(c.abs(names[0]))
	}
	for _, name := range names {
		text := c.in.text
		if name != "-" {
			c.touch(reading, name)
			text = c.fileText(c.follow(c.abs(name)))
		}
		var file composeFile
		if !c.inProject(c.follow(c.abs(name))) {
			c.flag(ReasonOutsideCode)
		}
		// A second document would go unread.
		if hasHole(text) || strings.Contains(text, "\n---") || yaml.Unmarshal([]byte(text), &file) != nil || file.Include != nil {
			c.flag(ReasonUnseenCode)
			continue
		}
		c.composeFile(file, dir)
	}
}

// defaultComposeFiles searches a folder and those above it, as compose does.
func (c *call) defaultComposeFiles(dir string) (found []string) {
	for _, name := range append(c.all("--env-file"), dir+"/.env") {
		if text := c.fileText(c.follow(c.abs(name))); strings.Contains(text, "COMPOSE_FILE") || hasHole(dir) {
			c.flag(ReasonUnseenCode)
		}
	}
	present := func(names string) {
		for name := range strings.FieldsSeq(names) {
			if file := path.Join(dir, name); c.stat(file) != nil || c.changes(file) {
				found = append(found, file)
			}
		}
	}
	for ; isAbs(dir); dir = path.Dir(dir) {
		if present(composeNames); len(found) > 0 || dir == path.Dir(dir) {
			present(overrideNames)
			break
		}
	}
	return found
}

// changes reports whether the script has named a file as one that it writes.
func (w *walker) changes(file string) bool {
	w.spend(len(w.effects) * 8)
	return slices.ContainsFunc(w.effects, func(e Effect) bool {
		return e.writes(file)
	})
}

func (e Effect) writes(file string) bool {
	target := filepath.ToSlash(e.Target)
	return e.Kind == Write && e.IsPath && (target == file || matchGlob(target, file))
}

// fileText returns what a file will hold: nothing if it is absent, and a hole
// if that cannot be known.
func (w *walker) fileText(file string) string {
	info := w.stat(file)
	content, written := w.written[file]
	edited := slices.ContainsFunc(w.effects, func(e Effect) bool {
		return e.writes(file) && !among(e.Action, "> tee")
	})
	switch {
	case edited, hasHole(file), w.wasDownloaded(file):
		return hole
	case written:
		return content.text
	case info == nil:
		return ""
	case !info.Mode().IsRegular() || info.Size() > maxScriptBytes || !w.spend(int(info.Size())):
		return hole
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return hole
	}
	return string(data)
}

func (c *call) composeFile(file composeFile, dir string) {
	for _, service := range inOrder(file.Services) {
		c.composeService(service, dir)
	}
	for _, volume := range inOrder(file.Volumes) {
		if options, ok := volume["driver_opts"].(map[string]any); ok {
			c.mount(c.interpolate(options["device"]), dir)
		}
	}
	for _, entry := range append(inOrder(file.Secrets), inOrder(file.Configs)...) {
		c.mount(c.interpolate(entry.File), dir)
	}
}

func (c *call) composeService(service map[string]any, dir string) {
	for key := range strings.FieldsSeq(hostKeys + " " + namespaceKeys) {
		value := c.interpolate(service[key])
		if among(key, hostKeys) && value != "" && !among(value, "false [] [no-new-privileges:true]") || isSharedNamespace(value) {
			c.flagOn(ReasonHostAccess, key+": "+value)
		}
	}
	if base, ok := service["extends"].(map[string]any); ok && base["file"] != nil {
		c.flag(ReasonUnseenCode)
	}
	for _, volume := range listOf(service["volumes"]) {
		if long, ok := volume.(map[string]any); !ok {
			c.mount(volumeSource(c.interpolate(volume)), dir)
		} else if long["type"] != "volume" {
			c.mount(c.interpolate(long["source"]), dir)
		}
	}
	for _, input := range append(listOf(service["env_file"]), service["build"]) {
		if long, ok := input.(map[string]any); ok {
			input = cmp.Or(c.interpolate(long["path"]), c.interpolate(long["context"]))
		}
		if name := c.interpolate(input); within(name, "~") {
			c.touch(readingTree, c.home+name[1:])
		} else if name != "" {
			c.touch(readingTree, absolute(name, dir))
		}
	}
}

// interpolate expands the variables in a value. One that the shell does not
// set is unknown, default or not, since a .env file may set it.
func (c *call) interpolate(value any) string {
	if value == nil {
		return ""
	}
	return os.Expand(fmt.Sprint(value), func(name string) string {
		return cmp.Or(c.value(c.st, first(wordsOf(name))), hole)
	})
}

func listOf(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// inOrder keeps an analysis the same from one time to the next.
func inOrder[V any](m map[string]V) (values []V) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}
