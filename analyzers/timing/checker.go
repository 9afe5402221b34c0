package timing

import (
	"fmt"
	"path"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing/internal/source"
)

// A Checker runs the rules over one folder at a time. It is the engine behind
// [Analyzer] and every other driver. Its zero value is ready; it reuses its
// memory, and so is not safe for concurrent use.
type Checker struct {
	// Measure asks for [Finding.Sleeps], which may take more parsing.
	Measure bool

	folder source.Folder
}

// A Folder is what a [Checker] is asked to check.
type Folder struct {
	Policy *policy.Policy
	Path   string   // absolute, at or below the policy's root
	Names  []string // all its Go files, sorted, whatever their build tags

	// Wanted selects the files to report on. The rest only give names meaning.
	Wanted func(name string, kind policy.Kind) bool
	// Text holds the files that are not to be read from disk.
	Text map[string][]byte
}

// A File is the verdict on one file.
type File struct {
	Path     string // from the policy's root, with slashes
	Kind     policy.Kind
	Findings []Finding // in source order, allowed ones included
	Err      error     // why there is no verdict, on it or on a file that needs it
}

// Check returns the verdicts on the wanted files that are not generated, and
// on any other file that they depend on and that is unreadable.
func (c *Checker) Check(folder Folder) []File {
	c.folder.Reset(folder.Path, folder.Names)
	dir := folder.Policy.Rel(folder.Path)
	units := make([]unit, len(folder.Names))
	for i, f := range c.folder.Files {
		f.Src = folder.Text[f.Name]
		u := &units[i]
		u.source, u.Path = f, path.Join(dir, f.Name)
		u.Kind = folder.Policy.Kind(u.Path)
		u.wanted = u.Kind != policy.Skipped && folder.Wanted(f.Name, u.Kind) && f.Read() && !f.Generated
	}

	s := &shared{measure: c.Measure, bubbles: map[string]*bubbles{}}
	for _, kind := range []policy.Kind{policy.Production, policy.Test} {
		checkKind(s, folder.Policy, kind, units)
	}

	var files []File
	for _, u := range units {
		if u.Err = u.source.Err; u.wanted || u.Err != nil && u.Kind != policy.Skipped && !u.source.Generated {
			files = append(files, u.File)
		}
	}
	return files
}

// A unit is a file on its way to a verdict.
type unit struct {
	File
	source   *source.File
	wanted   bool
	mentions []mention
}

func checkKind(s *shared, p *policy.Policy, kind policy.Kind, units []unit) {
	enabled := slices.DeleteFunc(Rules(), func(r *Rule) bool { return r.Applies != kind || !p.Enabled(r.Name, !r.OptIn) })
	if len(enabled) == 0 || !slices.ContainsFunc(units, func(u unit) bool { return u.wanted && u.Kind == kind }) {
		return
	}
	// A timer channel may be stored by a file that is not wanted.
	needsHolders := slices.Contains(enabled, UncancellableWait)
	var storing []*source.File
	for i := range units {
		u := &units[i]
		if u.Kind != kind || !u.wanted && !needsHolders || !u.source.Read() || u.source.Generated {
			continue
		}
		u.mentions = mentionsIn(u.source, enabled)
		if needsHolders && slices.ContainsFunc(u.mentions, func(m mention) bool { return slices.Contains(channelWords, m.word) }) && u.source.Parse() {
			storing = append(storing, u.source)
		}
	}
	s.holders = holdersIn(storing)

	for i := range units {
		u := &units[i]
		if !u.wanted || u.Kind != kind {
			continue
		}
		offsets := mayWaitOn(u.source.Src, s.holders)
		for _, m := range u.mentions {
			offsets = append(offsets, m.offset)
		}
		if (offsets != nil || wide(u.source.Src)) && u.source.Parse() {
			slices.Sort(offsets)
			u.Findings = (&pass{shared: s, file: u.source}).run(enabled, offsets)
			allow(p, &u.File)
		}
	}
}

// allow matches a file's findings with the entries for it.
func allow(p *policy.Policy, file *File) {
	list, name := p.List(file.Kind)
	sites := sitesOf(file.Findings)
	entries := list.Match(file.Path, sites)
	site := 0
	for i := range file.Findings {
		f := &file.Findings[i]
		if f.Line != sites[site].Line {
			site++
		}
		f.Site, f.Entry = sites[site], entries[site]
		f.Allowed = f.Entry != nil && (f.Entry.Class != "" || !p.Strict())
		if f.Entry != nil && !f.Allowed {
			f.Message += fmt.Sprintf(`; its entry at %s:%d has no "CLASS: reason", which strict requires`, name, f.Entry.ListLine)
		}
	}
}
