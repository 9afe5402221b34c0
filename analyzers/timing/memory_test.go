package timing

import (
	"io/fs"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/internal/fixture"
)

func TestForgettingChangesNoVerdict(t *testing.T) {
	top, err := policy.Resolve(fixture.Extract(t, "testdata/*.txtar").Dir)
	if err != nil {
		t.Fatal(err)
	}
	keeping, forgetting := NewChecker(nil), NewChecker(nil)
	generations := map[*knowledge]bool{}
	err = filepath.WalkDir(top, func(dir string, e fs.DirEntry, err error) error {
		if err != nil || !e.IsDir() {
			return err
		}
		p, err := LoadPolicy(policy.FindRoot(dir))
		if err != nil {
			return err
		}
		forgetting.memory.limit = 0
		folder := Folder{Policy: p, Path: dir, Wanted: func(string, policy.Kind) bool { return true }}
		if got, want := forgetting.Check(folder), keeping.Check(folder); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", dir, got, want)
		}
		generations[forgetting.memory.current] = true
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(generations) < 2 {
		t.Error("the checker never forgot")
	}
	if read := forgetting.memory.current.tree.BytesRead(); read >= keeping.memory.current.tree.BytesRead() {
		t.Errorf("the checker that forgets still knows all %d bytes", read)
	}
}

func TestMemoryMakesRoomForWhatOneFolderNeeds(t *testing.T) {
	m := memory{}
	first, done := m.use()
	if _, err := first.tree.Folder(".", nil).Files[0].Text(); err != nil {
		t.Fatal(err)
	}
	done()
	if next, _ := m.use(); next != first {
		t.Error("what one folder needs is forgotten before the next")
	}
}
