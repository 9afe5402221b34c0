package timing

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// A Checker runs the rules over folders. It is the engine behind [Analyzer] and
// every other driver. It remembers what it has read, so it serves one run, and
// it is safe for concurrent use. In a large tree it forgets now and then, so it
// is quickest if it gets neighbouring folders one after another.
type Checker struct {
	// Measure asks for [Finding.Sleeps], which takes more type checking.
	Measure bool
	// Overlaps asks for [Finding.AlsoBreaks], which runs each rule a second time.
	Overlaps bool

	memory memory
}

// NewChecker returns a Checker. The texts in overlay, by absolute path, take
// the place of the files that are saved.
func NewChecker(overlay map[string][]byte) *Checker {
	return &Checker{memory: memory{overlay: overlay, limit: minLimit}}
}

// A Folder is what a [Checker] is asked to check.
type Folder struct {
	Policy  *policy.Policy
	Path    string        // absolute, at or below the policy's root
	Entries []fs.DirEntry // its content, if the caller has listed it

	// Wanted selects the files to report on. The rest only give names meaning.
	Wanted func(name string, kind policy.Kind) bool
}

// A File is the verdict on one file.
type File struct {
	Path      string // from the policy's root, with slashes
	Kind      policy.Kind
	Generated bool      // and so not judged
	Findings  []Finding // in source order, allowed ones included
	Err       error     // why there is no verdict: a fault in it, or in a file that it needs
}

// Check returns the verdicts on the wanted files, in the order of their names.
func (c *Checker) Check(folder Folder) (files []File) {
	known, done := c.memory.use()
	defer done()
	dir := known.tree.Folder(folder.Path, folder.Entries)
	defer dir.Release()
	s := c.newScope(known, folder.Policy)
	rel := folder.Policy.Rel(folder.Path)
	for _, f := range dir.Files {
		file := File{Path: path.Join(rel, f.Name)}
		file.Kind = folder.Policy.Kind(file.Path)
		if file.Kind == policy.Skipped || !folder.Wanted(f.Name, file.Kind) {
			continue
		}
		file.Generated = f.Header().Generated
		if !file.Generated {
			file.Findings, file.Err = s.judge(f, file.Kind)
			allow(folder.Policy, &file)
		}
		files = append(files, file)
	}
	return files
}

// CheckPackage checks the files of one package, in the folder dir, under the
// policy that governs that folder. It is for drivers that are handed packages.
// files maps each name to its text, or to nil for the text on disk.
func CheckPackage(dir string, files map[string][]byte) ([]File, error) {
	dir, err := policy.Resolve(dir)
	if err != nil {
		return nil, err
	}
	p, err := LoadPolicy(policy.FindRoot(dir))
	if err != nil {
		return nil, err
	}
	overlay := map[string][]byte{}
	for name, text := range files {
		if text != nil {
			overlay[filepath.Join(dir, name)] = text
		}
	}
	wanted := func(name string, _ policy.Kind) bool {
		_, ok := files[name]
		return ok
	}
	return NewChecker(overlay).Check(Folder{Policy: p, Path: dir, Wanted: wanted}), nil
}

// allow matches a file's findings with the entries for it.
func allow(p *policy.Policy, file *File) {
	if len(file.Findings) == 0 {
		return
	}
	list, name := p.List(file.Kind)
	sites, siteOf := sitesOf(file.Findings)
	entries := list.Match(file.Path, sites)
	for i, site := range siteOf {
		f := &file.Findings[i]
		f.Site, f.Entry = sites[site], entries[site]
		f.Allowed = f.Entry != nil && (f.Entry.Class != "" || !p.Strict())
		if f.Entry != nil && !f.Allowed {
			f.Message += fmt.Sprintf(`; its entry at %s:%d has no "CLASS: reason", which strict requires`, name, f.Entry.ListLine)
		}
	}
}
