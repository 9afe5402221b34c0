// Package atomicfile replaces a set of files so that none is ever half written.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// WriteAll gives each path its new content, and makes any missing folders.
// Every file is written in full beside its place before the first is renamed,
// so a full disk or a read-only folder changes none of them. A file keeps its
// permissions, and a link keeps pointing at it.
func WriteAll(files map[string][]byte) error {
	staged := map[string]string{}
	defer func() {
		for temp := range staged {
			os.Remove(temp)
		}
	}()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		target, mode, err := resolve(path)
		if err == nil {
			temp := filepath.Join(filepath.Dir(target), "."+rand.Text()+".tmp")
			staged[temp] = target
			err = write(temp, files[path], mode)
		}
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // the temporary name would only confuse
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	for temp, target := range staged {
		if err := os.Rename(temp, target); err != nil {
			return err
		}
		delete(staged, temp)
	}
	return nil
}

// resolve returns the file to replace and its permissions, 0 if it is new.
func resolve(path string) (target string, mode fs.FileMode, err error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return path, 0, os.MkdirAll(filepath.Dir(path), 0o777)
	}
	// A rename would replace a file that its owner made read-only.
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return "", 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", 0, err
	}
	target, err = filepath.EvalSymlinks(path)
	return target, info.Mode().Perm(), err
}

func write(path string, data []byte, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if mode != 0 {
		err = f.Chmod(mode)
	}
	if err == nil {
		_, err = f.Write(data)
	}
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// SyncDir makes the names in a folder last through a power cut. Windows has no such call.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
