package editor

import (
	"fmt"
	"os"
	"strings"

	"github.com/coder/acp-go-sdk"
)

// maxWholeFileBytes bounds the files that are sent whole, twice, with each edit.
const maxWholeFileBytes = 1 << 20

// onDisk says which side of a diff the file should be.
type onDisk int

const (
	diskHasOld onDisk = iota
	diskHasNew
	diskUnknown
)

// hunk has the old side of a change at index diskHasOld, and the new at diskHasNew.
type hunk [2]struct {
	skip  int // how many lines of the file come before it
	lines []string
}

// showDiff turns the host's unified diff into the protocol's old and new text: the whole
// file if the one on disk fits the diff, and otherwise each hunk by itself.
func showDiff(path, unified string, disk onDisk) (content []acp.ToolCallContent) {
	if unified == "" {
		return nil
	}
	hunks, created, remarks := parseDiff(strings.ReplaceAll(unified, "\r\n", "\n"))
	if path == "" || len(hunks) == 0 {
		return []acp.ToolCallContent{plain(unified)}
	}
	if remarks != "" { // such as that it was cut short
		content, disk = append(content, plain(remarks)), diskUnknown
	}
	if created {
		return append(content, acp.ToolDiffContent(path, strings.Join(hunks[0][diskHasNew].lines, "")))
	}
	if texts, fits := wholeFile(path, hunks, disk); fits {
		return append(content, acp.ToolDiffContent(path, texts[diskHasNew], texts[diskHasOld]))
	}
	for _, h := range hunks {
		content = append(content, acp.ToolDiffContent(path, strings.Join(h[diskHasNew].lines, ""), strings.Join(h[diskHasOld].lines, "")))
	}
	return content
}

func parseDiff(unified string) (hunks []hunk, created bool, remarks string) {
	sidesOf := map[byte][]onDisk{' ': {diskHasOld, diskHasNew}, '-': {diskHasOld}, '+': {diskHasNew}}
	var sides []onDisk // of the line before
	for line := range strings.Lines(unified) {
		var from, to string
		switch last := len(hunks) - 1; {
		case strings.HasPrefix(line, "@@ "):
			_, _ = fmt.Sscanf(line, "@@ -%s +%s", &from, &to) // A wrong place does not fit the file.
			hunks, sides = append(hunks, hunk{{skip: linesBefore(from)}, {skip: linesBefore(to)}}), nil
		case last < 0 && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			created = created || line == "--- /dev/null\n"
		case last >= 0 && sidesOf[line[0]] != nil:
			sides = sidesOf[line[0]]
			for _, side := range sides {
				hunks[last][side].lines = append(hunks[last][side].lines, line[1:])
			}
		case last >= 0 && line[0] == '\\': // No newline at end of file
			for _, side := range sides {
				lines := hunks[last][side].lines
				lines[len(lines)-1] = strings.TrimSuffix(lines[len(lines)-1], "\n")
			}
		default:
			remarks += line
		}
	}
	return hunks, created, remarks
}

// linesBefore reads START or START,COUNT. An empty range names the line before it.
func linesBefore(span string) int {
	start, count := 0, 1
	_, _ = fmt.Sscanf(span, "%d,%d", &start, &count)
	return start - min(count, 1)
}

// wholeFile derives the other side from the one on disk.
func wholeFile(path string, hunks []hunk, disk onDisk) (texts [2]string, fits bool) {
	if info, err := os.Stat(path); disk == diskUnknown || err != nil || !info.Mode().IsRegular() || info.Size() > maxWholeFileBytes {
		return texts, false
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return texts, false
	}
	texts[disk] = strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n")
	lines, done := strings.SplitAfter(texts[disk], "\n"), 0
	var other strings.Builder
	for _, h := range hunks {
		start, end := h[disk].skip, h[disk].skip+len(h[disk].lines)
		if start < done || end > len(lines) || strings.Join(lines[start:end], "") != strings.Join(h[disk].lines, "") {
			return texts, false
		}
		other.WriteString(strings.Join(lines[done:start], "") + strings.Join(h[1-disk].lines, ""))
		done = end
	}
	texts[1-disk] = other.String() + strings.Join(lines[done:], "")
	return texts, true
}
