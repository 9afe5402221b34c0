package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// copyModule downloads a module and returns a writable copy of it in dir.
func copyModule(dir, module string) (string, error) {
	cmd := exec.Command("go", "mod", "download", "-json", module)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("downloading %s: %w: %s", module, err, out)
	}
	var info struct{ Dir string }
	if err := json.Unmarshal(out, &info); err != nil {
		return "", err
	}
	dir = filepath.Join(dir, filepath.Base(info.Dir))
	return dir, os.CopyFS(dir, os.DirFS(info.Dir))
}

// copyGOROOT returns a folder with the given number of copies of the standard
// library's source, all but the first made of hard links.
func copyGOROOT(dir string, copies int) (string, error) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "goroot-"+strconv.Itoa(copies))
	first := filepath.Join(dir, "0")
	if err := os.CopyFS(first, os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src"))); err != nil {
		return "", err
	}
	for i := 1; i < copies && err == nil; i++ {
		err = fs.WalkDir(os.DirFS(first), ".", func(name string, e fs.DirEntry, err error) error {
			to := filepath.Join(dir, strconv.Itoa(i), name)
			switch {
			case err != nil:
				return err
			case e.IsDir():
				return os.Mkdir(to, 0o755)
			}
			return os.Link(filepath.Join(first, name), to)
		})
	}
	return dir, err
}
