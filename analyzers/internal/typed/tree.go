// Package typed gives the types of single declarations in a repository, with
// go/types and from source alone.
//
// It checks only what is asked for. When a rule first wants a type in some
// function, the package gathers the declarations that this function names, and
// those that they name, and checks that slice of the program. Imports resolve
// to the repository's own packages or to the catalogue. Anything else stays
// unknown, so that no answer depends on the module cache, a compiler, or
// whether the code builds.
package typed

import (
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/analyzers/internal/catalog"
	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// A Tree remembers what has been read of the file system. It is safe for
// concurrent use.
type Tree struct {
	overlay map[string][]byte
	fset    *token.FileSet
	read    atomic.Int64

	folders      Memo[string, *Folder]
	libraries    Memo[*catalog.Library, *Folder]
	builds       Memo[string, *build] // by system and tags
	modules      Memo[string, *module]
	repositories Memo[string, *repository]
}

// NewTree returns a tree in which overlay, by absolute path, takes the place of
// what is saved.
func NewTree(overlay map[string][]byte) *Tree {
	return &Tree{overlay: overlay, fset: token.NewFileSet()}
}

// BytesRead returns how much source the tree has read. Its memory grows with that.
func (t *Tree) BytesRead() int64 { return t.read.Load() }

// A Folder is the Go files of one directory, whatever their build tags, or the
// one file that stands for a library in the catalogue.
type Folder struct {
	Dir   string  // empty for a library
	Files []*File // sorted by name

	tree    *Tree
	module  func() *module
	name    func() string
	indexes Memo[indexKey, *index]
}

// Folder returns the folder at an absolute path that is free of links.
// A caller that has listed it passes the entries, and any other passes nil.
func (t *Tree) Folder(dir string, entries []fs.DirEntry) *Folder {
	return t.folders.Get(dir, func() *Folder {
		if entries == nil {
			entries, _ = os.ReadDir(dir) // an import of what is not there stays unknown
		}
		names := goFiles(dir, entries)
		for path := range t.overlay {
			if filepath.Dir(path) == dir {
				names = append(names, filepath.Base(path)) // an editor may not have saved it yet
			}
		}
		slices.Sort(names)
		return t.newFolder(dir, slices.Compact(names))
	})
}

func (t *Tree) newFolder(dir string, names []string) *Folder {
	d := &Folder{Dir: dir, tree: t}
	d.module = sync.OnceValue(func() *module { return t.moduleOf(dir) })
	d.name = sync.OnceValue(d.importableName)
	for _, name := range names {
		f := &File{Folder: d, Name: name}
		f.text = t.overlay[f.Path()]
		f.kept = f.text != nil
		d.Files = append(d.Files, f)
	}
	return d
}

// library returns the folder that stands for a library.
func (t *Tree) library(l *catalog.Library) *Folder {
	return t.libraries.Get(l, func() *Folder {
		d := t.newFolder("", []string{"library.go"})
		d.Files[0].text, d.Files[0].kept = l.Source(), true
		return d
	})
}

// goFiles returns the names of the Go files among the entries of the folder
// dir. As for the go command, a link to a file is one.
func goFiles(dir string, entries []fs.DirEntry) (names []string) {
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), ".go") || policy.Hidden(e.Name()) {
			continue
		}
		if !e.Type().IsRegular() {
			// A broken link stays in, to be reported when it cannot be read.
			if info, err := os.Stat(filepath.Join(dir, e.Name())); err == nil && !info.Mode().IsRegular() {
				continue
			}
		}
		names = append(names, e.Name())
	}
	return names
}

// importableName returns the package that an import of the folder means.
// Beside it there may be programs and samples that a build tag keeps out.
func (d *Folder) importableName() (name string) {
	for _, f := range d.Files {
		if f.IsTest() {
			continue
		}
		switch own := f.Header().Package; {
		case own == "", own == "main":
		case defaultBuild.includes(f):
			return own
		case name == "":
			name = own
		}
	}
	return name
}

// Release frees the text of the files in which no declaration was needed. It
// is read again if one is.
func (d *Folder) Release() {
	for _, f := range d.Files {
		f.release()
	}
}
