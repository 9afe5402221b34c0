package file

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"
)

// A survey is the files that a tail could go on with.
type survey struct {
	folder
	live   *segment      // the one that has the source's name, or nil
	unread []*segment    // the others, oldest first
	done   []fingerprint // of those that are not to be read
}

// survey opens the files, which release closes again.
func (t *tail) survey() (*survey, error) {
	v := &survey{folder: folderOf(t.path)}
	t.opening.Lock()
	for len(t.appeared) > 0 {
		t.held = append(t.held, <-t.appeared)
	}
	live, others, err := v.open()
	t.opening.Unlock()
	if err != nil {
		return nil, err
	}
	v.live, v.unread = live, others
	slices.SortFunc(v.unread, v.byAge)
	if t.current != nil {
		v.claim(t.current, t.rotated.Done)
	}

	held := t.held
	t.held = nil
	for _, h := range held {
		switch {
		case h.is(live):
			t.held = append(t.held, h)
		case h.is(t.current) || h.is(t.previous):
			h.close()
		default:
			_ = h.look() // if it cannot be read, reading it will say so
			v.claim(h, t.rotated.Done)
			v.unread = append(v.unread, h)
		}
	}
	slices.SortStableFunc(v.unread, v.byAge)

	done := slices.Clone(t.rotated.Done)
	v.skip(func(s *segment) bool {
		i := slices.Index(done, s.fingerprint())
		if i < 0 {
			i = slices.IndexFunc(done, s.fingerprint().cameFrom)
		}
		if i >= 0 {
			done = slices.Delete(done, i, i+1)
		}
		return i >= 0 || s.is(t.previous) || s.is(live) || s.isEmpty()
	})
	return v, nil
}

// claim takes a file that is open already out of the survey, or else what it was compressed to, and notes its name.
func (v *survey) claim(open *segment, done []fingerprint) {
	open.restat()
	i := slices.IndexFunc(v.unread, open.is)
	if i < 0 && !open.is(v.live) {
		i = slices.IndexFunc(v.unread, func(s *segment) bool {
			return s.fingerprint().cameFrom(open.fingerprint()) && !slices.Contains(done, s.fingerprint())
		})
	}
	if i >= 0 {
		open.name = v.unread[i].name
		v.unread[i].close()
		v.unread = slices.Delete(v.unread, i, i+1)
	}
}

func (t *tail) release(v *survey) {
	for _, s := range append(v.unread, v.live) {
		switch {
		case s == nil || s == t.current:
		case s.held:
			t.held = append(t.held, s)
		default:
			s.close()
		}
	}
}

// skip takes files for read.
func (v *survey) skip(which func(*segment) bool) {
	v.unread = slices.DeleteFunc(v.unread, func(s *segment) bool {
		if !which(s) {
			return false
		}
		v.done = append(v.done, s.fingerprint())
		s.close()
		return true
	})
}

// copyOf returns the oldest file with the content that a mark was made in, at that mark, or nil.
func (v *survey) copyOf(m mark) *segment {
	if m.File == "" && v.live != nil && v.live.seek(m) == nil {
		return v.live
	}
	for _, s := range v.unread {
		if s.unreadable == nil && s.seek(m) == nil {
			return s
		}
	}
	return nil
}

// resume finds the files of a position, which was stored at a time, or never.
func (t *tail) resume(p position, stored time.Time) error {
	f := folderOf(t.path)
	known := p.Rotated != nil && p.Rotated.Folder == f.identity()
	if known {
		t.rotated = p.Rotated
		t.current = f.find(p.mark)
		t.previous = f.find(p.Rotated.Previous)
	} else {
		t.rotated = &rotated{Folder: f.identity()}
		p.File = ""
	}
	if t.current == nil && p.HeadSize > 0 {
		t.missing = &segment{at: p.mark}
	}
	v, err := t.survey()
	if err != nil {
		return err
	}
	defer t.release(v)
	if v.live != nil && p.Offset == 0 && t.rotated.Previous.Offset == 0 {
		if err := v.live.checkFormat(); err != nil {
			return err
		}
	}
	if known {
		t.checkRefill(v)
		return nil
	}
	if t.missing != nil {
		t.current = v.copyOf(p.mark)
	}
	if t.current != nil {
		t.missing = nil
	}
	v.skip(func(s *segment) bool {
		if t.current == nil {
			return stored.IsZero() || s.info.ModTime().Before(stored)
		}
		return t.current == v.live || v.byAge(s, t.current) < 0
	})
	t.rotated.Done = v.done
	if stored.IsZero() && v.live != nil && !v.live.isEmpty() {
		t.current = v.live
	}
	return nil
}

