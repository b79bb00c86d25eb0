// Package files is the built-in plugin that reads, writes, patches and searches files.
package files

import (
	"fmt"
	"path/filepath"
	"unicode/utf8"

	"github.com/sidecar/sidecar/sdk"
)

const (
	// resultBudget leaves room for a result's other fields below 60 KB.
	resultBudget = 54_000
	// maxEditBytes bounds the files that write_file and patch hold in memory.
	maxEditBytes = 32 << 20
)

// New returns the plugin.
func New() *sdk.Plugin {
	t := &tools{}
	plugin := &sdk.Plugin{Name: "files", EndSession: t.seen.endSession}
	plugin.Stop = t.disks.pool.Close
	sdk.Add(plugin, sdk.Tool[readArgs]{
		Name: "read_file",
		Description: "Read a text file, or look at a PNG, JPEG, GIF or WebP image. Each line comes as NUMBER|TEXT; " +
			"the prefix is not part of the file. A long file comes in pages: go on from next_offset.",
		Run: retrying(t.read),
	})
	sdk.Add(plugin, sdk.Tool[writeArgs]{
		Name: "write_file",
		Description: "Create a file, with its folders, or replace all of its content. To change a part, use patch. " +
			"Refused if the file changed since you last read it.",
		Run:     retrying(t.write),
		Preview: t.previewWrite,
	})
	sdk.Add(plugin, sdk.Tool[patchArgs]{
		Name: "patch",
		Description: "Replace a piece of text in a file and get the diff. Line ends and encoding are kept for you. " +
			"Refused if the file changed since you last read it.",
		Run:     retrying(t.patch),
		Preview: t.previewPatch,
	})
	sdk.Add(plugin, sdk.Tool[searchArgs]{
		Name: "search_files",
		Description: "Find lines by regular expression, or files by name. Skips what .gitignore lists, " +
			"symlinks and binary content; to search an ignored folder, give it as path.",
		Run: retrying(t.search),
	})
	return plugin
}

// tools is the state that calls share.
type tools struct {
	seen  seenFiles
	locks pathLocks
	disks machines
}

// failed is for a failure that has more to say than an error.
func failed(value any) (*sdk.Result, error) {
	result, err := sdk.JSON(value)
	if err == nil {
		result.Failed = true
	}
	return result, err
}

// shownPath names a file so that the model can pass it back.
func shownPath(call *sdk.Call, path string) string {
	if relative, inside := within(call.Dir, path); inside {
		return relative
	}
	return path
}

func within(folder, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(folder, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// fit returns the longest start of text that takes at most budget bytes as a
// JSON string, and how many it takes.
func fit(text string, budget int) (start string, used int) {
	for i, r := range text {
		size := utf8.RuneLen(r)
		switch {
		case r == '"' || r == '\\' || r == '\n' || r == '\r' || r == '\t':
			size = 2
		case r < ' ' || r == utf8.RuneError || r == '\u2028' || r == '\u2029':
			size = 6
		}
		if used+size > budget {
			return text[:i], used
		}
		used += size
	}
	return text, used
}

const cutMark = "... [truncated]"

// clip shortens text to about budget bytes of JSON and marks the cut.
func clip(text string, budget int) string {
	if start, _ := fit(text, budget); len(start) < len(text) {
		return start + cutMark
	}
	return text
}

// pageSize applies a limit argument's default and ceiling.
func pageSize(limit, usual, most int) (int, error) {
	switch {
	case limit < 0:
		return 0, fmt.Errorf("limit is %d; give 1 to %d", limit, most)
	case limit == 0:
		return usual, nil
	}
	return min(limit, most), nil
}
