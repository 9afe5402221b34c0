package verifycmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// dumps are the dumps that the arguments name, SENT first.
type dumps struct {
	sources []testcontent.Source
	files   []fs.FileInfo // all that will be read; nil for a stream that is no file
	opened  []*os.File
	earlier []namedFile // those of the dumps before the one that is being opened
	latest  []namedFile
}

type namedFile struct {
	fs.FileInfo
	name   string
	isSent bool
}

// openDumps opens SENT and each RECEIVED. The caller closes them.
func (c *command) openDumps(names []string, stdin io.Reader) (*dumps, error) {
	if i := slices.Index(names, "-"); i >= 0 && slices.Contains(names[i+1:], "-") {
		return nil, errors.New("standard input can be read only once, so only one dump can be -")
	}
	d := new(dumps)
	for _, name := range names {
		source, err := d.open(name, stdin)
		if err != nil {
			d.close()
			return nil, err
		}
		source.Format = c.receivedFormat
		d.sources = append(d.sources, source)
		d.earlier, d.latest = append(d.earlier, d.latest...), nil
	}
	d.sources[0].Format = c.sentFormat
	return d, nil
}

func (d *dumps) open(name string, stdin io.Reader) (testcontent.Source, error) {
	source := testcontent.Source{Name: "stdin", Reader: stdin}
	if name != "-" {
		if isFolder(name) {
			return d.list(name)
		}
		file, err := os.Open(name)
		if err != nil {
			return source, err
		}
		d.opened = append(d.opened, file)
		source.Name, source.Reader = name, file
	}
	file, ok := source.Reader.(fs.File)
	if !ok {
		d.files = append(d.files, nil)
		return source, nil
	}
	info, err := file.Stat()
	if err != nil {
		return source, err
	}
	return source, d.add(name, info)
}

// list returns a folder as one dump.
func (d *dumps) list(folder string) (source testcontent.Source, err error) {
	source.Name = folder
	if source.Files, err = dump.Files(folder); err != nil {
		return source, err
	}
	for _, path := range source.Files {
		if filepath.Base(path) == history.RunFile {
			return source, fmt.Errorf("%s is the folder of a test, which is no dump; give it alone, or name its %s or %s",
				filepath.Dir(path), history.SentFile, history.ReceivedFile)
		}
	}
	for _, path := range source.Files {
		info, err := os.Stat(path)
		if err != nil {
			return source, err
		}
		if err := d.add(path, info); err != nil {
			return source, err
		}
	}
	return source, nil
}

// add refuses a file that an earlier dump has too.
func (d *dumps) add(name string, info fs.FileInfo) error {
	for _, other := range d.earlier {
		switch {
		case !os.SameFile(other.FileInfo, info):
		case other.isSent:
			return fmt.Errorf("SENT %s and RECEIVED %s are the same file, so the check could not fail", other.name, name)
		default:
			return fmt.Errorf("RECEIVED %s and %s are the same file, so every message in it would seem duplicated", other.name, name)
		}
	}
	d.latest = append(d.latest, namedFile{info, name, len(d.sources) == 0})
	d.files = append(d.files, info)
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
