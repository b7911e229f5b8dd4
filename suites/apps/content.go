package apps

import (
	"bytes"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/views"
)

func judgeContent(c *harness.Conn, uri string, content transcript.Value) {
	about := func(check *harness.Check) harness.Judge { return c.For(check).About(uri) }
	mimeType := content.Get("mimeType")
	if about(viewMediaType).That(views.HasMediaType(mimeType), mimeType, "The view %q was read with %s as its mimeType.", uri, mimeType) {
		about(mediaTypeSpelling).That(mimeType.Text() == spec.AppsMediaType, mimeType, "The view %q spells its mimeType as %s.", uri, mimeType)
	}
	judgeSettings(c, uri, content, "The view")

	page, holder, readable := features.BytesOf(content)
	if !readable {
		about(viewIsHTML).Untested(reports.Blocked, "The view has neither a text nor a blob in base64, which breaks the shape of the result.")
		return
	}
	first := firstToken(page)
	if first.Type == html.ErrorToken {
		about(viewIsHTML).Fail(holder, "The view %q is empty.", uri)
	} else if about(viewIsHTML).That(first.Type != html.TextToken, holder, "The view %q starts with plain text, where HTML has a doctype or a tag.", uri) {
		isHTML5 := first.Type == html.DoctypeToken && strings.HasPrefix(strings.ToLower(first.Data), "html")
		about(viewDoctype).That(isHTML5, holder, "The view %q does not start with <!doctype html>.", uri)
	}
}

// firstToken passes over a byte order mark, white space and comments.
func firstToken(page []byte) html.Token {
	tokens := html.NewTokenizer(transform.NewReader(bytes.NewReader(page), unicode.BOMOverride(transform.Nop)))
	for {
		tokens.Next()
		if token := tokens.Token(); token.Type != html.CommentToken && (token.Type != html.TextToken || strings.TrimSpace(token.Data) != "") {
			return token
		}
	}
}

var originPattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://[^\s/?#;,'"]+/?$`)

// judgeSettings judges the _meta.ui of a view's entry in the list, or of its contents.
func judgeSettings(c *harness.Conn, uri string, holder transcript.Value, what string) {
	settings := holder.Get("_meta", "ui")
	if !settings.Exists() || !schemas.Judge(c.For(viewMeta).About(uri), "viewSettings", settings, what) {
		return
	}
	for _, list := range []string{"connectDomains", "resourceDomains", "frameDomains", "baseUriDomains"} {
		for _, entry := range settings.Get("csp", list).Items() {
			c.For(cspOrigins).About(uri).That(originPattern.MatchString(entry.Text()), entry, "The view %q has %s in %s, which is not an origin.", uri, entry, list)
		}
	}
}
