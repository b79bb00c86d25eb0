package files

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/sdk"
)

// similarFiles suggests what a missing path may have meant, from the nearest folder that exists.
func similarFiles(call *sdk.Call, path string) []string {
	parent := filepath.Dir(path)
	dir, err := openFolder(parent)
	if err != nil {
		if parent == path {
			return nil
		}
		return similarFiles(call, parent)
	}
	defer dir.close()
	hidden := credentialsOf(call)
	if hidden.cover(parent) {
		return nil
	}
	entries, _ := dir.list() // suggestions are optional
	var names []string
	for _, entry := range entries {
		if !hidden.include(entry) {
			names = append(names, entry.Name())
		}
	}
	names = mostAlike(filepath.Base(path), names)
	for i, name := range names {
		names[i] = shownPath(call, filepath.Join(parent, name))
	}
	return names
}

func mostAlike(wanted string, names []string) []string {
	scores := map[string]float64{}
	names = slices.DeleteFunc(names, func(name string) bool {
		scores[name] = nameLikeness(wanted, name)
		return scores[name] < 0.5
	})
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	return names[:min(len(names), 5)]
}

// nameLikeness is the share of letter pairs that two names have in common.
func nameLikeness(a, b string) float64 {
	a, b = "/"+strings.ToLower(a)+"/", "/"+strings.ToLower(b)+"/"
	common := 0
	for i := range len(a) - 1 {
		if strings.Contains(b, a[i:i+2]) {
			common++
		}
	}
	score := 2 * float64(common) / float64(len(a)+len(b)-2)
	if strings.TrimSuffix(a, filepath.Ext(a[:len(a)-1])+"/") == strings.TrimSuffix(b, filepath.Ext(b[:len(b)-1])+"/") {
		return max(score, 0.9)
	}
	return score
}

// nearestMatch shows the numbered lines of text that are most like wanted, or
// nothing. It slides a window over the text once, counting shared byte triples.
func nearestMatch(text, wanted string) string {
	wanted = strings.Trim(wanted, "\n")
	height := strings.Count(wanted, "\n") + 1
	lacking := make([]int32, 1<<16) // per triple: how many more wanted has than the window
	wantedSize := 0
	for line := range strings.Lines(wanted) {
		eachTriple(line, func(triple uint16) { lacking[triple]++; wantedSize++ })
	}

	var start, end, size, common, bestLine int
	var best string
	number, bestScore := 0, 0.0
	for line := range strings.Lines(text) {
		number, end = number+1, end+len(line)
		eachTriple(line, func(triple uint16) {
			size++
			if lacking[triple]--; lacking[triple] >= 0 {
				common++
			}
		})
		if number > height {
			leaving, _, _ := strings.Cut(text[start:], "\n")
			start += len(leaving) + 1
			eachTriple(leaving, func(triple uint16) {
				size--
				if lacking[triple]++; lacking[triple] > 0 {
					common--
				}
			})
		}
		if score := float64(common) / float64(size+wantedSize+1); score > bestScore && common*3 >= wantedSize {
			best, bestLine, bestScore = text[start:end], max(number-height+1, 1), score
		}
	}

	var shown strings.Builder
	for line := range strings.Lines(best) {
		if shown.Len() > nearestBudget {
			break
		}
		fmt.Fprintf(&shown, "\n%d|%s", bestLine, clip(strings.TrimSuffix(line, "\n"), 1000))
		bestLine++
	}
	return clip(shown.String(), nearestBudget)
}

const nearestBudget = 8000

// eachTriple visits a hash of every three bytes in a row, ignoring white space.
func eachTriple(line string, visit func(uint16)) {
	var last uint32
	for i := range len(line) {
		if line[i] > ' ' {
			last = (last<<8 | uint32(line[i])) & 0xffffff
			visit(uint16(last * 2654435761 >> 16))
		}
	}
}
