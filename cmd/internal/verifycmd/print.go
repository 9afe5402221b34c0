package verifycmd

import (
	"io"

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/report"
)

// Print writes a report.
// Unless it is a pass, the result is [app.ErrFailed] or [app.ErrUnsure].
func Print(w io.Writer, format report.Format, r *testcontent.Report) error {
	if err := format.Write(w, r); err != nil {
		return err
	}
	switch r.Verdict {
	case testcontent.Pass:
		return nil
	case testcontent.Fail:
		return app.ErrFailed
	}
	return app.ErrUnsure
}
