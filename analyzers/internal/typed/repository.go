package typed

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// A repository is the modules and folders that belong together.
type repository struct {
	modules map[string]string // folders by module path
	dirs    []string
}

// repository returns the tree below the nearest .git, or without one below the
// outermost module, workspace or root that holds m.
func (m *module) repository() *repository {
	top := m.dir
	for dir := range policy.Upward(m.dir) {
		if policy.IsRoot(dir) || exists(dir, "go.mod") || exists(dir, "go.work") {
			top = dir
		}
		if exists(dir, ".git") {
			break
		}
	}
	return m.tree.repositories.Get(top, func() *repository {
		r := &repository{modules: map[string]string{}}
		// The audit itself reports a folder that cannot be read.
		_ = filepath.WalkDir(top, func(name string, e fs.DirEntry, _ error) error {
			switch {
			case e == nil:
			case e.IsDir() && name != top && (policy.Hidden(e.Name()) || e.Name() == "vendor" || e.Name() == "testdata"):
				return fs.SkipDir
			case e.IsDir():
				r.dirs = append(r.dirs, name)
			case e.Name() == "go.mod":
				r.modules[modulePathAt(filepath.Dir(name))] = filepath.Dir(name)
			}
			return nil
		})
		return r
	})
}

// Importers yields the repository's files that import the folder's package.
// It reads them all, so it is for rare questions.
func (d *Folder) Importers() iter.Seq[*File] {
	return func(yield func(*File) bool) {
		m := d.module()
		if m == nil {
			return
		}
		own := d.importPath()
		for _, dir := range m.repository().dirs {
			for _, f := range d.tree.Folder(dir, nil).Files {
				if !f.Imports(own) {
					f.release()
				} else if !yield(f) {
					return
				}
			}
		}
	}
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