// checkRefill goes on in a copy of the current file, if that was emptied and has been refilled alike up to its mark.
func (t *tail) checkRefill(v *survey) {
	if v.live == nil || !v.live.is(t.current) {
		return
	}
	for _, s := range v.unread {
		copied := s.unreadable == nil && v.suffixed.MatchString(filepath.Base(s.name)) && s.seek(t.current.at) == nil
		if copied && !v.live.hasEndOf(s) {
			t.current.close()
			t.current = s
			return
		}
	}
}

// skipToEnd is resume for a tail that wants only new lines.
func (t *tail) skipToEnd() error {
	if err := t.resume(position{}, time.Time{}); err != nil || t.current == nil {
		return err
	}
	return t.current.skipLines()
}

// moveOn makes the next file the current one, and reports whether there is one.
// An empty file is not: its writer may still be adding to the one before.
func (t *tail) moveOn(ctx context.Context) (moved bool, err error) {
	v, err := t.survey()
	if err != nil {
		return false, err
	}
	defer t.release(v)
	if t.missing != nil {
		t.findMissing(v)
		return t.missing == nil, nil
	}

	infixed := t.current != nil && v.infixed.MatchString(filepath.Base(t.current.name))
	v.skip(func(s *segment) bool {
		name := filepath.Base(s.name)
		return !s.held && !v.suffixed.MatchString(name) && (!infixed || !v.infixed.MatchString(name))
	})
	next := v.live
	if len(v.unread) > 0 {
		next = v.unread[0]
	}
	if next == nil || next.is(t.current) || next.isEmpty() || t.awaitsEmptying(v.live, next) {
		return false, nil
	}
	if t.current != nil {
		t.readPrevious(ctx)
		if err := t.read(ctx, t.current, true); err != nil {
			return false, err
		}
		t.current.restat()
		v.done = append(v.done, t.current.fingerprint())
		t.previous.close()
		t.previous = t.current
	}
	t.rotated = &rotated{Folder: t.rotated.Folder, Done: v.done}
	if t.previous != nil {
		t.rotated.Previous = t.previous.at
	}
	t.current, t.caughtUp = next, false
	t.acks.Add(t.position())()
	return true, nil
}

// emptyingTakes is how long after its copy is written a file may still be about to be emptied.
const emptyingTakes = 2 * time.Second

// awaitsEmptying reports whether next is a fresh copy of lines that are still in the live file.
func (t *tail) awaitsEmptying(live, next *segment) bool {
	if live == nil || next == live || next.unreadable != nil || !bytes.HasPrefix(live.head, next.head) || !live.hasEndOf(next) {
		return false
	}
	if t.copy != next.fingerprint() {
		t.copy, t.copySeen = next.fingerprint(), t.clock.Now()
	}
	return t.clock.Now().Sub(t.copySeen) < emptyingTakes
}

// findMissing goes on in a copy of the missing file, or gives that up once another has its place.
func (t *tail) findMissing(v *survey) {
	m := t.missing
	t.current = v.copyOf(m.at)
	if t.current == nil && v.live == nil && len(v.unread) == 0 {
		return
	}
	t.missing = nil
	if t.current != nil {
		return
	}
	// Between the making of a copy and the emptying of the file, more may have been read than the copy has.
	if len(v.unread) > 0 && v.live != nil && v.live.at.File == m.at.File && v.unread[0].isStartOf(m) {
		t.rotated = &rotated{Folder: t.rotated.Folder, Done: append(v.done, v.unread[0].fingerprint()), Previous: t.rotated.Previous}
	}
	if t.caughtUp {
		t.log.Warn("the file was emptied or written anew; reading it from its start", "file", t.path)
	} else {
		t.lose(t.path, m.at.Offset, errors.New("the file was emptied, replaced or deleted, and no copy is beside it"))
	}
	t.acks.Add(t.position())()
}

// isStartOf reports whether s begins as the other file did, and ends before the other's mark.
func (s *segment) isStartOf(other *segment) bool {
	alike := other.at.begins(s.head) || bytes.HasPrefix(other.head, s.head)
	return alike && s.unreadable == nil && s.size() < other.at.Offset
}
