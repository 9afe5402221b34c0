package catalog

import (
	"path"
	"strings"
)

// AssumedName returns the name that a package has by convention: the last
// element of its import path, less a version and a "go-" prefix or any suffix.
func AssumedName(importPath string) string {
	dir, name := path.Split(importPath)
	if digits, ok := strings.CutPrefix(name, "v"); ok && dir != "" && digits != "" && strings.Trim(digits, "0123456789") == "" {
		name = path.Base(dir)
	}
	name = strings.TrimPrefix(name, "go-")
	if i := strings.IndexAny(name, ".-"); i >= 0 {
		return name[:i]
	}
	return name
}
