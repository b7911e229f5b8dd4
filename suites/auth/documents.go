package auth

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// maxHops bounds the redirects from one origin to another. The harness follows those within an origin.
const maxHops = 3

// authSearch is a look for one document in several places.
type authSearch struct {
	document transcript.Value
	// place is where the document was asked for, before any redirect.
	place string
	// reply is the one that held the document, or else the first that could not be read, or else the first.
	reply *transcript.Reply
	// unsure is set where a place could not be read.
	unsure bool
	// closed is where a place redirects to, if that origin may not be contacted.
	closed *url.URL
}

func getPublic(c *harness.Conn, reference string) *transcript.Reply {
	return c.HTTP(http.MethodGet, harness.At(reference), harness.Anonymously(), harness.Header("Accept", "application/json")).Await()
}

// getDocument follows redirects to the origins that may be contacted, and returns the first to any other.
func getDocument(c *harness.Conn, place string) (reply *transcript.Reply, closed *url.URL) {
	for range maxHops {
		reply = getPublic(c, place)
		from, _ := url.Parse(reply.Request.HTTP.URL) // it was requested
		next, err := from.Parse(reply.Header.Get("Location"))
		if reply.Status/100 != 3 || err != nil || origin.Parse(next.String()) == nil || origin.Same(from, next) {
			break
		}
		if !c.MayContact(next) {
			return reply, next
		}
		place = next.String()
	}
	return reply, nil
}

// findDocument returns the first JSON object that has one of the members. That leaves out what a catch-all route serves.
func findDocument(c *harness.Conn, members []string, places ...string) (search authSearch) {
	for i, place := range places {
		if slices.Index(places, place) < i {
			continue
		}
		reply, closed := getDocument(c, place)
		if reply.Status == http.StatusOK && reply.Body != nil && slices.ContainsFunc(members, func(name string) bool { return reply.Body.Message.Get(name).Exists() }) {
			return authSearch{document: reply.Body.Message.Value, place: place, reply: reply, unsure: search.unsure}
		}
		if search.reply == nil || (isUnread(reply) && !isUnread(search.reply)) {
			search.reply = reply
		}
		search.closed = cmp.Or(search.closed, closed)
		search.unsure = search.unsure || closed != nil || isUnread(reply)
	}
	return search
}

// isUnread reports whether a reply leaves open if there is a document.
func isUnread(reply *transcript.Reply) bool {
	return reply.IsLost() || reply.Status >= http.StatusInternalServerError
}

// notContacted tells the user how to allow an origin, and returns that as the reason for what is untested.
func (p *prober) notContacted(what string, address *url.URL) string {
	reason := fmt.Sprintf("The %s lies on another origin, which is not contacted. To judge it, add %s.", what, AllowFlag(address))
	if slices.ContainsFunc(append([]*harness.Check{resourceMetadata, endpointsAtRoot}, ofIssuer...), p.c.Wants) && p.c.SignIn() == nil {
		p.c.Notice("%s", reason)
	}
	return reason
}

// AllowFlag writes the flag that allows a URL's origin, quoted for a shell.
func AllowFlag(address *url.URL) string {
	return "--auth-server " + shellescape.Quote(text.Clip(origin.Of(address), 300))
}
