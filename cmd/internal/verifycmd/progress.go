package verifycmd

import (
	"fmt"
	"io"
	"io/fs"

	"github.com/dustin/go-humanize"

	"github.com/bridgectl/bridgectl/internal/display"
)

const (
	longRun    = 128 << 20 // the bytes read before progress is worth its flicker
	redrawStep = 16 << 20  // the bytes read between two redraws
)

// A progress shows how much of the dumps has been read.
type progress struct {
	stderr      io.Writer
	total       int64 // 0 if it is not known
	read, drawn int64
}

func newProgress(stderr io.Writer, files []fs.FileInfo) *progress {
	p := &progress{stderr: stderr}
	for _, f := range files {
		if f == nil || !f.Mode().IsRegular() {
			p.total = 0
			break
		}
		p.total += f.Size()
	}
	return p
}

func (p *progress) add(n int) {
	p.read += int64(n)
	if p.read < max(longRun, p.drawn+redrawStep) {
		return
	}
	p.drawn = p.read
	line := "verifying: " + humanize.Bytes(uint64(p.read))
	if p.total > 0 {
		line += fmt.Sprintf(" of %s (%d%%)", humanize.Bytes(uint64(p.total)), p.read*100/p.total)
	}
	display.ShowProgress(p.stderr, line)
}

func (p *progress) clear() {
	if p.drawn > 0 {
		display.ClearProgress(p.stderr)
	}
}
