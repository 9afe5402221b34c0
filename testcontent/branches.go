package testcontent

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/bridgectl/bridgectl/testcontent/internal/spool"
)

// Reports are those of the branches of a fan-out, each of which is judged alone.
// A bridge with one target has one.
type Reports []*Report

// Verdict returns the worst of the branches' verdicts. With no branch, nothing was proven.
func (reports Reports) Verdict() Verdict {
	if len(reports) == 0 {
		return Inconclusive
	}
	verdict := Pass
	for _, r := range reports {
		verdict = worse(verdict, r.Verdict)
	}
	return verdict
}

// VerifyEach is [History.Verify] for a fan-out: each received dump is a branch, which
// must have everything. The sent dump is read once for each, and from a temporary
// file if it is a stream.
func (h History) VerifyEach(ctx context.Context) (Reports, error) {
	sent, start, err := position(h.Sent.Reader)
	if err != nil {
		file, err := spool.CreateTemp()
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if _, err := io.Copy(file, h.Sent.Reader); err != nil {
			return nil, fmt.Errorf("%s: %w", h.Sent.Name, err)
		}
		h.Sent.Reader, sent, start = file, file, 0
	}
	var reports Reports
	for i, received := range h.Received {
		if sent != nil {
			if _, err := sent.Seek(start, io.SeekStart); err != nil {
				return nil, err
			}
		}
		branch := h
		branch.Branch, branch.Received = received.Name, []Source{received}
		if i < len(h.BranchRuns) {
			branch.Run = h.BranchRuns[i]
		}
		r, err := branch.Verify(ctx)
		if err != nil {
			return nil, err
		}
		reports = append(reports, r)
	}
	return reports, nil
}

// position says where a reader is, and fails if it cannot go back there. No reader needs no way back.
func position(r io.Reader) (io.Seeker, int64, error) {
	if r == nil {
		return nil, 0, nil
	}
	seeker, ok := r.(io.Seeker)
	if !ok {
		return nil, 0, errors.ErrUnsupported
	}
	at, err := seeker.Seek(0, io.SeekCurrent)
	return seeker, at, err
}
