// Package history keeps all that the verdict on a test rests on in a folder.
// A test's own verdict is read from there, so whoever reads the folder later
// gets the same report.
package history

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bridgectl/bridgectl/internal/atomicfile"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// The files of a history.
const (
	SentFile     = "sent.jsonl"
	ReceivedFile = "received.jsonl"
	IgnoredFile  = "ignored.jsonl" // probes, and the messages of other runs
	RunFile      = "run.json"      // written last, so a folder that has it is whole
)

// version is that of the run file's format.
const version = 1

type runFile struct {
	Version int                 `json:"version"`
	Checks  testcontent.Options `json:"checks"`
	// The sizes of the dumps show if one has been cut short or replaced.
	SentBytes     int64            `json:"sent_bytes"`
	ReceivedBytes int64            `json:"received_bytes"`
	Run           *testcontent.Run `json:"run"`
}

// A Folder is the path of a history.
type Folder string

// Path returns that of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// A Writer holds the dumps of a history that is being made.
type Writer struct {
	Sent, Received, Ignored *os.File
	folder                  Folder
}

// Create starts a history in a folder that exists.
func (f Folder) Create() (*Writer, error) {
	var errs []error
	create := func(name string) *os.File {
		file, err := os.OpenFile(f.Path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		errs = append(errs, err)
		return file
	}
	w := &Writer{create(SentFile), create(ReceivedFile), create(IgnoredFile), f}
	if err := errors.Join(errs...); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Finish makes the history whole, with the checks in force and the facts of the run.
func (w *Writer) Finish(checks testcontent.Options, run *testcontent.Run) error {
	sent, sentErr := w.Sent.Stat()
	received, receivedErr := w.Received.Stat()
	if err := errors.Join(sentErr, receivedErr, w.Sent.Close(), w.Received.Close(), w.Ignored.Close()); err != nil {
		return err
	}
	data, err := json.MarshalIndent(runFile{version, checks, sent.Size(), received.Size(), run}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteAll(map[string][]byte{w.folder.Path(RunFile): append(data, '\n')})
}

// Close closes the dumps, if Finish has not.
func (w *Writer) Close() {
	w.Sent.Close()
	w.Received.Close()
	w.Ignored.Close()
}

// Verify reads a history back, and judges it.
func (f Folder) Verify(ctx context.Context) (*testcontent.Report, error) {
	facts, err := f.readRun()
	if err != nil {
		return nil, err
	}
	sent, err := f.openDump(SentFile, facts.SentBytes)
	if err != nil {
		return nil, err
	}
	defer sent.Close()
	received, err := f.openDump(ReceivedFile, facts.ReceivedBytes)
	if err != nil {
		return nil, err
	}
	defer received.Close()
	return testcontent.History{
		Sent:     testcontent.Source{Name: SentFile, Reader: sent, Format: dump.JSONL},
		Received: []testcontent.Source{{Name: ReceivedFile, Reader: received, Format: dump.JSONL}},
		Options:  facts.Checks,
		Run:      facts.Run,
	}.Verify(ctx)
}

func (f Folder) readRun() (facts runFile, err error) {
	path := f.Path(RunFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return facts, fmt.Errorf("%s has no %s, which a test writes when it ends; to compare two dumps, name both", f, RunFile)
	}
	if err != nil {
		return facts, err
	}
	// A check or a fact that this release does not know must not go unjudged.
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&facts); {
	case facts.Version > version:
		return facts, fmt.Errorf("%s has version %d, which needs a later release", path, facts.Version)
	case err != nil:
		return facts, fmt.Errorf("%s: %w", path, err)
	case facts.Version < 1 || facts.Run == nil:
		return facts, fmt.Errorf("%s is not the record of a test", path)
	}
	return facts, nil
}

func (f Folder) openDump(name string, size int64) (*os.File, error) {
	file, err := os.Open(f.Path(name))
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Size() != size {
		err = fmt.Errorf("%s has changed since the test: it had %d bytes, and has %d", file.Name(), size, info.Size())
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
