package display

import (
	"fmt"
	"io"
	"os"

	"github.com/mattn/go-isatty"
)

// IsTerminal reports whether a stream goes to a person, not to a file or a pipe.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && isatty.IsTerminal(f.Fd())
}

// ShowProgress rewrites the last line of w, if that is a terminal.
func ShowProgress(w io.Writer, line string) {
	if IsTerminal(w) {
		fmt.Fprintf(w, "\r\x1b[K%s\r", line)
	}
}

// ClearProgress removes that line.
func ClearProgress(w io.Writer) { ShowProgress(w, "") }
