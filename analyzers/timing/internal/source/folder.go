// Package source answers questions about Go code from its own package's text
// alone: what a name refers to, what type it was declared with, what is
// assigned to it. It reads and parses a file only when an answer needs it.
//
// Every answer may be "unknown". No import is ever loaded.
package source

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A Folder is the Go files of one directory, whatever their build tags.
// It is not safe for concurrent use.
type Folder struct {
	Files []*File

	path     string
	arena    []byte          // holds the text of the files that were read
	contains map[string]bool // see FolderContains
	effort   effort
}

// A File is one Go file of a [Folder].
type File struct {
	Name      string
	Src       []byte // set by Read unless the caller has the text already
	Generated bool   // set by Read
	Syntax    *ast.File
	Err       error // why the file could not be read or parsed

	folder    *Folder
	truncated bool // Src is only the head of a generated file
	read      bool
	head      *ast.File // up to the imports
	headErr   error
	lines     *token.File
	index
}

// Reset turns d into another folder. It reuses d's memory, so the text of the
// previous folder's files is no longer valid.
func (d *Folder) Reset(path string, names []string) {
	d.path, d.arena, d.Files = path, d.arena[:0], make([]*File, len(names))
	d.contains = map[string]bool{}
	for i, name := range names {
		d.Files[i] = &File{Name: name, folder: d}
	}
}

// headSize bounds what is read of a generated file that nothing refers to.
const headSize = 16 << 10

// Read loads the file and reports whether it could.
func (f *File) Read() bool {
	if !f.read {
		f.read = true
		if f.Src == nil {
			f.Err = f.load(true)
		} else {
			f.Generated = isGenerated(f.Src)
		}
	}
	return f.Src != nil
}

// readWhole is Read for a file whose declarations matter even if it is generated.
func (f *File) readWhole() bool {
	if f.Read() && f.truncated {
		f.Err = f.load(false)
	}
	return f.Src != nil
}

func (f *File) load(stopIfGenerated bool) error {
	f.Src, f.truncated = nil, false
	// O_NONBLOCK spares the four system calls with which os would set and clear it.
	r, err := os.OpenFile(filepath.Join(f.folder.path, f.Name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer r.Close()

	d := f.folder
	if cap(d.arena)-len(d.arena) < headSize {
		d.arena = make([]byte, 0, max(2*cap(d.arena), 16*headSize))
	}
	text := d.arena[len(d.arena):][:headSize]
	n, err := io.ReadFull(r, text)
	text = text[:n]
	f.Generated = isGenerated(text)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
	case err != nil:
		return err
	case f.Generated && stopIfGenerated:
		f.truncated = true
	default:
		rest := bytes.NewBuffer(text)
		if _, err := rest.ReadFrom(r); err != nil {
			return err
		}
		text = rest.Bytes()
		f.Generated = f.Generated || isGenerated(text)
	}
	d.arena = d.arena[:min(len(d.arena)+len(text), cap(d.arena))]
	f.Src = slices.Clip(text)
	return nil
}

func isGenerated(src []byte) bool {
	// The marker precedes the package clause, which is near the top.
	head := src
	if i := bytes.Index(src, []byte("\npackage ")); i >= 0 && !inBlockComment(src[:i]) {
		head = src[:i]
	}
	if !bytes.Contains(head, []byte("// Code generated ")) {
		return false
	}
	syntax, err := parser.ParseFile(token.NewFileSet(), "", src, parser.PackageClauseOnly|parser.ParseComments)
	return err == nil && ast.IsGenerated(syntax)
}

// Parse sets Syntax and reports whether the whole file is valid Go.
func (f *File) Parse() bool {
	if f.Syntax == nil && f.readWhole() {
		fset := token.NewFileSet()
		f.Syntax, f.Err = parser.ParseFile(fset, filepath.Join(f.folder.path, f.Name), f.Src, parser.SkipObjectResolution)
		f.lines = fset.File(f.Syntax.FileStart)
	}
	return f.Err == nil
}

// Position locates pos in the file as it is saved: //line comments do not count.
func (f *File) Position(pos token.Pos) token.Position { return f.lines.PositionFor(pos, false) }

// Offset is the index of pos in Src.
func (f *File) Offset(pos token.Pos) int { return f.lines.Offset(pos) }

// IsTest reports whether only go test compiles the file.
func (f *File) IsTest() bool { return strings.HasSuffix(f.Name, "_test.go") }

// header returns the package clause and the imports of a file that was read,
// and whether they are valid.
func (f *File) header() (*ast.File, bool) {
	if f.head == nil {
		f.head, f.headErr = parser.ParseFile(token.NewFileSet(), "", f.Src, parser.ImportsOnly|parser.SkipObjectResolution)
	}
	return f.head, f.headErr == nil
}

// Package is the name in the package clause of a file that was read.
func (f *File) Package() string {
	header, _ := f.header()
	return header.Name.Name
}

// Siblings yields, parsed, the files of f's package whose text is wanted,
// f among them. Tests are siblings only of tests.
func (f *File) Siblings(wanted func(src []byte) bool) iter.Seq[*File] {
	return func(yield func(*File) bool) {
		for _, g := range f.folder.Files {
			if (f.IsTest() || !g.IsTest()) && g.readWhole() && wanted(g.Src) && g.Package() == f.Package() && g.Parse() && !yield(g) {
				return
			}
		}
	}
}
