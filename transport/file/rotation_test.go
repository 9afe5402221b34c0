package file_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func numbered(prefix string, n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint(prefix, i))
	}
	return ids
}

func (r *rig) content(path string) []byte {
	data, err := os.ReadFile(path)
	r.must(err)
	return data
}

// shift frees the name FILE.1, as logrotate does.
func (r *rig) shift() string {
	rotated, err := filepath.Glob(r.path + ".[0-9]*")
	r.must(err)
	for n := len(rotated); n > 0; n-- {
		for _, ext := range []string{"", ".gz"} {
			if err := os.Rename(fmt.Sprint(r.path, ".", n, ext), fmt.Sprint(r.path, ".", n+1, ext)); !os.IsNotExist(err) {
				r.must(err)
			}
		}
	}
	return r.path + ".1"
}

func (r *rig) rotate() {
	r.must(os.Rename(r.path, r.shift()))
	r.add("")
}

func (r *rig) copyTruncate() {
	r.must(os.WriteFile(r.shift(), r.content(r.path), 0o600))
	r.must(os.Truncate(r.path, 0))
}

// compress does not keep the file's time, as logrotate does not keep that of a copy.
func (r *rig) compress() {
	name := r.path + ".1"
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(r.content(name))
	r.must(err)
	r.must(w.Close())
	r.must(os.WriteFile(name+".gz", packed.Bytes(), 0o600))
	r.must(os.Remove(name))
}

// expectEnd checks that nothing else comes before a new line, and how often lines were lost.
func (r *rig) expectEnd(gaps int64) {
	r.Helper()
	r.add(lines("end"))
	r.expect("end")
	if got := r.receiver.Capabilities().Gaps(); got != gaps {
		r.Errorf("%d gaps, want %d", got, gaps)
	}
}

var rotations = map[string]func(*rig){
	"create":                 (*rig).rotate,
	"copytruncate":           (*rig).copyTruncate,
	"create, compress":       func(r *rig) { r.rotate(); r.compress() },
	"copytruncate, compress": func(r *rig) { r.copyTruncate(); r.compress() },
}

func TestTwoRotationsLoseNothing(t *testing.T) {
	same, first := numbered("same", 200), numbered("first", 5000) // over 4 KiB, and over a block
	for name, rotate := range rotations {
		for _, while := range []string{"behind", "stopped"} {
			t.Run(name+" while "+while, func(t *testing.T) {
				r := newRig(t)
				r.add(lines("before the route"))
				rotate(r)
				r.add(lines(same...) + lines(first...))
				release := r.openBehind()
				r.expect(same[0])
				if while == "stopped" {
					release()
					r.close()
				}
				rotate(r)
				r.add(lines(same...) + lines(numbered("second", 6000)...))
				rotate(r)
				r.add(lines(same...))
				release()
				if while == "stopped" {
					r.open()
				}
				for _, ids := range [][]string{same[1:], first, same, numbered("second", 6000), same} {
					r.expect(ids...)
				}
				r.expectEnd(0)
			})
		}
	}
}

func TestRotationDuringAStop(t *testing.T) {
	for name, c := range map[string]struct {
		change func(r *rig)
		want   string
		gaps   int64
	}{
		"to any name": {func(r *rig) { r.must(os.Rename(r.path, filepath.Join(filepath.Dir(r.path), "old"))) }, "b", 0},
		"to dated names": {func(r *rig) {
			for _, day := range []string{"01", "02"} {
				r.must(os.Rename(r.path, strings.Replace(r.path, "in.jsonl", "in-2026-01-"+day+".jsonl", 1)))
				r.add(lines(day))
			}
		}, "b 01 02", 0},
		"beside files of others": {func(r *rig) {
			for _, name := range []string{"in-2.jsonl", "in.jsonl.bak"} {
				r.must(os.WriteFile(filepath.Join(filepath.Dir(r.path), name), []byte(lines("other")), 0o600))
			}
			r.rotate()
		}, "b", 0},
		"deleted, and made again with the same lines": {func(r *rig) {
			r.must(os.Remove(r.path))
			r.add(lines("a", "b"))
		}, "a b", 1},
		"emptied": {func(r *rig) { r.write("") }, "", 1},
		"compressed with another tool": {func(r *rig) {
			r.rotate()
			r.must(os.WriteFile(r.shift()+".xz", []byte("\xfd7zXZ"), 0o600))
		}, "b", 1},
		"the folder is copied": {func(r *rig) {
			dir := r.TempDir()
			r.must(os.CopyFS(dir, os.DirFS(filepath.Dir(r.path))))
			r.path = filepath.Join(dir, "in.jsonl")
		}, "b", 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.add(lines("a", "b"))
			r.open()
			r.expect("a")
			r.close()
			c.change(r)
			r.open()
			r.expect(strings.Fields(c.want)...)
			r.expectEnd(c.gaps)
		})
	}
}

