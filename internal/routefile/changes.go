package routefile

import (
	"crypto/sha256"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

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
	n = p.follow(n)
	fmt.Fprintf(w, "%d %t %q %d;", n.Kind, isNull(n), n.Value, len(n.Content))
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
