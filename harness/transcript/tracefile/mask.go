package tracefile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/internal/secret"
)

var (
	// vocabulary holds the members whose values the protocol and JSON Schema define.
	vocabulary = []string{"method", "type", "role", "action", "mode", "level", "resultType", "cacheScope", "required"}
	plainWord  = regexp.MustCompile(`^"(?:io\.modelcontextprotocol/|\$)?[A-Za-z/_]{1,40}"$`)
)

// MaskFrame hides secrets so that JSON stays JSON, and a message keeps its structure. An argument such as
// {"password": "content"} is a secret, yet a plain word has to stay where it names a member, a method or a type.
func MaskFrame(frame string, secrets *secret.Set) string {
	whole := secrets.Mask(frame)
	// A short secret is known together with its name, and only without a space between them.
	if tight := strings.ReplaceAll(frame, `": `, `":`); whole == frame && (tight == frame || secrets.Mask(tight) == tight) {
		return frame
	}
	decoder := jsontext.NewDecoder(strings.NewReader(frame), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var out strings.Builder
	var name string // the latest, in its quotes
	for from := 0; ; {
		container, members := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return whole
		}
		end := int(decoder.InputOffset())
		spelt := strings.TrimLeft(frame[from:end], " \t\r\n,:")
		out.WriteString(frame[from : end-len(spelt)])
		switch kind := token.Kind(); {
		case kind == '"' && container == '{' && members%2 == 0:
			name = spelt
			out.WriteString(maskToken(spelt, true, secrets))
		case kind != '"' && kind != '0':
			out.WriteString(spelt)
		case isShortSecret(name, spelt, secrets):
			out.WriteString(quotedPlaceholder)
		default:
			out.WriteString(maskToken(spelt, slices.Contains(vocabulary, strings.Trim(name, `"`)), secrets))
		}
		if from = end; decoder.StackDepth() == 0 {
			return out.String() + secrets.Mask(frame[end:])
		}
	}
}

const quotedPlaceholder = `"` + secret.Placeholder + `"`

// maskToken takes a string in its quotes, or a number.
func maskToken(spelt string, isStructure bool, secrets *secret.Set) string {
	if isStructure && plainWord.MatchString(spelt) {
		return spelt
	}
	masked := secrets.Mask(spelt)
	if masked != spelt && (masked[0] != '"' || !jsontext.Value(masked).IsValid(jsontext.AllowInvalidUTF8(true))) {
		return quotedPlaceholder
	}
	return masked
}

// isShortSecret reports whether a value is one that the set knows only together with its name.
func isShortSecret(name, value string, secrets *secret.Set) bool {
	return len(value) < 40 && len(name) < 200 && secrets.Mask(name+":"+value) == secret.Placeholder
}
