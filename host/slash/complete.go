package slash

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/sidecar/sidecar/sdk/wire"
)

const maxCompletions = 50

// Complete offers the commands, or after a space the words, that begin as text does.
func Complete(text string) wire.Completions {
	result := wire.Completions{Items: []wire.Completion{}, ReplaceFrom: 1}
	line, isCommand := strings.CutPrefix(strings.ToLower(text), "/")
	name, begun, hasArg := strings.Cut(line, " ")
	if hasArg {
		result.ReplaceFrom = len(name) + 2
	}
	for _, c := range table() {
		if isCommand && !hasArg && strings.HasPrefix(c.name, name) {
			result.Items = append(result.Items, wire.Completion{Text: c.name, Display: "/" + c.name, Meta: c.help})
		}
	}
	if c, ok := find(name); ok && isCommand && hasArg {
		for _, word := range c.words {
			if strings.HasPrefix(word, begun) {
				result.Items = append(result.Items, wire.Completion{Text: word, Display: word})
			}
		}
	}
	return result
}

// CompletePath offers the entries that begin as word does, keeping how word spells their folder.
func CompletePath(word, dir string) wire.Completions {
	result := wire.Completions{Items: []wire.Completion{}}
	spelled, begun := filepath.Split(word)
	if spelled == "" && strings.HasPrefix(begun, "@") {
		spelled, begun = "@", begun[1:]
	}
	folder := strings.TrimPrefix(spelled, "@")
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(folder, "~/") {
		folder = home + folder[1:]
	} else if !filepath.IsAbs(folder) {
		folder = filepath.Join(dir, folder)
	}
	entries, _ := os.ReadDir(folder) // a folder that cannot be read has no completions
	for _, entry := range entries {
		name, meta := entry.Name(), ""
		hidden := strings.HasPrefix(name, ".") && begun == ""
		if hidden || !strings.HasPrefix(strings.ToLower(name), strings.ToLower(begun)) {
			continue
		}
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.IsDir() {
			name, meta = name+"/", "dir"
		}
		if result.Items = append(result.Items, wire.Completion{Text: spelled + name, Display: name, Meta: meta}); len(result.Items) == maxCompletions {
			break
		}
	}
	return result
}