func TestARefilledFileIsNotSplicedToTheOld(t *testing.T) {
	r := newRig(t)
	same := numbered("same", 200)
	r.add(lines(same...) + lines(numbered("old", 5000)...))
	release := r.openBehind()
	r.expect(same[0])
	r.write(lines(same...) + lines(numbered("newer", 5000)...))
	release()
	r.expect(same[1:]...)
	for i := 0; ; i++ {
		d := r.intake.Next(t)
		if d.ID == same[0] {
			break
		}
		if d.ID != fmt.Sprint("old", i) {
			t.Fatalf("line %d of the old file is %q, %q", i, d.ID, d.Payload)
		}
	}
	r.expect(same[1:]...)
	r.expect(numbered("newer", 5000)...)
	r.expectEnd(1)
}

func TestLinesAddedToARotatedFile(t *testing.T) {
	r := newRig(t)
	r.add(lines("a"))
	r.open()
	r.rotate()
	r.add(lines("b"))
	r.expect("a", "b")
	old := &rig{T: t, path: r.path + ".1"}
	old.add(lines("late"))
	r.expect("late")
	r.close()
	old.add(lines("later"))
	r.rotate()
	r.open()
	r.expect("later")
	r.expectEnd(0)
}

func TestACopyThatLacksTheLastLinesIsNotRepeated(t *testing.T) {
	r := newRig(t)
	r.add(lines("a", "b"))
	r.open()
	r.expect("a", "b")
	r.must(os.WriteFile(r.shift(), []byte(lines("a")), 0o600))
	r.write(strings.Repeat("\x00", 100_000) + lines("c")) // by a writer that does not append
	r.expect("c")
}

func TestACopyIsNotReadBeforeItsOriginalIsEmptied(t *testing.T) {
	r := newRig(t)
	r.add(lines("a"))
	r.open()
	r.close()
	r.copyTruncate()
	r.add(lines("b"))
	r.must(os.WriteFile(r.shift(), r.content(r.path), 0o600))
	r.open()
	r.expect("a")
	r.must(os.Truncate(r.path, 0))
	r.expect("b")
	r.expectEnd(0)
}

func TestADeletedFileIsReadByARouteThatIsBehind(t *testing.T) {
	r := newRig(t)
	r.add(lines("a"))
	release := r.openBehind()
	r.expect("a")
	r.add(lines("b"))
	r.must(os.Remove(r.path))
	release()
	r.expect("b")
	r.expectEnd(0)
}

func TestTheFirstVersionOfTheOffsetFile(t *testing.T) {
	const afterA = `{"offset":25,"head":"7090699cae3d5dbb88da04c0bf1a85ca"}` + "\n"
	for name, change := range map[string]func(*rig){"as it was": func(*rig) {}, "rotated": (*rig).rotate} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.add(lines("before"))
			r.rotate()
			r.add(lines("a", "b"))
			r.must(os.WriteFile(r.path+".bridgectl.offset", []byte(afterA), 0o600))
			change(r)
			r.open()
			r.expect("b")
			r.rotate()
			r.expectEnd(0)
		})
	}
}

func TestEveryLineArrivesOnceAndInOrder(t *testing.T) {
	for name, rotate := range rotations {
		for seed := range uint64(5) {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				random, r := rand.New(rand.NewPCG(seed, 0)), newRig(t)
				r.add("")
				r.open()
				var owed []string
				for step := range 60 {
					switch random.IntN(5) {
					case 0, 1:
						ids := numbered(fmt.Sprint(step, "-"), 1<<random.IntN(12))
						r.add(lines(ids...))
						owed = append(owed, ids...)
					case 2:
						n := random.IntN(len(owed) + 1)
						r.expect(owed[:n]...)
						owed = owed[n:]
					case 3:
						rotate(r)
					case 4:
						r.close()
						for range random.IntN(3) {
							owed = append(owed, fmt.Sprint("stopped", random.Int()))
							r.add(lines(owed[len(owed)-1]))
							rotate(r)
						}
						r.open()
					}
				}
				r.expect(owed...)
				r.expectEnd(0)
			})
		}
	}
}
