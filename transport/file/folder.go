package file

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A folder is where a file is rotated.
type folder struct {
	dir, base string
	// suffixed matches in.jsonl.1 and in.jsonl-20260102.gz. infixed matches
	// in.1.jsonl and in-2026-01-02.jsonl, which may as well be unrelated files.
	suffixed, infixed *regexp.Regexp
}

// folderOf follows a link, since it is the file that is rotated.
func folderOf(path string) folder {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	const stamp, compressed = `[._-](\d[\dTZ:._-]*)`, `(?:\.(?:gz|bz2|lz4|xz|zip|zst))?$`
	dir, base := filepath.Split(path)
	name := strings.ToValidUTF8(base, "\uFFFD") // as a pattern sees it
	ext := filepath.Ext(name)
	return folder{
		dir: dir, base: base,
		suffixed: regexp.MustCompile("^" + regexp.QuoteMeta(name) + stamp + compressed),
		infixed:  regexp.MustCompile("^" + regexp.QuoteMeta(strings.TrimSuffix(name, ext)) + stamp + regexp.QuoteMeta(ext) + compressed),
	}
}

func (f folder) identity() string {
	dir, err := os.Open(f.dir)
	if err != nil {
		return ""
	}
	defer dir.Close()
	return identity(dir)
}

// names returns those in the folder. One that cannot be listed shows no rotated files.
func (f folder) names() (names []string) {
	entries, _ := os.ReadDir(f.dir)
	for _, e := range entries {
		if e.Type().IsRegular() {
			names = append(names, e.Name())
		}
	}
	return names
}

// related returns the file, and those that are named after it.
func (f folder) related() map[string]os.FileInfo {
	files := map[string]os.FileInfo{}
	for _, name := range append(f.names(), f.base) {
		named := strings.HasPrefix(name, f.base) && !strings.HasSuffix(name, ".offset") || f.infixed.MatchString(name)
		if !named {
			continue
		}
		original := strings.TrimSuffix(name, filepath.Ext(name))
		if filepath.Ext(name) == ".gz" && original != f.base && files[original] != nil {
			continue // it is still being compressed
		}
		if info, err := os.Stat(f.dir + name); err == nil {
			files[name] = info
		}
	}
	return files
}

// open returns the file, if it is there, and those that are named after it, as they all were at one time.
func (f folder) open() (live *segment, others []*segment, err error) {
	before := f.related()
	for name, info := range before {
		s, openErr := openSegment(f.dir + name)
		switch {
		case errors.Is(openErr, os.ErrPermission) && name != f.base:
			others = append(others, &segment{name: f.dir + name, info: info, unreadable: openErr})
		case openErr != nil:
			err = openErr
		case name == f.base:
			live = s
		default:
			others = append(others, s)
		}
	}
	steady := maps.EqualFunc(before, f.related(), os.SameFile)
	if steady && err == nil {
		return live, others, nil
	}
	closeAll(append(others, live))
	if !steady {
		return f.open()
	}
	return nil, nil, err
}

func closeAll(segments []*segment) {
	for _, s := range segments {
		s.close()
	}
}

// find returns the file that a mark was made in, under whatever name, or nil.
func (f folder) find(m mark) *segment {
	if m.File == "" {
		return nil
	}
	names := f.names()
	for _, name := range slices.Insert(names, 0, f.base) {
		s, err := openSegment(f.dir + name)
		if err == nil && s.at.File == m.File && s.seek(m) == nil {
			return s
		}
		s.close()
	}
	return nil
}

// stamp returns the number or the date in the name of a rotated file.
func (f folder) stamp(s *segment) string {
	for _, pattern := range []*regexp.Regexp{f.suffixed, f.infixed} {
		if match := pattern.FindStringSubmatch(filepath.Base(s.name)); match != nil {
			return match[1]
		}
	}
	return ""
}

// byAge puts the oldest first. Of two written at once, that has the higher number, or the earlier date.
func (f folder) byAge(a, b *segment) int {
	byName := cmp.Compare(f.stamp(a), f.stamp(b))
	m, errA := strconv.ParseUint(f.stamp(a), 10, 16)
	n, errB := strconv.ParseUint(f.stamp(b), 10, 16)
	if errA == nil && errB == nil {
		byName = cmp.Compare(n, m)
	}
	return cmp.Or(a.info.ModTime().Compare(b.info.ModTime()), byName)
}
