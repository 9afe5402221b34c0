package verifycmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/bridgectl/bridgectl/testcontent"
)

// dumps are the dumps that the arguments name, SENT first.
type dumps struct {
	sources []testcontent.Source
	files   []fs.FileInfo // all that will be read; nil for a stream that is no file
	opened  []*os.File
}

// openDumps opens SENT and each RECEIVED. The caller closes them.
func (c *command) openDumps(names []string, stdin io.Reader) (*dumps, error) {
	if i := slices.Index(names, "-"); i >= 0 && slices.Contains(names[i+1:], "-") {
		return nil, errors.New("standard input can be read only once, so only one dump can be -")
	}
	d := &dumps{sources: make([]testcontent.Source, len(names)), files: make([]fs.FileInfo, len(names))}
	for i := range names {
		if err := d.open(i, names, stdin); err != nil {
			d.close()
			return nil, err
		}
		d.sources[i].Format = c.receivedFormat
	}
	d.sources[0].Format = c.sentFormat
	return d, nil
}

func (d *dumps) open(i int, names []string, stdin io.Reader) (err error) {
	name := names[i]
	d.sources[i] = testcontent.Source{Name: "stdin", Reader: stdin}
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		d.opened = append(d.opened, file)
		d.sources[i].Name, d.sources[i].Reader = name, file
	}
	if file, ok := d.sources[i].Reader.(fs.File); ok {
		if d.files[i], err = file.Stat(); err != nil {
			return err
		}
	}
	switch same := slices.IndexFunc(d.files[:i], func(f fs.FileInfo) bool { return os.SameFile(f, d.files[i]) }); {
	case same == 0:
		return fmt.Errorf("SENT %s and RECEIVED %s are the same file, so the check could not fail", names[same], name)
	case same > 0:
		return fmt.Errorf("RECEIVED %s and %s are the same file, so every message in it would seem duplicated", names[same], name)
	}
	return nil
}

func (d *dumps) close() {
	for _, file := range d.opened {
		file.Close()
	}
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
