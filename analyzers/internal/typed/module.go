package typed

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// A module is a go.mod, with the other local modules that it can import.
type module struct {
	tree *Tree
	path string
	dir  string
	// linked holds the folders of the modules that a replace line or the
	// workspace names, by module path.
	linked   map[string]string
	resolved Memo[string, *Folder]
}

// moduleOf returns the module that holds dir, or nil.
func (t *Tree) moduleOf(dir string) *module {
	if dir == "" {
		return nil
	}
	return t.modules.Get(dir, func() *module {
		data, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		if err == nil {
			m := &module{tree: t, path: modfile.ModulePath(data), dir: dir, linked: map[string]string{}}
			m.linkWorkspace()
			if file, err := modfile.Parse("go.mod", data, nil); err == nil {
				m.link(dir, file.Replace)
			}
			return m
		}
		if parent := filepath.Dir(dir); parent != dir {
			return t.moduleOf(parent)
		}
		return nil
	})
}

func (m *module) link(dir string, replacements []*modfile.Replace) {
	for _, r := range replacements {
		if r.New.Version == "" {
			m.linked[r.Old.Path] = localPath(dir, r.New.Path)
		}
	}
}

func (m *module) linkWorkspace() {
	for dir := range policy.Upward(m.dir) {
		data, err := os.ReadFile(filepath.Join(dir, "go.work"))
		if err != nil {
			continue
		}
		if work, err := modfile.ParseWork("go.work", data, nil); err == nil {
			m.link(dir, work.Replace)
			for _, use := range work.Use {
				used := localPath(dir, use.Path)
				m.linked[modulePathAt(used)] = used
			}
		}
		return
	}
}

// localPath resolves a folder that a file in dir names.
func localPath(dir, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

func modulePathAt(dir string) string {
	data, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
	return modfile.ModulePath(data)
}

// standard is the module of the standard library, whose packages have no prefix.
const standard = "std"

// resolve returns the local folder that an import path means, or nil.
func (m *module) resolve(importPath string) *Folder {
	return m.resolved.Get(importPath, func() *Folder {
		if !fs.ValidPath(importPath) {
			return nil
		}
		if m.path == standard {
			return m.tree.packageAt(m.dir, importPath)
		}
		found := m.tree.packageIn(map[string]string{m.path: m.dir}, importPath)
		if found == nil {
			found = m.tree.packageIn(m.linked, importPath)
		}
		if found == nil && m.sharesOwner(importPath) {
			found = m.tree.packageIn(m.repository().modules, importPath)
		}
		return found
	})
}

// sharesOwner reports whether an import path starts as those of the module's
// repository do, as with "github.com/acme/". For no other path is the whole
// repository searched, which go vet would do again for each package.
func (m *module) sharesOwner(importPath string) bool {
	unversioned, _, _ := gomodule.SplitPathVersion(m.path)
	elements := strings.Split(unversioned, "/")
	owner := elements[:max(1, min(2, len(elements)-1))]
	return strings.HasPrefix(importPath, strings.Join(owner, "/")+"/")
}

// packageIn looks for a package in modules, which are folders by module path.
func (t *Tree) packageIn(modules map[string]string, importPath string) *Folder {
	for prefix := importPath; prefix != "."; prefix = path.Dir(prefix) {
		if dir, ok := modules[prefix]; ok {
			if found := t.packageAt(dir, importPath[len(prefix):]); found != nil {
				return found
			}
		}
	}
	return nil
}

func (t *Tree) packageAt(dir, rel string) *Folder {
	if d := t.Folder(filepath.Join(dir, filepath.FromSlash(rel)), nil); len(d.Files) > 0 {
		return d
	}
	return nil
}

// importPath returns the path by which other packages import the folder.
func (d *Folder) importPath() string {
	m := d.module()
	if m == nil {
		return ""
	}
	rel := filepath.ToSlash(strings.TrimPrefix(d.Dir, m.dir))
	if m.path == standard {
		return strings.TrimPrefix(rel, "/")
	}
	return m.path + rel
}
