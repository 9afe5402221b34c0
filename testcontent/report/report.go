package report

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/bridgectl/bridgectl/testcontent"
)

// A Format is a way to write a report.
type Format string

// The formats.
const (
	Text  Format = "text"
	JSON  Format = "json"
	JUnit Format = "junit"
	HTML  Format = "html"
)

var printers = map[Format]func(io.Writer, testcontent.Reports) error{
	Text: printText, JSON: printJSON, JUnit: printJUnit, HTML: printHTML,
}

// Write writes a report in this format, or those of a fan-out's branches as one document.
func (f Format) Write(w io.Writer, reports ...*testcontent.Report) error {
	printer, known := printers[f]
	switch {
	case !known:
		return fmt.Errorf("there is no report format %q", f)
	case len(reports) == 0:
		return errors.New("there is no report to write")
	}
	out := bufio.NewWriterSize(w, 64<<10)
	return cmp.Or(printer(out, reports), out.Flush())
}
