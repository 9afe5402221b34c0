package flags

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/bridgectl/bridgectl/internal/urltext"
)

// SamePath reports whether two paths are the same once they are absolute.
func SamePath(a, b string) bool {
	a, errA := filepath.Abs(a)
	b, errB := filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// Apart fails if a URL names one of the tester's own dumps, which would feed on itself.
func Apart(url string, dumps ...string) error {
	u, err := urltext.Parse(url)
	if err == nil && u.Scheme == "file" && slices.ContainsFunc(dumps, func(path string) bool { return SamePath(path, cmp.Or(u.Opaque, u.Path)) }) {
		return fmt.Errorf("%s is also where the dump goes; give one of them another name", urltext.Show(url))
	}
	return nil
}
