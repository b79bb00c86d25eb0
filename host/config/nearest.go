package config

import "strings"

// Nearest returns the candidate that word most likely meant, or "" if none is near.
func Nearest(word string, candidates []string) string {
	typed := fold(word)
	best, bestCost := "", 0
	for _, candidate := range candidates {
		if cost, near := mistake(typed, fold(candidate)); near && (best == "" || cost < bestCost) {
			best, bestCost = candidate, cost
		}
	}
	return best
}

// fold makes baseURL, base-url and base_url the same.
func fold(word string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(word, "_", ""), "-", ""))
}

func mistake(typed, meant string) (cost int, near bool) {
	a, b := []rune(typed), []rune(meant)
	allowed := min(3, (len(b)+1)/3)
	gap := max(len(a)-len(b), len(b)-len(a))
	if gap <= allowed {
		if edits := editDistance(a, b); edits <= allowed {
			return edits, true
		}
	}
	// A part left out or added, as in url for base_url, ranks below any typo.
	partial := min(len(a), len(b)) >= 3 && (strings.Contains(typed, meant) || strings.Contains(meant, typed))
	return 4 + gap, partial
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours.
func editDistance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			substitute := previous[j]
			if a[i] != b[j] {
				substitute++
			}
			row[j+1] = min(substitute, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
