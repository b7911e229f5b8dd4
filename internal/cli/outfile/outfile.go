// Package outfile writes a file whole or not at all.
package outfile

import (
	"github.com/rogpeppe/go-internal/lockedfile"

	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
)

// Check tells whether Write could write the path, and changes nothing.
func Check(path string) error {
	return describe(path, replace(path, nil, false))
}

// Write replaces the file's content in one step. It keeps the file's permissions, and follows a link.
func Write(path string, data []byte) error {
	return describe(path, replace(path, data, true))
}

func describe(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot write %s: its folder does not exist", path)
	}
	return fmt.Errorf("cannot write %s: %w", path, userfile.Cause(err))
}

func replace(path string, data []byte, commit bool) error {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case old.IsDir():
		return errors.New("it is a folder")
	case !old.Mode().IsRegular() || isStandardStream(old):
		// A pipe or a device cannot be replaced, and opening it is not free of effects.
		if !commit {
			return nil
		}
		return appendTo(path, data, 0)
	default:
		if err := appendTo(path, nil, 0); err != nil {
			return err
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}

	draft := filepath.Join(filepath.Dir(path), ".mcp-conform-"+rand.Text()+".tmp")
	defer func() { _ = os.Remove(draft) }() // gone already once it is renamed
	if err := appendTo(draft, data, os.O_CREATE|os.O_EXCL); err != nil || !commit {
		return err
	}
	if old != nil {
		_ = os.Chmod(draft, old.Mode().Perm()) // some file systems have no permissions
	}
	return os.Rename(draft, path)
}

// isStandardStream finds the file behind /dev/stdout, which the shell holds open.
func isStandardStream(file fs.FileInfo) bool {
	stdout, _ := os.Stdout.Stat()
	stderr, _ := os.Stderr.Stat()
	return os.SameFile(file, stdout) || os.SameFile(file, stderr)
}

// Append adds to the end of a file that others write to as well.
func Append(path string, data []byte) error { return describe(path, appendTo(path, data, os.O_CREATE)) }

func appendTo(path string, data []byte, flags int) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|flags, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return cmp.Or(err, file.Close())
}

// Same reports whether two paths name one file, which may be yet to be made.
func Same(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	return a == b || os.SameFile(first, second)
}

// CreatePrivate makes or empties a file that only its owner can read.
func CreatePrivate(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, describe(path, err)
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && !isStandardStream(info) {
		_ = file.Chmod(0o600) // some file systems have no permissions
	}
	return file, nil
}

// Lock makes other runs of this user wait, for the length of a change to the file.
func Lock(path string) (unlock func(), err error) {
	resolved, _ := filepath.EvalSymlinks(path) // "" for a file that is yet to be made
	absolute, _ := filepath.Abs(cmp.Or(resolved, path))
	// The file itself is replaced, and its lock with it.
	name := fmt.Sprintf("mcp-conform-%d-%.8x.lock", os.Getuid(), sha256.Sum256([]byte(absolute)))
	return lockedfile.MutexAt(filepath.Join(os.TempDir(), name)).Lock()
}
