package app

import (
	"fmt"
	"os"

	"github.com/mattn/go-isatty"
)

// ShowProgress rewrites the last line of standard error, if that is a terminal.
func ShowProgress(line string) {
	if isatty.IsTerminal(os.Stderr.Fd()) {
		fmt.Fprintf(os.Stderr, "\r\x1b[K%s\r", line)
	}
}

// ClearProgress removes that line.
func ClearProgress() { ShowProgress("") }
