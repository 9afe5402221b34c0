package timing

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/timing/internal/source"
)

// Most files cannot match any rule, and their bytes alone show it. Only the
// others, the candidates, are parsed. Every test here errs towards a candidate.

// A mention is a word of some rule, and where it stands.
type mention struct {
	word   string
	offset int
}

// mentionsIn returns the places in f at which one of the rules may match.
func mentionsIn(f *source.File, rules []*Rule) (found []mention) {
	for _, r := range rules {
		if r.imports != nil && !slices.ContainsFunc(r.imports, func(pkg string) bool { return source.MayImport(f.Src, pkg) }) {
			continue
		}
		for _, word := range r.words {
			for offset := range source.Mentions(f.Src, word) {
				if m := (mention{word, offset}); m.mayMatch(f, r) {
					found = append(found, m)
				}
			}
		}
	}
	return found
}

func (m mention) mayMatch(f *source.File, r *Rule) bool {
	head, tail := f.Src[:m.offset], f.Src[m.offset+len(m.word):]
	switch {
	case r.imports != nil:
		return f.MayQualify(head, r.imports)
	case r != UncancellableWait:
		return true
	case m.word == "C":
		return selected(head) && !notAChannel.Match(tail[:min(len(tail), 3)]) && m.nearTimer(f)
	case m.word == "Chan":
		return selected(head) && called(tail) && m.nearTimer(f)
	case m.word == "After":
		return called(tail) && !onlyTested.Match(source.LinePrefix(f.Src, m.offset)) || f.MayQualify(head, []string{"time"})
	}
	return true
}

// nearTimer reports whether a mention is waited on, or its folder names a timer.
func (m mention) nearTimer(f *source.File) bool {
	line := source.LinePrefix(f.Src, m.offset)
	return bytes.Contains(line, []byte("<-")) || bytes.Contains(line, []byte("range")) || f.FolderContains("imer", "icker")
}

// onlyTested matches the start of a line on which what follows is neither
// received from nor stored: Time.After, as a rule.
var onlyTested = regexp.MustCompile(`^\s*(if|return|case|} else if) ([^<:=]|[!=]=)*$`)

// notAChannel matches what cannot follow a channel that is read.
var notAChannel = regexp.MustCompile(`^([.\[]| = )`)

func selected(head []byte) bool {
	return bytes.HasSuffix(bytes.TrimRight(head, " \t\r\n"), []byte("."))
}

func called(tail []byte) bool {
	tail = bytes.TrimLeft(tail, " \t")
	return len(tail) > 0 && bytes.IndexByte([]byte("()/"), tail[0]) >= 0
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
