package fix

import (
	"errors"
	"fmt"
	"go/token"
	"go/version"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/clock"
)

// fakeNeeds is the first version of Go whose library has all that the fake uses.
const fakeNeeds = "go1.21"

// ClockFiles returns, by absolute path, a Clock and its fake for a folder of a module,
// and the audit's configuration with that folder recorded. Only that may exist already.
func ClockFiles(folder string) (map[string][]byte, error) {
	dir, err := resolveNew(folder)
	if err != nil {
		return nil, err
	}
	module, name := policy.FindModule(dir), filepath.Base(dir)
	switch {
	case module == "":
		return nil, fmt.Errorf("%s is in no module: there is no go.mod above it", folder)
	case !token.IsIdentifier(name) || name == "main" || name == "time" || name == "context":
		return nil, fmt.Errorf("%q cannot be the name of the package: try a folder such as internal/clock", name)
	case policy.Ignored(filepath.ToSlash(strings.TrimPrefix(dir, module+string(filepath.Separator)))):
		return nil, fmt.Errorf("the go command ignores %s: try a folder such as internal/clock", folder)
	}
	files, err := copyClock(module, dir)
	if err != nil {
		return nil, err
	}
	for _, pattern := range []string{"*.go", "clocktest/*.go"} {
		if existing, _ := fs.Glob(os.DirFS(dir), pattern); existing != nil { // the patterns are valid
			return nil, fmt.Errorf("%s exists: give a folder that has no Go files", filepath.Join(folder, existing[0]))
		}
	}
	config, text, err := recordClock(dir)
	files[config] = text
	return files, err
}

// resolveNew is [policy.Resolve] for a folder that may not exist yet.
func resolveNew(folder string) (string, error) {
	dir, err := policy.Resolve(folder)
	if parent := filepath.Dir(filepath.Clean(folder)); errors.Is(err, fs.ErrNotExist) && parent != filepath.Clean(folder) {
		dir, err = resolveNew(parent)
		dir = filepath.Join(dir, filepath.Base(folder))
	}
	return dir, err
}

func copyClock(module, dir string) (map[string][]byte, error) {
	data, err := os.ReadFile(filepath.Join(module, "go.mod"))
	if err != nil {
		return nil, err
	}
	mod, err := modfile.ParseLax(filepath.Join(module, "go.mod"), data, nil)
	if err != nil {
		return nil, err
	}
	if mod.Module == nil {
		return nil, fmt.Errorf("%s names no module", filepath.Join(module, "go.mod"))
	}
	name := filepath.Base(dir)
	imported := strconv.Quote(path.Join(mod.Module.Mod.Path, filepath.ToSlash(strings.TrimPrefix(dir, module))))
	if name != "clock" {
		imported = "clock " + imported
	}
	rename := strings.NewReplacer(`"github.com/bridgectl/bridgectl/clock"`, imported, "package clock\n", "package "+name+"\n", "Package clock ", "Package "+name+" ")
	files := map[string][]byte{}
	err = fs.WalkDir(clock.Source, ".", func(file string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		src, err := clock.Source.ReadFile(file)
		text := rename.Replace(string(src))
		if path.Dir(file) != "." && (mod.Go == nil || version.Compare("go"+mod.Go.Version, fakeNeeds) < 0) {
			text = "//go:build " + fakeNeeds + "\n\n" + text
		}
		files[filepath.Join(dir, file)] = []byte(text)
		return err
	})
	return files, err
}

// recordClock returns the path and the new text of the configuration that governs a folder.
func recordClock(dir string) (string, []byte, error) {
	root := policy.FindRoot(dir)
	if _, err := timing.LoadPolicy(root); err != nil {
		return "", nil, err
	}
	top := policy.ConfigRoot(root)
	config := filepath.Join(top, policy.ConfigFile)
	old, err := os.ReadFile(config)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, err
	}
	relative := func(abs string) string {
		return filepath.ToSlash(strings.TrimPrefix(abs, top+string(filepath.Separator)))
	}
	// The key takes the place of a default, so what that exempts today must be named too.
	var exempt []string
	if r, err := audit.Run(audit.Options{Paths: []string{top}, Only: policy.Production}); err == nil {
		exempt = r.Clocks
	}
	text, err := policy.AddClock(config, old, relative(dir), exempt)
	return config, text, err
}
