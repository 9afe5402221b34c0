package file

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/atomicfile"
	"github.com/bridgectl/bridgectl/internal/jsonl"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

// pathOf reads file:out.jsonl, file://out.jsonl and file:///var/out.jsonl.
func pathOf(u *url.URL, p *params.Reader) string {
	path := cmp.Or(wiretext.Unescape(u.Opaque), u.Host+u.Path)
	if path == "" || u.Fragment != "" {
		p.Fail(errors.New("want a path, as in file:out.jsonl; write a # in it as %23"))
	}
	path, err := filepath.Abs(filepath.FromSlash(path))
	if err != nil {
		p.Fail(err)
	}
	return path
}

// A Sender appends messages to a file, and accepts them once they are on disk.
// It opens the file for each batch, so the file can be rotated at any time.
type Sender struct {
	path  string
	clock clock.Clock
	sync  func(*os.File) error
	mu    sync.Mutex // held to write, and not to sync
}

// NewSender returns a sender to the file at u, which takes no parameters.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	return &Sender{path: pathOf(u, p), clock: opts.WithDefaults().Clock, sync: (*os.File).Sync}, p.Err()
}

// Open makes the file, if need be.
func (s *Sender) Open(context.Context) error { return s.append(nil) }

// Send implements [transport.Sender].
func (s *Sender) Send(ctx context.Context, batch []transport.Envelope) []error {
	var lines []byte
	for _, e := range batch {
		lines = jsonl.Append(lines, jsonl.Message(e), s.clock.Now(), jsonl.Acked)
	}
	err := ctx.Err()
	if err == nil {
		err = s.append(lines)
	}
	if err != nil {
		return transport.FailFrom(nil, len(batch), 0, err)
	}
	return nil
}

func (s *Sender) append(lines []byte) error {
	f, err := os.OpenFile(s.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	size, err := s.write(f, lines)
	if err == nil && size == 0 {
		err = atomicfile.SyncDir(filepath.Dir(s.path)) // the file may be new
	}
	if err != nil {
		return err
	}
	return s.sync(f)
}

// write returns the size that the file had. What a failed write leaves is not
// taken back, since another writer's lines may follow it.
func (s *Sender) write(f *os.File, lines []byte) (size int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, errors.New(s.path + " is not a regular file, so what is written cannot be synced")
	}
	last := []byte{'\n'}
	if size = info.Size(); size > 0 {
		if _, err := f.ReadAt(last, size-1); err != nil {
			return size, err
		}
	}
	if last[0] != '\n' && len(lines) > 0 {
		lines = append([]byte{'\n'}, lines...) // a crash or a full disk cut the last line short
	}
	_, err = f.Write(lines)
	return size, err
}

const window = 512

// Window implements [transport.Sender].
func (*Sender) Window() int { return window }

// Close implements [transport.Sender].
func (*Sender) Close(context.Context) error { return nil }

// Capabilities declares what it is and can do.
func (s *Sender) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: addressOf(s.path)}
}

// addressOf takes the path for a subject, so that a source also knows a link to its file.
func addressOf(path string) transport.Address {
	name := "file:" + filepath.ToSlash(path)
	receives := func(other string) bool { return other == path || sameFile(other, path) }
	return transport.Address{Identity: name, Display: name, Server: "file:", Subject: path, Receives: receives}
}

func sameFile(a, b string) bool {
	one, errA := os.Stat(a)
	other, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(one, other)
}
