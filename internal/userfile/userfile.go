// Package userfile reads the text files that users write, however their editor saved them.
package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxMiB = 16
	// maxValues bounds the memory of a parsed file, in which each value takes some 200 bytes.
	maxValues = 1_200_000
)

// Read returns a file's text as UTF-8, without a byte-order mark. Its errors start with the path.
func Read(path string) ([]byte, error) {
	data, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, Cause(err))
	}
	return data, nil
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxMiB<<20+1))
	if len(data) > maxMiB<<20 {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", maxMiB)
	}
	var values int
	for _, ahead := range []string{",", "[", "{", "\n", "\r-", "- ", ": ", "? "} {
		values += bytes.Count(data, []byte(ahead))
	}
	if values > maxValues {
		return nil, fmt.Errorf("the file has more than the limit of %s lines and values", humanize.Comma(maxValues))
	}
	return data, err
}

// Cause strips the operation and the path from a file error, for a message that names the file itself.
func Cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
