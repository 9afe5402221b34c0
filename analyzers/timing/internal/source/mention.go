package source

import (
	"bytes"
	"go/ast"
	"iter"
	"regexp"
	"slices"
	"unicode/utf8"
)

// Mentions yields the offsets at which word may stand as an identifier in src.
// It misses none, and is far cheaper than parsing.
func Mentions(src []byte, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		needle := []byte(word)
		for end := 0; ; {
			i := bytes.Index(src[end:], needle)
			if i < 0 {
				return
			}
			start := end + i
			end = start + len(needle)
			whole := (start == 0 || !inWord(src[start-1])) && (end == len(src) || !inWord(src[end]))
			if whole && !commentedOut(LinePrefix(src, start)) && !yield(start) {
				return
			}
		}
	}
}

func inWord(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// longLine bounds the search for the start of a line.
const longLine = 256

// LinePrefix returns what precedes offset on its line, or nil on a long line.
func LinePrefix(src []byte, offset int) []byte {
	from := max(0, offset-longLine)
	i := bytes.LastIndexByte(src[from:offset], '\n')
	if i < 0 {
		return nil
	}
	return src[from+i+1 : offset]
}

// commentedOut reports whether what follows prefix is certainly not code. The
// slashes may stand in a string or a block comment, but then nothing ends it.
func commentedOut(prefix []byte) bool {
	i := bytes.Index(prefix, []byte("//"))
	return i >= 0 && !bytes.ContainsAny(prefix[i:], "\"`") && !bytes.Contains(prefix[max(0, i-1):], []byte("*/"))
}

// MayImport reports whether src may import a package.
func MayImport(src []byte, pkg string) bool {
	// Imports precede every other declaration. A "func" in a block comment is none.
	if i := bytes.Index(src, []byte("\nfunc ")); i >= 0 && !inBlockComment(src[:i]) {
		src = src[:i]
	}
	return bytes.Contains(src, []byte(`"`+pkg+`"`)) || bytes.Contains(src, []byte("`"+pkg+"`"))
}

// MayQualify reports whether a name that follows head, the start of f's text,
// may belong to one of the packages.
func (f *File) MayQualify(head []byte, pkgs []string) bool {
	qualifier := "."
	if rest, ok := bytes.CutSuffix(head, []byte(".")); ok {
		start := len(rest)
		for start > 0 && (inWord(rest[start-1]) || rest[start-1] >= utf8.RuneSelf) {
			start--
		}
		if qualifier = string(rest[start:]); qualifier == "" {
			return !bytes.HasSuffix(rest, []byte(")"))
		}
	} else if rest := bytes.TrimRight(head, " \t\r"); len(rest) > 0 && bytes.IndexByte([]byte("./\n"), rest[len(rest)-1]) >= 0 {
		return true // a space, a comment or a line end may follow the dot
	}
	header, ok := f.header()
	return !ok || slices.ContainsFunc(header.Imports, func(spec *ast.ImportSpec) bool {
		pkg, name := importOf(spec)
		return name == qualifier && slices.Contains(pkgs, pkg)
	})
}

// FolderContains reports whether any file of f's folder, other than a test,
// contains one of the texts. Of a generated file only the head is searched.
func (f *File) FolderContains(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool {
		d := f.folder
		found, ok := d.contains[text]
		if !ok {
			has := func(g *File) bool { return !g.IsTest() && g.Read() && bytes.Contains(g.Src, []byte(text)) }
			found = has(f) || slices.ContainsFunc(d.Files, has)
			d.contains[text] = found
		}
		return found
	})
}

func mentions(word string) func(src []byte) bool {
	return func(src []byte) bool {
		for range Mentions(src, word) {
			return true
		}
		return false
	}
}

// beforeDeclaredName matches what can precede, on its line, the name in a
// package-level declaration.
var beforeDeclaredName = regexp.MustCompile(`(^|[;)/]|\b(type|var|const|func)\s*\(?)\s*([^\s,()]+\s*,\s*)*$`)

func mayDeclare(name string) func(src []byte) bool {
	return func(src []byte) bool {
		for offset := range Mentions(src, name) {
			if beforeDeclaredName.Match(LinePrefix(src, offset)) {
				return true
			}
		}
		return false
	}
}

// inBlockComment reports whether what follows head may be in a block comment.
func inBlockComment(head []byte) bool {
	for {
		_, comment, opened := bytes.Cut(head, []byte("/*"))
		if !opened {
			return false
		}
		var closed bool
		if _, head, closed = bytes.Cut(comment, []byte("*/")); !closed {
			return true
		}
	}
}
