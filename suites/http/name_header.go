package http

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var nameMirrored = &harness.Check{
	ID:         "http/name-header-matches",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPValidationStateless,
	Also:       []spec.Section{section.HTTPPage + "#value-encoding"},
	Rule:       "A request whose Mcp-Name is missing, malformed, or not the name or URI in its body is refused with -32020. Only the lower-case markers stand for Base64.",
	Sends:      "A listed prompt or resource, asked for with each of those faults in the header, and the other methods with one. The tools that you allow are called as usual, and one of them again.",
	Passes:     mismatch,
	Fix:        "For tools/call, prompts/get and resources/read, decode the header and compare it with params.name or params.uri before you dispatch.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		all := slices.Collect(features.ServedItems(c))
		probeUnlistedName(c)
		if len(all) == 0 {
			c.Untested(reports.NotSeen, "It takes a tool that you allow, or a resource or a prompt that --sample allows and the server serves.")
			return
		}
		named := all[0]
		faults := [][2]string{
			{"another name in Mcp-Name", probe.AnotherName},
			{"another name in Base64 in Mcp-Name", inBase64(probe.AnotherName)},
			{"Base64 markers in capitals in Mcp-Name", strings.Replace(inBase64(named.Name), "base64", "BASE64", 1)},
			{"malformed Base64 in Mcp-Name", "=?base64?!?="},
			{"bytes outside ASCII in Mcp-Name", "conform-é"},
		}
		missing := named.Send(c, probe.BadHeader, harness.WithoutHeader(spec.HeaderName))
		var probes []*harness.Pending
		for _, fault := range faults {
			probes = append(probes, named.Send(c, probe.BadHeader, harness.Header(spec.HeaderName, fault[1])))
		}
		expectMismatch(c, "no Mcp-Name", missing.Await())
		for i, probe := range probes {
			expectMismatch(c, faults[i][0], probe.Await())
		}
		for _, other := range all[1:] {
			expectMismatch(c, faults[0][0]+" of "+other.Method, other.Send(c, probe.BadHeader, harness.Header(spec.HeaderName, faults[0][1])).Await())
		}
	},
}

// probeUnlistedName can only pass, since an unknown item is a fault as well.
func probeUnlistedName(c *harness.Conn) {
	unknown, uncalled := features.UnknownItems(c)
	if uncalled != nil {
		c.About(probe.ToolUnderAnotherName).Untested(reports.NotAllowed, "%v", uncalled)
	}
	for _, item := range unknown {
		switch about := c.About("another name in Mcp-Name of " + item.Method); {
		case item.MismatchUnder(c, probe.BadHeader, probe.AnotherName) != nil:
			about.Pass()
		case item.Method == "tools/call":
			about.Untested(reports.NotSeen, "The call of an unknown tool does not show whether Mcp-Name is checked.")
		}
	}
}

func inBase64(name string) string {
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(name)) + "?="
}
