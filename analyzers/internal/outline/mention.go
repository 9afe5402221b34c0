package outline

import (
	"bytes"
	"iter"
)

// Mentions yields the offsets at which word may stand as an identifier in src.
// It misses none. A word that starts with a dot, such as ".C", is a selector,
// and one that ends with a parenthesis is called.
func Mentions(src []byte, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		needle, selector := bytes.CutPrefix([]byte(word), []byte("."))
		called := bytes.HasSuffix(needle, []byte("("))
		for end := 0; ; {
			i := bytes.Index(src[end:], needle)
			if i < 0 {
				return
			}
			start := end + i
			end = start + len(needle)
			whole := (start == 0 || !inWord(src[start-1])) && (called || end == len(src) || !inWord(src[end]))
			if whole && (!selector || mayFollowDot(src[:start])) && !commentedOut(src[:start]) && !yield(start) {
				return
			}
		}
	}
}

// Index returns the [Mentions] of every identifier in src.
func Index(src []byte) map[string][]int {
	index := map[string][]int{}
	for start := 0; start < len(src); start++ {
		end := start
		for end < len(src) && inWord(src[end]) {
			end++
		}
		if end > start && !commentedOut(src[:start]) {
			word := string(src[start:end])
			index[word] = append(index[word], start)
		}
		start = end
	}
	return index
}

// Has reports whether src mentions one of the words.
func Has(src []byte, words ...string) bool {
	for _, word := range words {
		for range Mentions(src, word) {
			return true
		}
	}
	return false
}

// mayFollowDot reports whether head ends in a dot, or in a comment after one.
func mayFollowDot(head []byte) bool {
	head = bytes.TrimRight(head, " \t\r\n")
	return bytes.HasSuffix(head, []byte(".")) || bytes.HasSuffix(head, []byte("*/")) || commentedOut(head)
}

// longLine bounds the search for the start of a line.
const longLine = 256

// commentedOut reports whether what follows head is certainly not code. The
// slashes may stand in a string or a block comment, but then nothing ends it.
func commentedOut(head []byte) bool {
	line := head[max(0, len(head)-longLine):]
	line = line[bytes.LastIndexByte(line, '\n')+1:]
	i := bytes.Index(line, []byte("//"))
	return i >= 0 && !bytes.ContainsAny(line[i:], "\"`") && !bytes.Contains(line[max(0, i-1):], []byte("*/"))
}

// TimeChannels yields the offsets at which src may spell the type
// <-chan time.Time, under any name for the package. isTime knows the type's names.
func TimeChannels(src []byte, isTime func(name string) bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for s := (scanner{src: src}); ; {
			i := bytes.Index(src[s.at:], []byte("<-"))
			if i < 0 {
				return
			}
			arrow := s.at + i
			s.at = arrow + len("<-")
			if s.word() != "chan" {
				continue
			}
			s.skipSpace()
			if s.peek() == '(' {
				s.at++
			}
			name := s.word()
			if s.peek() == '.' {
				s.at++
				name = s.word()
			}
			if isTime(name) && !yield(arrow) {
				return
			}
		}
	}
}

// Receives reports whether src may receive from a channel or range over one.
func Receives(src []byte) bool { return bytes.Contains(src, []byte("<-")) || Has(src, "range") }
