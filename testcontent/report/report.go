// Package report writes the report of a verification as text, JSON, JUnit XML or an HTML page.
package report

import (
	"bufio"
	"cmp"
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

var printers = map[Format]func(io.Writer, *testcontent.Report) error{
	Text: printText, JSON: printJSON, JUnit: printJUnit, HTML: printHTML,
}

// Write writes a report in this format.
func (f Format) Write(w io.Writer, r *testcontent.Report) error {
	printer, known := printers[f]
	if !known {
		return fmt.Errorf("there is no report format %q", f)
	}
	out := bufio.NewWriterSize(w, 64<<10)
	return cmp.Or(printer(out, r), out.Flush())
}
