package forms

import (
	"bytes"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/harness"
)

var emptyParams = harness.Edit(func(message harness.Object) { message["params"] = harness.Object{} })

// inOrder writes the members of a message in an order.
func inOrder(names ...string) harness.Option {
	return harness.Rewrite(func(frame []byte) []byte {
		var members map[string]jsontext.Value
		_ = json.Unmarshal(frame, &members) // we encoded it
		var written [][]byte
		for _, name := range names {
			if value, present := members[name]; present {
				written = append(written, fmt.Appendf(nil, "%q:%s", name, value))
			}
		}
		return fmt.Appendf(nil, "{%s}", bytes.Join(written, []byte(",")))
	})
}

var (
	spaced   = formatted(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	indented = formatted(jsontext.WithIndent("  "))
)

func formatted(style ...jsontext.Options) harness.Option {
	return harness.Rewrite(func(frame []byte) []byte {
		value := jsontext.Value(frame)
		_ = value.Format(style...) // we encoded it
		return value
	})
}

func replacing(from, to string) harness.Option {
	return harness.Rewrite(func(frame []byte) []byte { return bytes.ReplaceAll(frame, []byte(from), []byte(to)) })
}

func endingIn(suffix string) harness.Option {
	return harness.Rewrite(func(frame []byte) []byte { return append(frame, suffix...) })
}

var asciiOnly = harness.Rewrite(func(frame []byte) (escaped []byte) {
	for _, unit := range utf16.Encode(bytes.Runes(frame)) {
		if unit < utf8.RuneSelf {
			escaped = append(escaped, byte(unit))
		} else {
			escaped = fmt.Appendf(escaped, `\u%04X`, unit)
		}
	}
	return escaped
})
