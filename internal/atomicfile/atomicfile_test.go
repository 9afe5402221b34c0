package atomicfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func TestKeepsModesAndLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("real", []byte("old"), 0o600))
	check(t, os.Symlink("real", "link"))
	check(t, WriteAll(map[string][]byte{"link": []byte("new"), "a/b/c": []byte("made")}))
	expect(t, "real", "new")
	expect(t, "a/b/c", "made")
	info, err := os.Stat("real")
	check(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v, want 0600", info.Mode())
	}
}

func TestOneFailureChangesNothing(t *testing.T) {
	for name, obstruct := range map[string]func() error{
		"link loop":        func() error { return os.Symlink("list", "z/list") },
		"folder":           func() error { return os.Mkdir("z/list", 0o777) },
		"read-only file":   func() error { return os.WriteFile("z/list", nil, 0o444) },
		"read-only folder": func() error { return os.Chmod("z", 0o555) },
	} {
		t.Run(name, func(t *testing.T) {
			if strings.HasPrefix(name, "read-only") && os.Geteuid() == 0 {
				t.Skip("root may write anywhere")
			}
			t.Chdir(t.TempDir())
			check(t, os.WriteFile("a", []byte("old"), 0o666))
			check(t, os.Mkdir("z", 0o777))
			check(t, obstruct())
			err := WriteAll(map[string][]byte{"a": []byte("new"), "z/list": []byte("new")})
			if err == nil || !strings.HasPrefix(err.Error(), "cannot write z/list: ") {
				t.Errorf("error %v, want one that names z/list", err)
			}
			expect(t, "a", "old")
			if left, err := filepath.Glob(".*.tmp"); err != nil || left != nil {
				t.Errorf("left behind: %v, %v", left, err)
			}
		})
	}
}
