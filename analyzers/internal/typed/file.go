package typed

import (
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/analyzers/internal/outline"
)

// A File is one Go file of a [Folder]. It is read when it is first needed.
type File struct {
	Folder *Folder
	Name   string

	content

	scan   sync.Once
	decls  []*Decl
	broken bool

	builds Memo[*build, bool]

	searches atomic.Int64
	indexing sync.Once
	words    map[string][]int
}

// Path is the file's absolute path.
func (f *File) Path() string { return filepath.Join(f.Folder.Dir, f.Name) }

// IsTest reports whether only go test compiles the file.
func (f *File) IsTest() bool { return strings.HasSuffix(f.Name, "_test.go") }

// Imports reports whether the file imports one of the packages.
func (f *File) Imports(paths ...string) bool {
	return slices.ContainsFunc(f.Header().Imports, func(i outline.Import) bool { return slices.Contains(paths, i.Path) })
}

// Decls returns the file's declarations, in order.
func (f *File) Decls() []*Decl {
	f.scan.Do(func() {
		text, err := f.keep()
		found, ok := outline.Scan(text)
		f.broken = !ok || err != nil
		decls := make([]Decl, len(found))
		for i := range found {
			decls[i].Decl, decls[i].File, decls[i].src = found[i], f, text
			f.decls = append(f.decls, &decls[i])
		}
	})
	return f.decls
}

// DeclsAt returns the declarations that hold one of the offsets, in order.
func (f *File) DeclsAt(offsets []int) (holding []*Decl) {
	if len(offsets) == 0 {
		return nil
	}
	decls := f.Decls()
	for _, offset := range slices.Sorted(slices.Values(offsets)) {
		i, _ := slices.BinarySearchFunc(decls, offset+1, func(d *Decl, end int) int { return cmp.Compare(d.End, end) })
		if i < len(decls) && decls[i].Start <= offset {
			holding = append(holding, decls[i])
		}
	}
	return slices.Compact(holding)
}

// searchesPerIndex is about how many searches of a file cost as much as an index of it.
const searchesPerIndex = 200

// Mentions returns the offsets at which the file may use one of the words.
func (f *File) Mentions(words ...string) (offsets []int) {
	if len(words) == 0 {
		return nil
	}
	text, _ := f.Text()
	for _, word := range words {
		if f.searches.Add(1) <= searchesPerIndex || !token.IsIdentifier(word) {
			offsets = slices.AppendSeq(offsets, outline.Mentions(text, word))
			continue
		}
		f.indexing.Do(func() { f.words = outline.Index(text) })
		offsets = append(offsets, f.words[word]...)
	}
	return offsets
}

// Broken reports whether some of the file's declarations may have been missed.
func (f *File) Broken() bool {
	f.Decls()
	return f.broken || f.Header().Package == ""
}

// Fault says why the file, or a declaration in it, could not be understood.
func (f *File) Fault() error {
	text, err := f.Text()
	if err == nil {
		_, err = parser.ParseFile(token.NewFileSet(), f.Path(), text, parser.SkipObjectResolution)
	}
	return cmp.Or(err, fmt.Errorf("%s: the declarations in this file cannot be told apart", f.Path()))
}
