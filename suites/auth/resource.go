package auth

import (
	"cmp"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/reports"
)

// resourceFit is how the resource in the metadata relates to the endpoint.
type resourceFit int

const (
	notAURL       resourceFit = iota
	otherResource             // a client has to discard the document
	otherName                 // it may be this server, under another host name
	aboveEndpoint             // RFC 9728 wants the very URL, but MCP lists a bare origin as valid
	wholeEndpoint
)

func (p *prober) fitOf(resource transcript.Value) resourceFit {
	endpoint, pointer := p.c.Server().URL, p.found.pointer
	named, err := url.Parse(resource.Text())
	switch {
	case err != nil || named.Host == "" || strings.Contains(resource.Text(), "#"):
		return notAURL
	case origin.Same(named, endpoint):
	case pointer != nil && origin.Same(named, pointer), origin.IsLoopback(named) && origin.IsLoopback(endpoint) && named.Port() == endpoint.Port():
		return otherName
	default:
		return otherResource
	}
	fit := otherResource
	for _, address := range append([]string{endpoint.String()}, p.refusal.Request.HTTP.Redirects...) {
		at, _ := url.Parse(address) // it was requested
		switch covers := named.Path == at.Path || strings.HasPrefix(cmp.Or(at.Path, "/"), strings.TrimSuffix(named.Path, "/")+"/"); {
		case covers && reflect.DeepEqual(named.Query(), at.Query()) && pathOf(named) == pathOf(at):
			return wholeEndpoint
		case covers && isPartOf(named.Query(), at.Query()):
			fit = aboveEndpoint
		}
	}
	return fit
}

func isPartOf(part, whole url.Values) bool {
	for name, values := range part {
		if !slices.Equal(values, whole[name]) {
			return false
		}
	}
	return true
}

func (p *prober) judgeResource(resource transcript.Value) {
	c, endpoint := p.c, p.c.Server().URL
	here := urlAt(endpoint, endpoint.EscapedPath()+queryOf(endpoint))
	switch j, fit := c.For(resourceIdentifier), p.fitOf(resource); fit {
	case notAURL:
		j.Fail(resource, "The resource in the metadata is %s, not an absolute URL without a fragment.", resource)
	case otherName:
		j.Untested(reports.Blocked, "The server knows itself as %s: judge it at that URL.", resource)
	case otherResource:
		j.Fail(resource, "The metadata names the resource %s, but the server is at %s.", resource, here)
	default:
		j.Pass()
		c.For(resourceIsEndpoint).That(fit == wholeEndpoint, resource, "The metadata names the resource %s, which is not the whole of %s.", resource, here)
		named, _ := url.Parse(resource.Text()) // it fits
		endsInSlash := strings.HasSuffix(named.Path, "/") && (named.Path == "/" || !strings.HasSuffix(endpoint.Path, "/"))
		c.For(noTrailingSlash).That(!endsInSlash || len(p.refusal.Request.HTTP.Redirects) > 0, resource, "The resource %s ends in a slash.", resource)
	}
}
