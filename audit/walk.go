package audit

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
)

// A walker lists the folders of a tree depth first, and checks them in parallel.
type walker struct {
	opts    Options
	top     *policy.Policy
	targets pathSet

	checker *timing.Checker
	checks  errgroup.Group

	mu       sync.Mutex
	policies []*policy.Policy
	verdicts []verdict
	failures []failure
	sawGo    bool
	skipped  Skipped
	unread   pathSet // the folders that were skipped

	matchedGlobs sync.Map // has each policy.Glob that has matched as a key
}

type verdict struct {
	timing.File
	policy *policy.Policy
	rel    string // from the top root
}

func (v *verdict) finding(f timing.Finding) Finding {
	return Finding{Finding: f, File: v.rel, list: listRef{v.policy, v.Kind}, path: v.Path}
}

// A failure is a file or folder that could not be judged.
type failure struct {
	path string
	err  error
}

func walk(opts Options, top *policy.Policy, targets pathSet) *walker {
	w := &walker{opts: opts, top: top, targets: targets, policies: []*policy.Policy{top}, unread: pathSet{}}
	w.checker = timing.NewChecker(opts.overlay)
	w.checker.Measure = opts.Measure
	w.checker.Overlaps = len(opts.Rules) > 0
	w.checks.SetLimit(runtime.GOMAXPROCS(0))
	starts := pathSet{}
	for path := range targets {
		if parent := filepath.Dir(path); parent != path && targets.covers(parent) {
			continue
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			path = filepath.Dir(path)
		}
		starts[path] = true
	}
	for _, dir := range slices.Sorted(maps.Keys(starts)) {
		w.visit(top, dir)
	}
	_ = w.checks.Wait() // a check records its failures
	return w
}

// visit starts the checks of a folder and of those below it.
func (w *walker) visit(p *policy.Policy, dir string) {
	entries, err := os.ReadDir(dir)
	if err == nil && dir != p.Root && slices.ContainsFunc(entries, mayMarkRoot) && policy.IsRoot(dir) {
		p, err = w.enter(dir)
	}
	if err != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.failures = append(w.failures, failure{dir, err})
		return
	}

	w.matchGlobs(p, dir, entries)
	whole := w.targets.covers(dir)
	w.checks.Go(func() error {
		w.check(p, dir, entries, whole)
		return nil
	})
	for _, e := range entries {
		sub := filepath.Join(dir, e.Name())
		switch {
		case !whole && !w.targets[sub]:
		case p.Skips(p.Rel(sub)):
			w.skip(p, sub, e)
		case e.IsDir() && whole:
			w.visit(p, sub)
		}
	}
}

// check judges the files of one folder: all of them if whole is set, and else the targets.
func (w *walker) check(p *policy.Policy, dir string, entries []fs.DirEntry, whole bool) {
	passedOver := false
	files := w.checker.Check(timing.Folder{
		Policy: p, Path: dir, Entries: entries,
		Wanted: func(name string, kind policy.Kind) bool {
			targeted := whole || w.targets[filepath.Join(dir, name)]
			passedOver = passedOver || targeted && !w.opts.selects(kind)
			return targeted && w.opts.selects(kind)
		},
	})
	w.record(p, files, passedOver)
}

func mayMarkRoot(e fs.DirEntry) bool { return e.Name() == "audit" || e.Name() == ".git" }

// enter loads the policy of a root inside the tree, which governs what is
// below it here as it does under go vet.
func (w *walker) enter(root string) (*policy.Policy, error) {
	p, err := timing.LoadPolicy(root)
	if err == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.policies = append(w.policies, p)
	}
	return p, err
}

func (w *walker) record(p *policy.Policy, files []timing.File, passedOver bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sawGo = w.sawGo || passedOver
	for _, f := range files {
		w.sawGo = w.sawGo || !f.Generated
		switch {
		case f.Generated:
			w.skipped.GeneratedFiles++
		case f.Err != nil:
			w.failures = append(w.failures, failure{p.Path(f.Path), f.Err})
		case p == w.top:
			w.verdicts = append(w.verdicts, verdict{f, p, f.Path})
		default:
			w.verdicts = append(w.verdicts, verdict{f, p, w.top.Rel(p.Path(f.Path))})
		}
	}
}
