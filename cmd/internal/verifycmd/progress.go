package verifycmd

import (
	"io/fs"
	"os"

	"github.com/mattn/go-isatty"
	"github.com/schollz/progressbar/v3"
)

const (
	longRun      = 128 << 20 // the bytes read before a bar is worth its flicker
	redrawStep   = 16 << 20  // the bytes read between two redraws
	unknownTotal = -1        // makes the bar a spinner
)

// A progress shows how much of the dumps has been read. A failure to draw it is
// no reason to stop.
type progress struct {
	bar         *progressbar.ProgressBar
	read, drawn int64
}

func newProgress(files []fs.FileInfo) *progress {
	var total int64
	for _, f := range files {
		if !f.Mode().IsRegular() {
			total = unknownTotal
			break
		}
		total += f.Size()
	}
	p := new(progress)
	p.bar = progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(p),
		progressbar.OptionSetDescription("verifying"),
		progressbar.OptionSetWidth(25),
		progressbar.OptionShowCount(),
		progressbar.OptionShowBytes(true),
		progressbar.OptionSetSpinnerChangeInterval(0), // no goroutine that could draw over the report
		progressbar.OptionClearOnFinish(),
	)
	return p
}

// Write hides the bar until the run is long. It runs from the start so that its rate is true.
func (p *progress) Write(text []byte) (int, error) {
	if p.read < longRun || !isatty.IsTerminal(os.Stderr.Fd()) {
		return len(text), nil
	}
	return os.Stderr.Write(text)
}

func (p *progress) add(n int) {
	p.read += int64(n)
	if p.drawn == 0 || p.read >= p.drawn+redrawStep {
		p.drawn = p.read
		_ = p.bar.Set64(p.read)
	}
}

func (p *progress) clear() { _ = p.bar.Clear() }
