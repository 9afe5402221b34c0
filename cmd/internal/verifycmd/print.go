package verifycmd

import (
	"io"

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/report"
)

// Print writes a report, or those of several branches.
// Unless it is a pass, the result is [app.ErrFailed] or [app.ErrUnsure].
func Print(w io.Writer, format report.Format, reports ...*testcontent.Report) error {
	if err := format.Write(w, reports...); err != nil {
		return err
	}
	switch testcontent.Reports(reports).Verdict() {
	case testcontent.Pass:
		return nil
	case testcontent.Fail:
		return app.ErrFailed
	}
	return app.ErrUnsure
}
