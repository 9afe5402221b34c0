package auditcmd

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/bridgectl/bridgectl/analyzers/allowlist"
	"github.com/bridgectl/bridgectl/audit"
)

// An annotation is a finding or a stale entry, as a code host wants it.
type annotation struct {
	rule, message, help string
	file                string // slash-separated, from the top of the repository
	line                int
	column, endColumn   int // in UTF-16 units, the end excluded; 0 for the whole line
	fingerprint         string
}

func annotations(r *audit.Result) (all []annotation) {
	prefix, seen := repositoryPrefix(r.Root), twins{}

	// Allowed findings take their turn, so that allowing one twin does not
	// hand its fingerprint to the next.
	findings := slices.Concat(r.Findings, r.Allowed)
	slices.SortFunc(findings, func(a, b audit.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Offset, b.Offset))
	})
	for i := range findings {
		f := &findings[i]
		rule, file, start := f.Rule.Name, path.Join(prefix, f.File), f.Column-1
		fingerprint := seen.fingerprint(rule, file, f.Code)
		if !f.Allowed {
			all = append(all, annotation{
				rule: rule, message: f.Message, help: f.Help(), fingerprint: fingerprint,
				file: file, line: f.Line, column: columnAfter(f.Text[:start]), endColumn: columnAfter(f.Text[:start+f.Width]),
			})
		}
	}
	for _, s := range r.Stale {
		all = append(all, annotation{
			rule: audit.StaleRule, message: staleMessage(s), help: staleHelp,
			fingerprint: seen.fingerprint(audit.StaleRule, path.Join(prefix, s.Path), s.Code),
			file:        path.Join(prefix, s.List), line: s.ListLine,
		})
	}
	return all
}

func (a *annotation) text() string { return a.message + "\nhelp: " + a.help }

// columnAfter is the column that follows the start of a line. A byte order
// mark is no part of the text.
func columnAfter(start string) int {
	return 1 + len(utf16.Encode([]rune(strings.TrimPrefix(start, "\uFEFF"))))
}

// twins counts the places that have the same rule, file and code.
type twins map[[sha256.Size]byte]int

// fingerprint identifies the next such place by all but its position and layout.
func (t twins) fingerprint(rule, file, code string) string {
	sum := sha256.Sum256([]byte(rule + "\x00" + file + "\x00" + allowlist.Key(code)))
	t[sum]++
	return fmt.Sprintf("%x:%d", sum[:16], t[sum])
}

// repositoryPrefix is the slash path from the top of the repository to root.
// It is empty outside a repository.
func repositoryPrefix(root string) (prefix string) {
	for dir := root; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return prefix
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		prefix = path.Join(filepath.Base(dir), prefix)
	}
}
