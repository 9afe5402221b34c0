package file

import (
	"bytes"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
)

func TestAMessageIsAcceptedOnlyOnceItIsSynced(t *testing.T) {
	s, err := NewSender(&url.URL{Path: filepath.Join(t.TempDir(), "out.jsonl")}, transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	closed, err := os.Create(s.path)
	if err != nil {
		t.Fatal(err)
	}
	closed.Close()
	if err, ok := errors.AsType[*fs.PathError](s.sync(closed)); !ok || err.Op != "sync" {
		t.Errorf("to sync a closed file gave %v; want the system to be asked", err)
	}

	var synced []byte
	broken := errors.New("the disk is broken")
	s.sync = func(f *os.File) error {
		synced, _ = os.ReadFile(f.Name())
		return broken
	}
	err = transport.Send(t.Context(), s, transport.Envelope{Payload: []byte("hello")})
	if !errors.Is(err, broken) || transport.IsPermanent(err) || !bytes.Contains(synced, []byte("hello")) {
		t.Errorf("the send gave %v after a sync of %q", err, synced)
	}
}
