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
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/internal/atomicfile"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// The files of a history. A fan-out has a received and an ignored dump for each
// branch, numbered from 1, as in received-2.jsonl.
const (
	SentFile     = "sent.jsonl"
	ReceivedFile = "received.jsonl"
	IgnoredFile  = "ignored.jsonl" // probes, and the messages of other runs
	RunFile      = "run.json"      // written last, so a folder that has it is whole
)

// Dumps names the dumps of a history with so many branches.
func Dumps(branches int) []string {
	names := []string{SentFile}
	for i := range branches {
		names = append(names, numbered(ReceivedFile, i, branches), numbered(IgnoredFile, i, branches))
	}
	return names
}

func numbered(name string, branch, branches int) string {
	if branches == 1 {
		return name
	}
	return strings.Replace(name, ".", fmt.Sprintf("-%d.", branch+1), 1)
}

// version is that of the run file's format.
const version = 2

// A Branch is what is known of one receiver, beside its dumps.
type Branch struct {
	Name   string              `json:"name,omitempty"`
	Checks testcontent.Options `json:"checks"`
	Run    *testcontent.Run    `json:"run"`
}

// The sizes of the dumps show if one has been cut short or replaced.
type (
	runFile struct {
		Version   int            `json:"version"`
		SentBytes int64          `json:"sent_bytes"`
		Branches  []storedBranch `json:"branches"`
	}
	storedBranch struct {
		Branch
		ReceivedBytes int64 `json:"received_bytes"`
	}
)

// A Folder is the path of a history.
type Folder string

// Path returns that of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// A Writer holds the dumps of a history that is being made.
type Writer struct {
	Sent              *os.File
	Received, Ignored []*os.File // of each branch
	folder            Folder
}

// Create starts a history with so many branches, in a folder that exists.
func (f Folder) Create(branches int) (*Writer, error) {
	var errs []error
	create := func(name string) *os.File {
		file, err := os.OpenFile(f.Path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		errs = append(errs, err)
		return file
	}
	w := &Writer{Sent: create(SentFile), folder: f}
	for i := range branches {
		w.Received = append(w.Received, create(numbered(ReceivedFile, i, branches)))
		w.Ignored = append(w.Ignored, create(numbered(IgnoredFile, i, branches)))
	}
	if err := errors.Join(errs...); err != nil {
		_ = w.Close() // nothing was written
		return nil, err
	}
	return w, nil
}

// Finish makes the history whole, with each branch's checks and facts.
func (w *Writer) Finish(branches []Branch) error {
	sent, err := w.Sent.Stat()
	if err != nil {
		return err
	}
	facts := runFile{Version: version, SentBytes: sent.Size()}
	for i, b := range branches {
		received, err := w.Received[i].Stat()
		if err != nil {
			return err
		}
		facts.Branches = append(facts.Branches, storedBranch{b, received.Size()})
	}
	if err := w.Close(); err != nil {
		return err
	}
	data, err := json.MarshalIndent(facts, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteAll(map[string][]byte{w.folder.Path(RunFile): append(data, '\n')})
}

// Close closes the dumps. It does no harm after Finish.
func (w *Writer) Close() error {
	err := w.Sent.Close()
	for _, file := range slices.Concat(w.Received, w.Ignored) {
		err = errors.Join(err, file.Close())
	}
	return err
}

// Verify reads a history back, and judges each of its branches.
func (f Folder) Verify(ctx context.Context) (testcontent.Reports, error) {
	facts, err := f.readRun()
	if err != nil {
		return nil, err
	}
	reports := make(testcontent.Reports, len(facts.Branches))
	for i := range reports {
		if reports[i], err = f.verifyBranch(ctx, facts, i); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

func (f Folder) verifyBranch(ctx context.Context, facts runFile, i int) (*testcontent.Report, error) {
	b, name := facts.Branches[i], numbered(ReceivedFile, i, len(facts.Branches))
	sent, err := f.openDump(SentFile, facts.SentBytes)
	if err != nil {
		return nil, err
	}
	defer sent.Close()
	received, err := f.openDump(name, b.ReceivedBytes)
	if err != nil {
		return nil, err
	}
	defer received.Close()
	return testcontent.History{
		Branch:   b.Name,
		Sent:     testcontent.Source{Name: SentFile, Reader: sent, Format: dump.JSONL},
		Received: []testcontent.Source{{Name: name, Reader: received, Format: dump.JSONL}},
		Options:  b.Checks,
		Run:      b.Run,
	}.Verify(ctx)
}

// RunOf returns what a test saw, given the paths of its sent dump and of a received one.
// It returns nil unless both lie in the test's folder as it wrote them.
func RunOf(sent, received string) *testcontent.Run {
	f := Folder(filepath.Dir(sent))
	facts, err := f.readRun()
	if err != nil || !f.holds(sent, SentFile, facts.SentBytes) {
		return nil
	}
	for i, b := range facts.Branches {
		if f.holds(received, numbered(ReceivedFile, i, len(facts.Branches)), b.ReceivedBytes) {
			return b.Run
		}
	}
	return nil
}

// holds reports whether a path leads to the folder's dump of that name and size.
func (f Folder) holds(path, name string, size int64) bool {
	given, errGiven := os.Stat(path)
	own, errOwn := os.Stat(f.Path(name))
	return errGiven == nil && errOwn == nil && os.SameFile(given, own) && own.Size() == size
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
	var file struct {
		runFile
		storedBranch // version 1 has its one branch here
	}
	err = decoder.Decode(&file)
	facts = file.runFile
	if facts.Version == 1 {
		facts.Branches = []storedBranch{file.storedBranch}
	}
	switch {
	case facts.Version > version:
		return facts, fmt.Errorf("%s has version %d, which needs a later release", path, facts.Version)
	case err != nil:
		return facts, fmt.Errorf("%s: %w", path, err)
	case facts.Version < 1 || len(facts.Branches) == 0 || slices.ContainsFunc(facts.Branches, func(b storedBranch) bool { return b.Run == nil }):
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
