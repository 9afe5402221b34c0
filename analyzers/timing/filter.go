package timing

import (
	"bytes"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/timing/internal/source"
)

// Most files cannot match any rule, and their bytes alone show it. Only the
// others, the candidates, are parsed.

// A mention is a word of some rule, and where it stands.
type mention struct {
	word   string
	offset int
}

// mentionsIn returns the places in src at which one of the rules may match.
func mentionsIn(src []byte, rules []*Rule) (found []mention) {
	var searched []string
	for _, r := range rules {
		if r.imports != nil && !slices.ContainsFunc(r.imports, func(pkg string) bool { return source.MayImport(src, pkg) }) {
			continue
		}
		for _, word := range r.words {
			if slices.Contains(searched, word) {
				continue
			}
			searched = append(searched, word)
			for offset := range source.Mentions(src, word) {
				if word != "C" && word != "Chan" || selected(src[:offset]) {
					found = append(found, mention{word, offset})
				}
			}
		}
	}
	return found
}

// selected reports whether what follows head comes after a dot.
func selected(head []byte) bool {
	return bytes.HasSuffix(bytes.TrimRight(head, " \t\r\n"), []byte("."))
}

// mayWaitOn returns the offsets at which src may receive from a holder.
func mayWaitOn(src []byte, holders []string) (offsets []int) {
	for _, name := range holders {
		offsets = slices.AppendSeq(offsets, source.Mentions(src, name))
	}
	return offsets
}

// wide reports whether src starts as UTF-16 does, in which no search finds a
// word. It is a candidate, so that the parser refuses it as the compiler would.
func wide(src []byte) bool { return bytes.IndexByte(src[:min(len(src), 4)], 0) >= 0 }
