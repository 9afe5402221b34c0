package audit

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/bridgectl/bridgectl/analyzers/allowlist"
)

// IsJustified reports whether a person has given a reason for the finding's entry.
func (f *Finding) IsJustified() bool {
	return f.Entry != nil && f.Entry.Class != "" && f.Entry.Class != baseline.Class
}

// A Rewrite is a file's text before and after a change that has yet to be saved.
type Rewrite struct{ Old, New []byte }

// FollowRewrites returns the changes that keep the lists true to rewritten files, by
// absolute path. An entry goes if its finding does, and follows it if its code changes.
func FollowRewrites(files map[string]Rewrite) ([]ListChange, error) {
	if len(files) == 0 {
		return nil, nil
	}
	opts := Options{Paths: slices.Sorted(maps.Keys(files))}
	before, err := Run(opts)
	if err != nil {
		return nil, err
	}
	opts.overlay = map[string][]byte{}
	for path, f := range files {
		opts.overlay[path] = f.New
	}
	after, err := Run(opts)
	if err != nil {
		return nil, err
	}

	e := editor{}
	for _, s := range after.Stale {
		if !slices.ContainsFunc(before.Stale, func(old Stale) bool { return old.List == s.List && old.ListLine == s.ListLine }) {
			l := e.open(s.list)
			l.draft.Remove(s.Entry)
			l.Removed++
		}
	}
	origins := map[string]func(int) (int, int){}
	for _, f := range perSite(after.Findings) {
		if origins[f.File] == nil {
			origins[f.File] = files[filepath.Join(after.Root, filepath.FromSlash(f.File))].Origins()
		}
		first, last := origins[f.File](f.Line)
		i := slices.IndexFunc(before.Allowed, func(old Finding) bool { return old.File == f.File && first <= old.Line && old.Line <= last })
		if i < 0 || f.Entry != nil {
			continue
		}
		add := (*allowlist.Draft).Add
		if before.Allowed[i].Entry.Headed {
			add = (*allowlist.Draft).AddUnder
		}
		e.allow(after, []*Finding{f}, before.Allowed[i].Entry.Justification, add)
	}
	return e.changes(after)
}

// Origins returns a function from a line of the new text to the lines of the old that it came from.
func (r Rewrite) Origins() func(line int) (first, last int) {
	type hunk struct{ oldStart, oldLines, newLines int }
	var hunks []hunk
	line, done := 1, 0
	for _, e := range udiff.Lines(string(r.Old), string(r.New)) {
		line += bytes.Count(r.Old[done:e.Start], []byte("\n"))
		done = e.Start
		hunks = append(hunks, hunk{line, bytes.Count(r.Old[e.Start:e.End], []byte("\n")), bytes.Count([]byte(e.New), []byte("\n"))})
	}
	return func(line int) (first, last int) {
		for _, h := range hunks {
			switch into := line - h.oldStart; {
			case into < 0:
				return line, line
			case into < h.newLines && h.oldLines == h.newLines:
				return line, line
			case into < h.newLines:
				return h.oldStart, h.oldStart + h.oldLines - 1
			}
			line -= h.newLines - h.oldLines
		}
		return line, line
	}
}
