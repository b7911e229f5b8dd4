package schema

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

func TestFormats(t *testing.T) {
	for format, samples := range map[string]struct{ good, bad []string }{
		"date":      {[]string{`"2024-02-29"`, `null`}, []string{`"2025-02-29"`, `"2025-02-03T00:00:00Z"`, `""`}},
		"time":      {[]string{`"23:59:60Z"`, `"01:02:03.4+05"`}, []string{`"01:02:03"`, `"1:02Z"`}},
		"date-time": {[]string{`"2025-01-02t03:04:05z"`, `"2025-01-02 03:04:05.123456-0700"`}, []string{`"2025-01-02T03:04:05.123"`, `"2025-01-02"`, `"ééééééééééT03:04:05Z"`}},
		"duration":  {[]string{`"P1W"`, `"PT5M"`}, []string{`"PT1.5S"`, `"-P1D"`, `"5m"`}},
		"uri":       {[]string{`"urn:a:b"`, `"https://example.com/a%20b?c#d"`}, []string{`"/a"`, `"file:///a b"`, `"https://example.com/é"`}},
		"email":     {[]string{`"a+b@mail.example.com"`}, []string{`"a@localhost"`, `"A <a@example.com>"`}},
		"hostname":  {[]string{`"example.com."`}, []string{`"a_b"`, `"example.com:80"`}},
		"ipv4":      {[]string{`"192.0.2.1"`}, []string{`"192.0.2.0/24"`, `"::1"`}},
		"ipv6":      {[]string{`"::"`, `"::ffff:192.0.2.1"`}, []string{`"192.0.2.1"`, `"fe80::1%eth0"`}},
		"uuid":      {[]string{`"urn:uuid:00000000-0000-0000-0000-00000000000A"`}, []string{`"0000000000000000000000000000000a"`}},
		"int32":     {[]string{`-2147483648`, `"x"`}, []string{`2147483648`}},
		"color":     {[]string{`"any"`}, nil},
		"iri":       {[]string{`"no scheme"`}, nil},
	} {
		t.Run(format, func(t *testing.T) {
			g := NewWithT(t)
			for isBad, values := range map[bool][]string{false: samples.good, true: samples.bad} {
				for _, value := range values {
					broken, judged := brokenFormat(parsed(g, `{"$defs":{"v":{"format":"`+format+`"}},"items":{"$ref":"#/$defs/v"}}`), parsed(g, "["+value+"]"))
					g.Expect(judged).To(BeTrue(), value)
					g.Expect(broken != nil).To(Equal(isBad), value)
				}
			}
		})
	}
}

func TestFormatIsNotBlamedForAnotherViolation(t *testing.T) {
	g := NewWithT(t)
	_, judged := brokenFormat(parsed(g, `{"type":"string","format":"date","maxLength":1}`), parsed(g, `"soon"`))
	g.Expect(judged).To(BeFalse())
}

func TestLoneSurrogate(t *testing.T) {
	g := NewWithT(t)
	for raw, want := range map[string]bool{
		`["\ud83d"]`: true, `["\uDE00a"]`: true, `["\ud83d\u0041"]`: true, `{"\ud83d":1}`: true,
		`["\ud83d\ude00"]`: false, `["\\ud83d"]`: false, `["\ud7ff"]`: false, "[\"\\ud7ff\xff\"]": false, `["\ud7ff"`: false,
	} {
		_, found := loneSurrogate([]byte(raw))
		g.Expect(found).To(Equal(want), raw)
	}
}

func parsed(g Gomega, raw string) any {
	value, err := transcript.Parse([]byte(raw))
	g.Expect(err).NotTo(HaveOccurred())
	return value.Data()
}
