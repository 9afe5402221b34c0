package timing

import (
	"bytes"
	"cmp"
	"go/token"
	"maps"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/internal/outline"
	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// A vocabulary is the names through which one package's code can reach a wait,
// its own and those of all that it imports. It only spares work: code that has
// none of them is not parsed, and types judge the code that has.
type vocabulary struct {
	// timers may be, hold or return a timer channel.
	timers holders
	// sleepers are functions whose own waits the audit does not report.
	sleepers nameSet
	// endless are functions and variables that may give a context that never ends.
	endless nameSet
	// bubbles says that something may start a synctest bubble.
	bubbles bool
	// timerOffsets are the places at which the package's files mention timers.
	timerOffsets map[*typed.File][]int
	// partial says that a cycle of imports was cut on the way here.
	partial bool
}

// timerNames are how clocks spell their channels, those that the audit knows
// nothing of included.
var timerNames = []string{"After", "Tick", "C", "Chan"}

type packageKey struct {
	folder *typed.Folder
	name   string
	tests  bool
}

// vocabularyOf returns the vocabulary of the package that f belongs to.
func (s *scope) vocabularyOf(f *typed.File) *vocabulary {
	return s.vocabulary(packageKey{f.Folder, f.Header().Package, f.IsTest()})
}

func (s *scope) vocabulary(key packageKey) *vocabulary {
	if v, ok := s.words[key]; ok {
		return v
	}
	if v, ok := s.vocabularies.Load(key); ok {
		return v.(*vocabulary)
	}
	// Two goroutines may both get here. To wait for the other could deadlock.
	s.words[key] = &vocabulary{partial: true}
	v := &vocabulary{
		timers:   holders{values: namesOf(timerNames...), types: nameSet{}, instants: namesOf("Time")},
		sleepers: nameSet{},
		endless:  nameSet{},
	}
	files := slices.DeleteFunc(slices.Clone(key.folder.Files), func(f *typed.File) bool {
		return f.IsTest() != key.tests || !key.tests && f.Header().Package != key.name
	})
	s.inherit(v, files)
	if key.tests {
		tested := s.vocabulary(packageKey{key.folder, key.name, false})
		v.add(tested, func(string) bool { return true })
		v.bubbles = v.bubbles || tested.bubbles
		v.findTimers(files)
	} else {
		files = slices.DeleteFunc(files, func(f *typed.File) bool { return f.Header().Generated && !f.Imports("time") })
		v.findTimers(files)
		s.findEndless(v, files)
		s.findSleepers(v, slices.DeleteFunc(files, func(f *typed.File) bool { return !s.hidesWaits(f) }))
	}
	s.words[key] = v
	if !v.partial {
		s.vocabularies.Store(key, v)
	}
	return v
}

// hidesWaits reports whether a file's waits are reported at their callers.
func (s *scope) hidesWaits(f *typed.File) bool {
	kind := s.kindOf(f)
	return kind == policy.Clock || kind == policy.Skipped
}

// inherit adds the names that the files can use from other packages.
func (s *scope) inherit(v *vocabulary, files []*typed.File) {
	seen := map[string]bool{}
	for _, f := range files {
		for _, i := range f.Header().Imports {
			v.bubbles = v.bubbles || s.startsBubble(f, i)
			if seen[i.Path] {
				continue
			}
			seen[i.Path] = true
			folder, name := s.program.Resolve(f, i.Path)
			if folder == nil {
				continue
			}
			imported := s.vocabulary(packageKey{folder, name, false})
			v.add(imported, token.IsExported)
			library := s.catalog[i.Path]
			if library == nil {
				v.bubbles = v.bubbles || imported.bubbles
				continue
			}
			for _, name := range library.Waits {
				if !needsContext(folder, name) {
					v.sleepers[lastName(name)] = true
				}
			}
		}
	}
}

// startsBubble reports whether f may use an import to start a bubble.
func (s *scope) startsBubble(f *typed.File, i outline.Import) bool {
	library := s.catalog[i.Path]
	return library != nil && slices.ContainsFunc(library.Bubbles, func(name string) bool {
		if name == lastName(name) && i.Name != "." {
			return len(f.Mentions(cmp.Or(i.Name, library.Name())+"."+name)) > 0
		}
		return true
	})
}

// needsContext reports whether a library's helper takes a context. Then only an
// endless context makes it a finding, and those are searched for in any case.
func needsContext(library *typed.Folder, name string) bool {
	for _, f := range library.Files {
		for _, d := range f.Decls() {
			if d.Keyword == token.FUNC && d.Name() == name {
				return outline.Has(d.Text()[:d.Body-d.Start], ".Context")
			}
		}
	}
	return false
}

func (v *vocabulary) add(other *vocabulary, visible func(name string) bool) {
	take := func(into, from nameSet) {
		for name := range from {
			if visible(name) {
				into[name] = true
			}
		}
	}
	take(v.timers.values, other.timers.values)
	take(v.timers.types, other.timers.types)
	take(v.timers.instants, other.timers.instants)
	take(v.endless, other.endless)
	take(v.sleepers, other.sleepers)
	v.partial = v.partial || other.partial
}

// findTimers adds the names that the files declare with a timer channel's type
// or value, and then those that are declared with these.
func (v *vocabulary) findTimers(files []*typed.File) {
	v.findInstants(files)
	v.timerOffsets = map[*typed.File][]int{}
	words := slices.Concat(v.timers.values.sorted(), v.timers.types.sorted())
	for first := true; len(words) > 0; first = false {
		var next []string
		for _, f := range files {
			offsets := timerMentions(f, words)
			if first {
				text, _ := f.Text()
				offsets = slices.AppendSeq(offsets, outline.TimeChannels(text, v.timers.instants.has))
			}
			slices.Sort(offsets)
			v.timerOffsets[f] = append(v.timerOffsets[f], offsets...)
			for _, d := range f.DeclsAt(offsets) {
				first, _ := slices.BinarySearch(offsets, d.Start)
				if offsets[first] < d.Body && d.Signature() != nil {
					next = append(next, v.timers.grow(d.Signature())...)
				}
			}
		}
		words = next
	}
}

// findInstants adds the aliases that the files declare for time.Time.
func (v *vocabulary) findInstants(files []*typed.File) {
	for _, f := range files {
		if !f.Imports("time") {
			continue
		}
		for _, d := range f.DeclsAt(f.Mentions("= time.Time")) {
			if d.Keyword == token.TYPE {
				v.timers.instants[d.Names[0]] = true
			}
		}
	}
}

// findEndless adds the variables that are set to an endless context, and the
// functions that return a context from one place.
func (s *scope) findEndless(v *vocabulary, files []*typed.File) {
	for _, f := range files {
		for _, d := range f.DeclsAt(f.Mentions(s.importedWords(f, endless)...)) {
			signature, body := d.Text()[:d.Body-d.Start], d.Text()[d.Body-d.Start:]
			isVariable := d.Keyword == token.VAR && !outline.Has(signature, "func")
			isMaker := bytes.HasSuffix(bytes.TrimSpace(signature), []byte("Context")) && bytes.Count(body, []byte("return")) == 1
			if isVariable || isMaker {
				maps.Copy(v.endless, namesOf(d.Names...))
			}
		}
	}
}

// endlessWords returns the names by which f may get a context that never ends.
func (s *scope) endlessWords(f *typed.File) []string {
	return append(s.importedWords(f, endless), s.vocabularyOf(f).endless.sorted()...)
}

// timerMentions searches f for the names of timers.
func timerMentions(f *typed.File, words []string) (offsets []int) {
	for _, word := range words {
		// These two are also common as the names of types and of cgo's package.
		switch word {
		case "C":
			word = ".C"
		case "Chan":
			word = ".Chan("
		}
		offsets = append(offsets, f.Mentions(word)...)
	}
	return offsets
}

// findSleepers adds the functions that mention a wait, and then their callers.
func (s *scope) findSleepers(v *vocabulary, files []*typed.File) {
	words := slices.Concat([]string{"Sleep"}, v.sleepers.sorted())
	for first := true; len(words) > 0; first = false {
		var next []string
		for _, f := range files {
			offsets := f.Mentions(words...)
			if first {
				offsets = append(offsets, v.timerOffsets[f]...)
			}
			for _, d := range f.DeclsAt(offsets) {
				if name := d.Names[0]; !v.sleepers[name] && s.mayBlock(d, words) {
					v.sleepers[name] = true
					next = append(next, name)
				}
			}
		}
		words = next
	}
}

// mayBlock reports whether a function that mentions a timer or a sleeper may wait
// for it. A select outside the Clock passes unless it has only one receive,
// since generated clients have many, in methods with the commonest names.
func (s *scope) mayBlock(d *typed.Decl, sleepers []string) bool {
	body := d.Text()[d.Body-d.Start:]
	if d.Keyword == token.VAR {
		body = d.Text() // its value may be a function
	}
	if outline.Has(body, sleepers...) {
		return true
	}
	hasWayOut := outline.Has(body, "select") && bytes.Count(body, []byte("<-")) > 1
	return outline.Receives(body) && (!hasWayOut || s.kindOf(d.File) == policy.Clock)
}
