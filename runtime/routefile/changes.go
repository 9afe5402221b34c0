package routefile

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/bridgectl/bridgectl/internal/yamlfile"
	"github.com/bridgectl/bridgectl/runtime"
)

// A digest stands for all that is written of a route, less its comments and layout.
type digest [sha256.Size]byte

func (p *parser) digest(n *yaml.Node) digest {
	h := sha256.New()
	p.spell(h, n)
	return digest(h.Sum(nil))
}

func (p *parser) spell(w io.Writer, n *yaml.Node) {
	n = p.Follow(n)
	fmt.Fprintf(w, "%d %t %q %d;", n.Kind, yamlfile.IsNull(n), n.Value, len(n.Content))
	for _, child := range n.Content {
		p.spell(w, child)
	}
}

// changesFrom returns the IDs of the routes that are gone, and the routes that are new or differ.
func (f *File) changesFrom(old *File) (remove []string, put []runtime.Route) {
	for _, r := range old.Routes {
		if _, kept := f.digests[r.ID]; !kept {
			remove = append(remove, r.ID)
		}
	}
	for _, r := range f.Routes {
		if f.digests[r.ID] != old.digests[r.ID] {
			put = append(put, r)
		}
	}
	return remove, put
}

var newline = []byte("\n")

// isCutFrom reports whether f is the old file up to the middle of a line.
func (f *File) isCutFrom(old *File) bool {
	rest, isStart := bytes.CutPrefix(old.source, f.source)
	line, _, _ := bytes.Cut(rest, newline)
	return isStart && f.endsMidLine() && len(bytes.TrimSpace(line)) > 0
}

// mayGrow reports whether f has less than the old file. The start of a route
// file can be a valid one, with fewer routes, steps or targets.
func (f *File) mayGrow(old *File) bool {
	remove, _ := f.changesFrom(old)
	return remove != nil || bytes.Count(f.source, newline) < bytes.Count(old.source, newline) || f.endsMidLine() && !old.endsMidLine()
}

func (f *File) endsMidLine() bool { return !bytes.HasSuffix(f.source, newline) }
