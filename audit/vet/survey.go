package vet

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
)

// A surveyor judges the folders of modules, each under the policy that
// [timing.CheckPackage] would find for it. Unlike the audit's walk, it enters
// excluded folders, which may hold a root, and no other module.
type surveyor struct {
	checker *timing.Checker
	checks  errgroup.Group

	mu    sync.Mutex
	facts []string
}

// survey audits modules. It returns a sorted line for each folder that has Go
// files, and for each file that does not pass.
func survey(modules []string) ([]string, error) {
	s := &surveyor{checker: timing.NewChecker(nil)}
	s.checks.SetLimit(runtime.GOMAXPROCS(0))
	err := s.visitModules(modules)
	_ = s.checks.Wait() // a check returns no error
	slices.Sort(s.facts)
	return s.facts, err
}

func (s *surveyor) visitModules(modules []string) error {
	for _, module := range modules {
		dir, err := policy.Resolve(module)
		if err != nil {
			return err
		}
		if err := s.visit(nil, dir); err != nil {
			return err
		}
	}
	return nil
}

// visit takes the policy of the folder above dir, or nil at the top of a module.
func (s *surveyor) visit(p *policy.Policy, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if p != nil && slices.ContainsFunc(entries, marksModule) {
		return nil
	}
	if p == nil || policy.IsRoot(dir) {
		p, err = timing.LoadPolicy(policy.FindRoot(dir))
		if err != nil {
			return err
		}
	}
	s.checks.Go(func() error {
		s.check(p, dir, entries)
		return nil
	})
	for _, e := range entries {
		if !e.IsDir() || policy.Ignored(e.Name()) {
			continue
		}
		if err := s.visit(p, filepath.Join(dir, e.Name())); err != nil {
			return err
		}
	}
	return nil
}

func marksModule(e fs.DirEntry) bool { return e.Name() == "go.mod" && !e.IsDir() }

func (s *surveyor) check(p *policy.Policy, dir string, entries []fs.DirEntry) {
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" }) {
		return
	}
	files := s.checker.Check(timing.Folder{Policy: p, Path: dir, Entries: entries, Wanted: func(string, policy.Kind) bool { return true }})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.facts = append(s.facts, dir)
	for _, f := range files {
		if f.Err != nil || slices.ContainsFunc(f.Findings, func(f timing.Finding) bool { return !f.Allowed }) {
			s.facts = append(s.facts, fmt.Sprintf("%s fails: %v", p.Path(f.Path), f.Err))
		}
	}
}
