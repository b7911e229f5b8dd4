package tracefile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"time"
)

// Appender adds a recorder's lines to a file that others may be adding to. Each line is one unbuffered write,
// so a process that is killed loses none. It is not safe for concurrent use.
type Appender struct {
	path     string
	file     *os.File // nil if it could not be opened
	id       string
	sequence int64
	failed   func(error)
}

// Append opens a trace, and writes the Start of a recorder. It goes on after any error, and tells failed of the first.
func Append(path, target string, failed func(error)) *Appender {
	a := &Appender{path: path, id: rand.Text()[:10], failed: failed}
	var err error
	if a.file, err = openPrivate(path); err != nil {
		a.fail(err)
	}
	a.Add(Line{Kind: Start, Target: target, Lost: new(0)})
	return a
}

func openPrivate(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil {
		stdout, _ := os.Stdout.Stat()
		switch {
		case os.SameFile(info, stdout):
			return nil, errors.New("it is the standard output")
		case info.Mode().IsRegular() && !mayBeTrace(path):
			return nil, errors.New("it holds something other than a trace")
		case info.Mode().IsRegular():
			_ = os.Chmod(path, 0o600) // some file systems have no permissions
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

func mayBeTrace(path string) bool {
	start := bytes.TrimLeft(head(path), "\uFEFF \t\r\n")
	return bytes.HasPrefix([]byte(linePrefix+`1,"time":`), start[:min(len(start), len(linePrefix+`1,"time":`))])
}

// head returns the first bytes of a file, or none.
func head(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 512))
	return start
}

// Add writes a line.
func (a *Appender) Add(line Line) {
	if a.file == nil {
		return
	}
	a.sequence++
	line.Time, line.Recorder, line.Sequence, line.Connection = time.Now(), a.id, a.sequence, 1
	if _, err := a.file.Write(line.encode()); err != nil {
		a.fail(err)
	}
}

func (a *Appender) fail(err error) {
	if a.failed == nil {
		return
	}
	a.failed(err)
	a.failed = nil
	// A full disk has no room for a line that says so.
	const unharmed = `"lost":0`
	if info, err := os.Stat(a.path); err != nil || !info.Mode().IsRegular() || !mayBeTrace(a.path) {
		return
	}
	if at := bytes.Index(head(a.path), []byte(unharmed)); at >= 0 {
		if file, err := os.OpenFile(a.path, os.O_WRONLY, 0); err == nil {
			_, _ = file.WriteAt([]byte("1"), int64(at+len(unharmed)-1)) // nothing more can be done
			_ = file.Close()
		}
	}
}

// Close writes the End. Later lines are dropped.
func (a *Appender) Close() {
	if a.Add(Line{Kind: End}); a.file == nil {
		return
	}
	if err := a.file.Close(); err != nil {
		a.fail(err)
	}
	a.file = nil
}
