package compare

import (
	"regexp/syntax"
)

// usualValues holds strings of each format that differ as callers' values do, and that the common validators all take.
// Times are in UTC, since zod refuses an offset whether or not its schema says so.
var usualValues = map[string][]string{
	"date":      {"2025-01-31", "1969-12-01", "2124-02-29"},
	"date-time": {"2025-01-31T23:59:59Z", "1969-12-01T00:00:00.123Z", "2124-02-29T12:30:00Z"},
	"time":      {"23:59:59Z", "00:00:00.123Z"},
	"duration":  {"PT5S", "P1Y2M3DT4H5M6S", "P2W"},
	"email":     {"ada@example.com", "A.b-c+1@mail.example.org", "0_z@a-b.test"},
	"hostname":  {"example.com", "A-1.b.example.org", "localhost"},
	"ipv4":      {"192.0.2.1", "10.0.0.255", "127.0.0.1"},
	"ipv6":      {"2001:db8::1", "::1", "FE80:0:0:0:0:0:0:A"},
	"uri":       {"https://example.com", "http://a.example.org:8080/b/c.d?e=f#g", "file:///a", "urn:example:a"},
	"uuid":      {"0f8fad5b-d9cb-469f-a165-70867728950e", "C232AB00-9414-11EC-B3C8-9F6BDECED846", "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"},
	"base64":    {"YQ==", "YWI=", "+/+/0aZ9"},
}

// plainPattern is the same text for patterns that differ only in spelling. One that Go cannot parse stays as it is.
func plainPattern(pattern string) string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return pattern
	}
	parsed = withoutGroups(parsed)
	// A pattern may match anywhere, so what can be empty at an open end says nothing.
	if isStar := func(part *syntax.Regexp) bool { return part.Op == syntax.OpStar }; parsed.Op == syntax.OpConcat {
		if isStar(parsed.Sub[0]) {
			parsed.Sub = parsed.Sub[1:]
		}
		if last := len(parsed.Sub) - 1; isStar(parsed.Sub[last]) {
			parsed.Sub = parsed.Sub[:last]
		}
	}
	return parsed.String()
}

func withoutGroups(part *syntax.Regexp) *syntax.Regexp {
	for i, sub := range part.Sub {
		part.Sub[i] = withoutGroups(sub)
	}
	if part.Op == syntax.OpCapture {
		return part.Sub[0]
	}
	return part
}
