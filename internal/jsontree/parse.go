// Package jsontree decodes untrusted JSON into maps and slices, and says beforehand what that will cost.
package jsontree

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// sharedFrom is the length from which a string shares the memory of the text that it was read from.
const sharedFrom = 1 << 10

// Parse reads one JSON text as encoding/json does with UseNumber, at a third of the memory. Neither raw nor the
// value may change afterwards, since they share memory with each other and with other values.
func Parse(raw []byte) (any, error) { return parse(raw, len(raw) >= longFrom) }

func parse(raw []byte, sharesLists bool) (any, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	p := &parser{Decoder: decoder, sharesLists: sharesLists}
	value, err := p.value()
	if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return value, nil
}

type parser struct {
	*jsontext.Decoder
	sharesLists bool
	// keys holds recent ones, since the items of a list have the same.
	keys [64]string
}

func (p *parser) value() (any, error) {
	switch p.PeekKind() {
	case '{':
		object := map[string]any{}
		return object, p.each('}', func() error {
			key, err := p.key()
			if err == nil {
				object[key], err = p.value()
			}
			return err
		})
	case '[':
		// This is where a result has its list.
		if p.sharesLists && p.StackDepth() == 2 {
			raw, err := p.ReadValue()
			if err != nil {
				return nil, err
			}
			return parseList(raw)
		}
		array := []any{}
		err := p.each(']', func() error {
			item, err := p.value()
			array = append(array, item)
			return err
		})
		return array, err
	default:
	}
	raw, err := p.ReadValue()
	if err != nil {
		return nil, err
	}
	switch raw.Kind() {
	case '"':
		return unquote(raw), nil
	case '0':
		return json.Number(raw), nil
	case 'n':
		return nil, nil
	default:
		return raw.Kind() == 't', nil
	}
}

// each reads the brackets of an object or array, and has read take what is between them.
func (p *parser) each(closing jsontext.Kind, read func() error) error {
	_, err := p.ReadToken()
	for err == nil && p.PeekKind() != closing {
		err = read()
	}
	if err == nil {
		_, err = p.ReadToken()
	}
	return err
}

func (p *parser) key() (string, error) {
	raw, err := p.ReadValue()
	if err != nil {
		return "", err
	}
	content := raw[1 : len(raw)-1]
	if !isLiteral(content) || len(content) == 0 {
		return unquote(raw), nil
	}
	recent := &p.keys[(int(content[0])*31+int(content[len(content)-1])*7+len(content))%len(p.keys)]
	if *recent != string(content) {
		*recent = string(content)
	}
	return *recent, nil
}

func isLiteral(content []byte) bool { return bytes.IndexByte(content, '\\') < 0 && utf8.Valid(content) }

func unquote(quoted []byte) string {
	content := quoted[1 : len(quoted)-1]
	if !isLiteral(content) {
		content, _ = jsontext.AppendUnquote(make([]byte, 0, len(content)), quoted) // bad UTF-8 is an error, and replaced all the same
	} else if len(content) < sharedFrom {
		return string(content)
	}
	return unsafe.String(unsafe.SliceData(content), len(content))
}
