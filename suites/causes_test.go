//go:build full

package suites_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
)

var _ = DescribeTable("the message names the cause", Label("causes"), func(name, cause string) {
	all := faults.All()
	fault := all[slices.IndexFunc(all, func(q specimen.Quirk) bool { return q.Name == name })]
	Expect(testkit.Result(judgeQuirk(fault, fault.Breaks), fault.Breaks).Message).To(ContainSubstring(cause))
},
	EntryDescription("of %s: %s"),
	Entry(nil, "escaped-slash-unread", "With escaped slashes, tools/list got error -32700"),
	Entry(nil, "long-line-fatal", "With 80 KiB of text"),
	Entry(nil, "spaced-json-dropped", "With a space after each colon and comma"),
	Entry(nil, "http-get-blocks-posts", "a GET stream was open"),
	Entry(nil, "http-stale-content-encoding", "not compressed as its Content-Encoding says"),
	Entry(nil, "http-body-stalls", "its body never ended"),
	Entry(nil, "http-version-1-0", "HTTP/1.0"),
	Entry(nil, "http-closes-silently", "closed the connection after each"),
	Entry(nil, "http-cors-preflight-401", "its preflight got HTTP 401"),
	Entry(nil, "http-cors-preflight-only", "the answer to its POST has no Access-Control-Allow-Origin"),
	Entry(nil, "http-cors-twice", "several values"),
	Entry(nil, "http-cors-without-delete", "does not allow DELETE"),
	Entry(nil, "http-cors-hides-challenge", "WWW-Authenticate"),
	Entry(nil, "lone-surrogate", "result.tools[0].description"),
	Entry(nil, "default-null", "/properties/suffix/default"),
)
