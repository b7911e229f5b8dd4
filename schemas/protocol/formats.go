package protocol

import (
	"encoding/base64"
	"net/netip"
	"regexp"
	"strings"
	"sync"

	"github.com/xeipuuv/gojsonschema"
	"github.com/yosida95/uritemplate/v3"
)

// formatPrefix keeps our formats apart from all others in the validator's table, which the whole process shares.
const formatPrefix = "mcp-conform:"

type format struct {
	want  string
	holds func(string) bool
}

var formats = map[string]format{
	"base64":       {"base64 (RFC 4648: the standard alphabet, with padding)", isBase64},
	"uri":          {"a URI (RFC 3986: with a scheme, and with spaces and non-ASCII characters percent-encoded)", isURI},
	"uri-template": {"a URI template (RFC 6570)", isURITemplate},
	"timestamp":    {"an ISO 8601 timestamp", IsTimestamp},
	"sha256":       {"sha256: and 64 hexadecimal digits in lower case", regexp.MustCompile(`^sha256:[0-9a-f]{64}$`).MatchString},
}

var registerFormats = sync.OnceFunc(func() {
	for name, f := range formats {
		gojsonschema.FormatCheckers.Add(formatPrefix+name, f)
	}
})

// IsFormat leaves what is no string to the type keyword.
func (f format) IsFormat(value any) bool {
	s, isString := value.(string)
	return !isString || f.holds(s)
}

// isBase64 allows line breaks, as MIME does: the specification does not say whose base64 it means.
func isBase64(s string) bool {
	_, err := base64.StdEncoding.DecodeString(s)
	return err == nil
}

// uriGrammar is the URI rule of RFC 3986, which is stricter than net/url in some places and laxer in others.
// Its one group is an IPv6 address.
var uriGrammar = sync.OnceValue(func() *regexp.Regexp {
	const plain = `A-Za-z0-9\-._~!$&'()*+,;=`
	run := func(more string) string { return `(?:[` + plain + more + `]|%[0-9A-Fa-f]{2})` }
	host := `(?:\[(?:([0-9A-Fa-f:.]+)|[vV][0-9A-Fa-f]+\.[` + plain + `:]+)\]|` + run("") + `*)`
	withAuthority := `//(?:` + run(":") + `*@)?` + host + `(?::[0-9]*)?(?:/` + run(":@/") + `*)?`
	withoutAuthority := `/?(?:` + run(":@") + run(":@/") + `*)?`
	tail := run(":@/?") + `*`
	return regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.\-]*:(?:` + withAuthority + `|` + withoutAuthority + `)(?:\?` + tail + `)?(?:#` + tail + `)?$`)
})

func isURI(s string) bool {
	match := uriGrammar().FindStringSubmatch(s)
	if match == nil || match[1] == "" {
		return match != nil
	}
	address, err := netip.ParseAddr(match[1])
	return err == nil && address.Is6()
}

// isURITemplate allows an apostrophe outside braces, which the RFC's examples use though its grammar forgot it.
func isURITemplate(s string) bool {
	_, err := uritemplate.New(strings.ReplaceAll(s, "'", "~"))
	return err == nil
}

// isoTimestamp takes a date and time in ISO 8601's basic or extended form, and with the space that RFC 3339 allows.
var isoTimestamp = regexp.MustCompile(`(?i)^\d{4}-?(0[1-9]|1[0-2])-?(0[1-9]|[12]\d|3[01])[T ]([01]\d|2[0-4])(:?[0-5]\d(:?([0-5]\d|60))?)?([.,]\d+)?(Z|[+-]\d\d(:?\d\d)?)?$`)

// IsTimestamp reports whether a text is an ISO 8601 date and time.
func IsTimestamp(s string) bool { return isoTimestamp.MatchString(s) }
