package diag

// This file finds the name for a "did you mean".

import (
	"iter"
	"strings"
)

// maxSuggestedLength bounds the quadratic comparison.
const maxSuggestedLength = 64

// Closest returns the candidate that name is most likely a misspelling of, or "" if none is near.
// The order of the candidates does not matter, so they may come from a map.
func Closest(name string, candidates iter.Seq[string]) string {
	if len(name) > maxSuggestedLength {
		return ""
	}
	lower := strings.ToLower(name)
	best, limit := "", len(name)/3
	for c := range candidates {
		if c == name || c == "" || max(len(c)-len(name), len(name)-len(c)) > limit {
			continue
		}
		d := editDistance(lower, strings.ToLower(c))
		if d < limit || d == limit && (best == "" || c < best) {
			best, limit = c, d
		}
	}
	return best
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours. Swaps are the
// commonest slip of the keyboard, and plain Levenshtein distance counts them twice.
func editDistance(a, b string) int {
	n := len(b) + 1
	rows := make([]int, 3*n)
	older, old, row := rows[:n], rows[n:2*n], rows[2*n:]
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, old, row = old, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			substitute := old[j-1]
			if a[i-1] != b[j-1] {
				substitute++
			}
			row[j] = min(substitute, old[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
