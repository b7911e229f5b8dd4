package http

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

var corsChecks = []*harness.Check{corsHeaders, corsOnRefusals}

// browserOrigin is where MCP Inspector runs by default. It is only named in a header.
const browserOrigin = "http://localhost:6274"

var corsHeaders = &harness.Check{
	ID:         "compat/cors-headers",
	Level:      spec.Advice,
	Revisions:  streamableRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    "https://github.com/GDKsoftware/Delphi-MCP-Server/pull/16",
	Rule:       "A server that lets browsers in through CORS also allows the headers and methods of MCP, and exposes the session id. MCP Inspector was reported to fail without them.",
	Sends:      "A preflight request from the Origin " + browserOrigin + ", and a request from there.",
	Passes:     "The preflight succeeds, both responses allow the origin once, and Access-Control-Allow-Headers and Access-Control-Expose-Headers name the headers. A server without CORS is skipped.",
	Fix:        "Allow DELETE and the headers Authorization, Content-Type, MCP-Protocol-Version, Mcp-Session-Id, Mcp-Method and Mcp-Name. Expose Mcp-Session-Id.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		hasSessions := onlyIfSessions(c.Server()) == "" && !c.Revision().IsStateless()
		needed := []string{"content-type"}
		if c.Revision().IsStateless() {
			needed = append(needed, "mcp-method", "mcp-name")
		}
		if c.Revision() >= spec.V20250618 {
			needed = append(needed, "mcp-protocol-version")
		}
		if hasSessions {
			needed = append(needed, "mcp-session-id")
		}
		if c.Server().FirstReply.Request.HTTP.RequestHeader.Get("Authorization") != "" {
			needed = append(needed, "authorization")
		}
		from := fromOrigin(browserOrigin)
		preflight := sendPreflight(c, http.MethodPost, needed...)
		if !namesBrowser(preflight) {
			if served := c.Probe(from...); namesBrowser(served) {
				c.WithFix(preflightFix).
					Fail(preflight, "The server's answers let a page in through CORS, but its preflight got %s without Access-Control-Allow-Origin, so a browser never sends the request.", preflight)
			} else {
				c.Skip(noCORS)
			}
			return
		}
		if preflight.Status/100 != 2 {
			c.WithFix(preflightFix).Fail(preflight, "The CORS preflight got %s, and a browser takes only a success.", preflight)
			return
		}
		if !judgeAllowedOnce(c.Judge, preflight) {
			return
		}
		missing := slices.DeleteFunc(needed, func(name string) bool { return headerLists(preflight, "Access-Control-Allow-Headers", name) })
		c.That(len(missing) == 0, preflight, "The answer to a CORS preflight does not allow %s.", text.List(missing, "or"))
		if hasSessions {
			ending := sendPreflight(c, http.MethodDelete, "mcp-session-id")
			c.That(headerLists(ending, "Access-Control-Allow-Methods", http.MethodDelete), ending, "The answer to a CORS preflight does not allow DELETE, so a page cannot end its session.")
		}
		exposes := func(reply *transcript.Reply) bool {
			return headerLists(reply, "Access-Control-Expose-Headers", spec.HeaderSession)
		}
		served := c.Probe(from...)
		if served.IsResult() && !c.That(namesBrowser(served), served, "The preflight lets a page in, but the answer to its POST has no Access-Control-Allow-Origin for it.") {
			return
		}
		// Most servers expose it in every response, which saves a session.
		if !judgeAllowedOnce(c.Judge, served) || !hasSessions || exposes(served) {
			return
		}
		if firstReply := c.Another(harness.Unopened).Initialize(from...); firstReply.IsResult() {
			c.That(exposes(firstReply), firstReply,
				"The answer to initialize does not name Mcp-Session-Id in Access-Control-Expose-Headers, so a page cannot read it.")
		}
	},
}

const (
	noCORS       = "The server does not let a page at " + browserOrigin + " in through CORS."
	preflightFix = "Answer OPTIONS with 204 and the CORS headers, ahead of the check for a token."
)

