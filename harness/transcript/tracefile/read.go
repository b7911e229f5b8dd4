package tracefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// Reader reads a trace line by line.
type Reader struct {
	// Number is that of the latest line in the file.
	Number int

	in     *bufio.Reader
	limit  int
	buffer []byte
	read   bool  // a good line has been
	behind *Line // what followed a damaged line without a line break
}

// DamageError says that a line cannot be read. The lines after it can.
type DamageError struct{ Why string }

func (e DamageError) Error() string { return e.Why }

// NewReader returns a reader of lines of up to limit bytes.
func NewReader(in io.Reader, limit int) *Reader {
	return &Reader{in: bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), 64<<10), limit: limit}
}

// Next returns the next line, or a [DamageError] in its place. Any other error, such as [io.EOF], is the end.
func (r *Reader) Next() (*Line, error) {
	if line := r.behind; line != nil {
		r.behind = nil
		return line, nil
	}
	raw, err := r.nextRaw()
	if err != nil {
		return nil, err
	}
	line := decode(raw)
	switch {
	case line != nil && line.FormatVersion > formatVersion:
		return nil, fmt.Errorf("it has the format version %d, which takes a newer mcp-conform", line.FormatVersion)
	case line != nil:
		r.read = true
		return line, nil
	case !r.read && !bytes.HasPrefix(raw, []byte(linePrefix+`1,"time":`)):
		return nil, errors.New("it is not a trace, as record and run --trace write one")
	}
	// A write that broke off leaves no line break, and the next recorder goes on from there.
	if at := bytes.LastIndex(raw, []byte(linePrefix)); at > 0 {
		r.behind = decode(raw[at:])
	}
	r.read = true
	return nil, DamageError{"is damaged or cut off"}
}

var kinds = []transcript.Kind{
	transcript.Sent, transcript.Status, transcript.Received, transcript.Noise, transcript.BodyEnd, transcript.Stderr, transcript.Exit,
	transcript.Breach, transcript.Unanswered, transcript.Closed, Start, End, Cut, Undelivered, Overdue, Counted, Failed,
}

func decode(raw []byte) *Line {
	var line Line
	if json.Unmarshal(raw, &line, jsontext.AllowInvalidUTF8(true)) != nil || line.FormatVersion < 1 || (!slices.Contains(kinds, line.Kind) && line.FormatVersion == formatVersion) {
		return nil
	}
	return &line
}

// nextRaw skips blank lines.
func (r *Reader) nextRaw() ([]byte, error) {
	for {
		r.Number++
		r.buffer = r.buffer[:0]
		size, err := 0, bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var part []byte
			part, err = r.in.ReadSlice('\n')
			if size += len(part); size <= r.limit {
				r.buffer = append(r.buffer, part...)
			}
		}
		switch raw := bytes.TrimSpace(r.buffer); {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case size > r.limit:
			return nil, DamageError{"is longer than --max-message-size allows"}
		case len(raw) > 0:
			return raw, nil
		case err != nil:
			return nil, err
		}
	}
}
