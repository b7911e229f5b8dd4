package schema

import (
	"encoding/json"
	"errors"
	"math"
	"net/netip"
	"regexp"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var formatsHold = &harness.Check{
	ID:         "compat/output-formats-hold",
	Level:      spec.Advice,
	Revisions:  spec.Since(spec.V20250618),
	Needs:      "tools",
	CallsTools: true,
	Section:    "https://github.com/Wh1isper/mcp-email-server/issues/64",
	Also:       []spec.Section{"server/tools#output-schema"},
	Rule:       "Structured content fits the formats that its outputSchema names. JSON Schema makes a format a mere annotation, but the TypeScript SDK's client asserts it, and Cursor was reported to fail the call.",
	Passes:     "Each date, time, date-time, duration, uri, email, hostname, ipv4, ipv6, uuid and int32 is one.",
	Fix:        "Send the value in its format, such as a time with Z or an offset, or take the format out of the schema.",
	NotSeen:    "No result came from a tool whose outputSchema names a format.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		schemas := harness.Common[formatSchemas](w)
		if list, isList := e.ResultOf("tools/list"); isList {
			schemas.note(list.Get("tools").Items())
		}
		result, isResult := e.ResultOf("tools/call")
		structured := result.Get("structuredContent")
		if !isResult || !structured.Exists() || !e.Message.IsCompleteToolResult() || result.Get("isError").IsTrue() {
			return
		}
		switch broken, judged := brokenFormat(schemas.of(e.Item()), structured.Data()); {
		case broken != nil:
			at := structured.At(broken.Path...)
			w.About(e.Item()).Fail(at, "The result of the tool %q breaks a format of its outputSchema at %s: %s.", e.Item(), at.Path(), broken.Problem)
		case judged:
			w.About(e.Item()).Pass()
		}
	}),
}

// maxSchemaBytes bounds the copies that formatSchemas keeps.
const maxSchemaBytes = 4 << 20

// formatSchemas holds each tool's latest outputSchema, if that names a format. A list is read once for many connections.
type formatSchemas struct {
	mu     sync.Mutex
	byTool map[traffic.Digest][]byte
	bytes  int
}

func (s *formatSchemas) note(tools []transcript.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, tool := range tools {
		key, schema := traffic.DigestOf(tool.Get("name").Text()), tool.Get("outputSchema")
		s.bytes -= len(s.byTool[key])
		if delete(s.byTool, key); !namesFormat(schema.Data()) || len(s.byTool) >= traffic.MaxRemembered {
			continue
		}
		if copied, _ := schema.MarshalJSON(); s.bytes+len(copied) <= maxSchemaBytes { // parsed JSON always encodes
			if s.byTool == nil {
				s.byTool = map[traffic.Digest][]byte{}
			}
			s.byTool[key], s.bytes = copied, s.bytes+len(copied)
		}
	}
}

// of returns nil for a tool without such a schema.
func (s *formatSchemas) of(tool string) any {
	s.mu.Lock()
	defer s.mu.Unlock()
	schema, _ := transcript.Parse(s.byTool[traffic.DigestOf(tool)])
	return schema.Data()
}

func namesFormat(schema any) bool {
	for _, sub := range untrusted.Subschemas(schema) {
		if name, _ := sub["format"].(string); assertedFormats[name] != nil {
			return true
		}
	}
	return false
}

// brokenFormat judges only a value that fits the rest of the schema.
func brokenFormat(schema, value any) (_ *untrusted.Violation, judged bool) {
	if schema == nil {
		return nil, false
	}
	violations := func(formats untrusted.Formats) ([]untrusted.Violation, bool) {
		compiled, err := untrusted.CompileWithFormats(schema, formats)
		if err != nil {
			return nil, false
		}
		found, err := compiled.Validate(value)
		return found, err == nil
	}
	found, judged := violations(assertedFormats)
	if len(found) == 0 {
		return nil, judged
	}
	if others, judged := violations(nil); !judged || len(others) > 0 {
		return nil, false
	}
	return &found[0], true
}

const timeWithZone = `\d{2}:\d{2}:\d{2}(\.\d+)?([Zz]|[+-]\d{2}(:?\d{2})?)$`

var dateTime = regexp.MustCompile(`^.{10}[Tt\s]` + timeWithZone)

// assertedFormats refuse only what the TypeScript SDK's validator, Ajv, refuses too. They let through some of what it does not.
var assertedFormats = untrusted.Formats{
	"date": ofText("it has to read like 2026-01-31", isDate),
	"time": matching("it has to read like 09:30:00Z, with Z or an offset", `^`+timeWithZone),
	"date-time": ofText("it has to read like 2026-01-31T09:30:00Z, with Z or an offset", func(text string) bool {
		return dateTime.MatchString(text) && isDate(text[:len(time.DateOnly)])
	}),
	"duration": matching("it has to read like P1DT30M, in whole numbers", `^P[0-9YMWDTHS]+$`),
	"uri":      matching("it needs a scheme, and percent signs for spaces and text beyond ASCII", `^[A-Za-z][A-Za-z0-9+.-]*:[!-~]*$`),
	"email":    matching("it has to read like name@example.com", `^[!-?A-~]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+$`),
	"hostname": matching("it may hold only letters, digits, hyphens and dots", `^[A-Za-z0-9.-]+$`),
	"ipv4": ofText("it has to read like 192.0.2.1", func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err == nil && address.Is4()
	}),
	"ipv6": matching("it has to read like 2001:db8::1", `^[0-9A-Fa-f]*:[0-9A-Fa-f:.]+$`),
	"uuid": matching("it has to be 32 hexadecimal digits in five groups", `^(?i:(urn:uuid:)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`),
	"int32": func(value any) error {
		number, _ := value.(json.Number)
		if n, _ := number.Float64(); n < math.MinInt32 || n > math.MaxInt32 { // 0 for what is no number
			return errors.New("it does not fit in 32 bits")
		}
		return nil
	},
}

func isDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

func ofText(problem string, fits func(string) bool) func(any) error {
	return func(value any) error {
		if text, isText := value.(string); isText && !fits(text) {
			return errors.New(problem)
		}
		return nil
	}
}

func matching(problem, pattern string) func(any) error {
	return ofText(problem, regexp.MustCompile(pattern).MatchString)
}