var corsOnRefusals = &harness.Check{
	ID:         "compat/cors-on-refusals",
	Level:      spec.Advice,
	Revisions:  streamableRevisions,
	Transports: spec.On(spec.HTTP),
	Anonymous:  true,
	Section:    "https://github.com/twentyhq/twenty/pull/19836",
	Rule:       "A server that lets browsers in through CORS also lets them read its refusals: the 401 that starts the sign-in, the 404 that starts a new session, and the 405 of a GET. Claude's connector was reported to stop at a 401 whose challenge it could not read.",
	Sends:      "A preflight request from the Origin " + browserOrigin + ". Then from there a request without credentials, one for an unknown session or method, and a GET.",
	Passes:     "Each refusal has Access-Control-Allow-Origin, and a 401 exposes WWW-Authenticate. A server without CORS is skipped.",
	Fix:        "Add the CORS headers ahead of the checks for a token and a session, and expose WWW-Authenticate.",
	Start:      harness.Unopened,
	Run: func(c *harness.Conn) {
		if preflight := sendPreflight(c, http.MethodPost, "content-type"); !namesBrowser(preflight) || preflight.Status/100 != 2 {
			c.Skip(noCORS)
			return
		}
		from := fromOrigin(browserOrigin)
		if !c.Revision().IsStateless() {
			from = append(from, harness.Header(spec.HeaderSession, probe.MadeUpName), harness.Header(spec.HeaderVersion, string(c.Revision())))
		}
		refusals := []*transcript.Reply{c.Call(probe.NoSuchMethod, nil, append(from, harness.Anonymously())...)}
		if refusals[0].Status == http.StatusUnauthorized && !c.Server().NeedsAuth {
			refusals = append(refusals, c.Call(probe.NoSuchMethod, nil, from...))
		}
		if !c.Revision().IsStateless() {
			if head := probe.Head(c, c.HTTP(http.MethodGet, from...), c.Options().Timeout/5); head != nil {
				refusals = append(refusals, transcript.ReplyAt(head))
			}
		}
		for _, reply := range refusals {
			switch j := c.About(fmt.Sprint("HTTP ", reply.Status)); {
			case !slices.Contains([]int{http.StatusUnauthorized, http.StatusNotFound, http.StatusMethodNotAllowed}, reply.Status):
				c.Untested(reports.NotSeen, "No request from a page got a 401, a 404 or a 405.")
			case !j.That(namesBrowser(reply), reply, "The preflight lets a page in, but the %d has no Access-Control-Allow-Origin, so the page sees only a network error.", reply.Status):
			case reply.Status == http.StatusUnauthorized && reply.Header.Get("WWW-Authenticate") != "":
				j.That(headerLists(reply, "Access-Control-Expose-Headers", "WWW-Authenticate"), reply,
					"The 401 does not name WWW-Authenticate in Access-Control-Expose-Headers, so a page cannot find out where to sign in.")
			}
		}
	},
}

func sendPreflight(c *harness.Conn, method string, headers ...string) *transcript.Reply {
	return c.HTTP(http.MethodOptions, append(fromOrigin(browserOrigin), harness.Anonymously(), harness.WithoutHeader(spec.HeaderSession), harness.WithoutHeader(spec.HeaderVersion),
		harness.Header("Access-Control-Request-Method", method), harness.Header("Access-Control-Request-Headers", strings.Join(headers, ",")))...).Await()
}

// namesBrowser reports whether a response means to let a page at [browserOrigin] read it.
func namesBrowser(reply *transcript.Reply) bool {
	return headerLists(reply, "Access-Control-Allow-Origin", browserOrigin)
}

func judgeAllowedOnce(j harness.Judge, reply *transcript.Reply) bool {
	allowed := strings.Join(reply.Header.Values("Access-Control-Allow-Origin"), ", ")
	return j.WithFix("Set Access-Control-Allow-Origin in one place: in the server or in its proxy.").
		That(!strings.Contains(allowed, ","), reply, "Access-Control-Allow-Origin has several values, %q, and a browser takes only one.", allowed)
}

// headerLists reports whether a header of the response names another, or all.
func headerLists(reply *transcript.Reply, header, name string) bool {
	return slices.ContainsFunc(strings.Split(strings.Join(reply.Header.Values(header), ","), ","), func(listed string) bool {
		listed = strings.TrimSpace(listed)
		return listed == "*" || strings.EqualFold(listed, name)
	})
}
