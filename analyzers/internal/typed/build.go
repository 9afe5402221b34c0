package typed

import (
	"bytes"
	"fmt"
	gobuild "go/build"
	"io"
	"regexp"
	"slices"
	"strings"
)

// A build is a choice of system and tags. Where several files declare a name,
// a declaration is judged with those of a build that includes its own file.
type build struct{ context gobuild.Context }

// defaultBuild is the same on every machine, so that the verdicts are too.
var defaultBuild = newBuild("linux", []string{"amd64"})

func newBuild(system string, tags []string) *build {
	return &build{gobuild.Context{GOOS: system, Compiler: "gc", BuildTags: tags, ReleaseTags: gobuild.Default.ReleaseTags}}
}

func (b *build) includes(f *File) bool {
	if !strings.Contains(strings.TrimSuffix(f.Name, "_test.go"), "_") && !f.Header().Constrained {
		return true
	}
	return f.builds.Get(b, func() bool { return b.match(f) })
}

func (b *build) match(f *File) bool {
	context := b.context
	context.OpenFile = func(string) (io.ReadCloser, error) {
		text, err := f.Text()
		return io.NopCloser(bytes.NewReader(text)), err
	}
	ok, err := context.MatchFile("", f.Name)
	return ok && err == nil
}

var (
	systems    = strings.Fields("linux darwin windows freebsd netbsd openbsd dragonfly solaris illumos aix android ios plan9 js wasip1 zos")
	constraint = regexp.MustCompile(`(?m)^//go:build (.*)$`)
	tagName    = regexp.MustCompile(`!?[\pL\d_.]+`)
)

// maxTags bounds the tags whose combinations findBuild tries.
const maxTags = 6

// findBuild returns a build that includes f: the default one if it can.
func (f *File) findBuild() *build {
	if defaultBuild.includes(f) {
		return defaultBuild
	}
	tags := tagsOf(f)
	for _, system := range systems {
		for chosen := range 1 << len(tags) {
			var some []string
			for i, tag := range tags {
				// The first tag, the architecture, is on unless it is chosen.
				if (chosen&(1<<i) != 0) != (i == 0) {
					some = append(some, tag)
				}
			}
			if b := newBuild(system, some); b.match(f) {
				return f.Folder.tree.builds.Get(fmt.Sprint(system, some), func() *build { return b })
			}
		}
	}
	return defaultBuild
}

// tagsOf returns the tags, other than systems, that f may ask for.
func tagsOf(f *File) []string {
	stem := strings.TrimSuffix(strings.TrimSuffix(f.Name, ".go"), "_test")
	tags := []string{"amd64", stem[strings.LastIndex(stem, "_")+1:]}
	text, _ := f.Text()
	if line := constraint.FindSubmatch(text); line != nil {
		tags = append(tags, tagName.FindAllString(string(line[1]), -1)...)
	}
	tags = slices.DeleteFunc(tags, func(tag string) bool {
		return tag == "unix" || strings.HasPrefix(tag, "!") || slices.Contains(systems, tag)
	})
	return tags[:min(len(tags), maxTags)]
}
