// Package text prepares untrusted or structured text for people to read.
package text

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clip cuts s to at most limit bytes, between characters, and marks the cut with ….
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return s[:Boundary(s, limit)] + "…"
}

// ClipBytes is [Clip] without a copy of what is cut off.
func ClipBytes(b []byte, limit int) string { return Clip(string(b[:min(len(b), limit+1)]), limit) }

// Boundary moves an offset back to the start of the character that it falls in.
func Boundary[T string | []byte](s T, offset int) int {
	for back := 0; back < utf8.UTFMax-1 && offset > 0 && offset < len(s) && !utf8.RuneStart(s[offset]); back++ {
		offset--
	}
	return offset
}

// Printable writes control characters, direction overrides and bytes that are not UTF-8 as escapes,
// so that s stays one line of plain text wherever it is shown.
func Printable(s string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if (r == utf8.RuneError && size == 1) || !unicode.IsGraphic(r) {
			quoted := strconv.Quote(s[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteRune(r)
		}
		s = s[size:]
	}
	return out.String()
}

// JSON encodes a value on one line, leaving <, > and & as they are.
func JSON(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// List joins words as a sentence does: "a, b or c".
func List[T ~string](words []T, conjunction string) string {
	var out strings.Builder
	for i, word := range words {
		switch {
		case i == 0:
		case i == len(words)-1:
			out.WriteString(" " + conjunction + " ")
		default:
			out.WriteString(", ")
		}
		out.WriteString(string(word))
	}
	return out.String()
}

// Sentence is an error that is shown as it stands, with its capital and its full stop.
type Sentence string

func (s Sentence) Error() string { return string(s) }
