package testcmd

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

// An output holds the flags that say where a dump goes.
type output struct {
	path  string
	force bool
}

func (o *output) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.path, "out", "-", "write the dump to this `FILE`")
	cmd.Flags().BoolVar(&o.force, "force", false, "replace the dump if it exists")
}

// isFile reports whether the dump is, or will be, a regular file. It fails if
// that would replace one unasked.
func (o *output) isFile() (bool, error) {
	info, err := os.Stat(o.path)
	switch {
	case o.path == "-" || err == nil && !info.Mode().IsRegular():
		return false, nil
	case err == nil && info.Size() > 0 && !o.force:
		return true, fmt.Errorf("%s exists; remove it, or add --force", o.path)
	}
	return true, nil
}

// create opens a dump for writing. The path "-" means standard output.
func create(path string, stdout io.Writer) (io.WriteCloser, error) {
	if path == "-" {
		return keptOpen{stdout}, nil
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

// A synced file has each write on disk before it returns.
type synced struct{ *os.File }

func (s synced) Write(p []byte) (int, error) {
	n, err := s.File.Write(p)
	return n, errors.Join(err, s.Sync())
}
