package auth

import (
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	issSupported             = "authorization_response_iss_parameter_supported"
	clientDocumentsSupported = "client_id_metadata_document_supported"
	clientCredentialsID      = "io.modelcontextprotocol/oauth-client-credentials"
	// issuersTried bounds the requests that a list of authorization servers can cause.
	issuersTried = 3
)

// ofIssuer are the requirements that take the metadata of an authorization server.
var ofIssuer = []*harness.Check{issuerMetadata, authIssuer, issuerMembers, pkce, registrationOffered, clientDocuments, clientAuthentication, issParameter}

var issuerMetadata = &harness.Check{
	ID:        "auth/issuer-metadata",
	Level:     spec.Must,
	Revisions: withResourceMetadata,
	Section:   discoveryNow + "#authorization-server-metadata-discovery",
	Also:      []spec.Section{page + "#overview", pageNow + "#overview"},
	Rule:      "Each listed authorization server publishes its metadata where a client looks for it.",
	Sends:     "GETs of the well-known URIs of RFC 8414 and OpenID Connect Discovery, in the specification's order, if --auth-server allows the origin or it is the server's own.",
	Passes:    "A JSON object at one of them.",
	Fix:       "List the issuer identifier of a running authorization server. For an issuer with a path, serve the metadata at /.well-known/oauth-authorization-server/PATH.",
}

var authIssuer = &harness.Check{
	ID:        "auth/issuer-matches",
	Level:     spec.Must,
	Revisions: withResourceMetadata,
	Section:   discoveryNow + "#authorization-server-metadata-discovery",
	Also:      []spec.Section{page + "#overview"},
	Rule:      "The metadata of a listed authorization server gives exactly the listed identifier as its issuer, as RFC 8414 demands.",
	Passes:    "The two strings are identical.",
	Fix:       "Use one string in authorization_servers and in issuer, down to the trailing slash.",
}

var https = &harness.Check{
	ID:      "auth/https",
	Level:   spec.Must,
	Section: page + "#communication-security",
	Also:    []spec.Section{page + "#security-considerations", securityNow + "#communication-security"},
	Rule:    "The authorization servers and endpoints that the server advertises use HTTPS.",
	Passes:  "Each URL starts with https://. Those on loopback are not judged.",
	Fix:     "Advertise the public https:// URLs. Behind a proxy that ends TLS, configure them, and do not derive them from the request or the listening address.",
}

var pkce = &harness.Check{
	ID:    "auth/pkce-s256",
	Level: spec.Must,
	// There it comes of OAuth 2.1 alone, which only recommends the metadata as the way to show support.
	LevelAt:   map[spec.Revision]spec.Level{spec.V20250618: spec.Should},
	Revisions: withResourceMetadata,
	Section:   securityNow + "#authorization-code-protection",
	Also:      []spec.Section{page + "#authorization-code-protection"},
	Rule:      "The authorization server's metadata offers PKCE with S256. From 2025-11-25, a client has to refuse to sign in otherwise.",
	Passes:    "code_challenge_methods_supported has S256. A server without the authorization code grant is skipped.",
	Fix:       `Support S256, and publish "code_challenge_methods_supported": ["S256"].`,
}

var registrationOffered = &harness.Check{
	ID:      "auth/client-registration",
	Level:   spec.Should,
	Section: registerNow + "#client-id-metadata-documents",
	Also:    []spec.Section{page + "#overview", page + "#dynamic-client-registration"},
	Rule:    "A client that the authorization server has never seen can get a client id.",
	Passes:  "The metadata has a registration_endpoint or, from 2025-11-25, supports client ID metadata documents.",
	Fix:     "Support client ID metadata documents, or dynamic registration (RFC 7591). Without either, each user has to register a client by hand.",
}

var clientDocuments = &harness.Check{
	ID:        "auth/client-id-metadata-documents",
	Level:     spec.Should,
	Revisions: spec.Since(spec.V20251125),
	Section:   registerNow + "#advertising-cimd-support",
	Also:      []spec.Section{page + "#overview"},
	Rule:      "The authorization server supports client ID metadata documents.",
	Passes:    "Its metadata has " + clientDocumentsSupported + ": true.",
	Fix:       "Take an https URL as a client id, and say so in the metadata. 2026-07-28 deprecates dynamic registration.",
}

var clientAuthentication = &harness.Check{
	ID:        "auth/client-credentials-methods",
	Level:     spec.Must,
	Revisions: withResourceMetadata,
	Section:   "https://modelcontextprotocol.io/extensions/auth/oauth-client-credentials",
	Rule:      "Under the client credentials extension, the authorization server's metadata lists a way for a client to authenticate. It binds a server that declares the extension, or offers that grant in place of signing in.",
	Passes:    "token_endpoint_auth_methods_supported has private_key_jwt or client_secret_basic. So does client_secret_post, since the extension has clients send the secret in the body.",
	Fix:       "List private_key_jwt or client_secret_basic in token_endpoint_auth_methods_supported.",
}

// offersCode reports whether an authorization server signs users in. Without a list of grants it does, says RFC 8414.
func offersCode(metadata transcript.Value) bool {
	grants := metadata.Get("grant_types_supported")
	return !someStrings.fits(grants) || grants.Contains("authorization_code")
}

func isIssuer(listed transcript.Value) bool {
	return origin.Parse(listed.Text()) != nil && !strings.ContainsAny(listed.Text(), "?#")
}

// findIssuer looks for an authorization server's metadata in the order that the specification gives.
func findIssuer(c *harness.Conn, issuer *url.URL) authSearch {
	path := pathOf(issuer)
	return findDocument(c, serverMembers, urlAt(issuer, serverPath+path), urlAt(issuer, openIDPath+path), urlAt(issuer, path+openIDPath))
}

func (p *prober) judgeServers(servers transcript.Value) {
	issuers := servers.Items()
	areIssuers := len(issuers) > 0 && !slices.ContainsFunc(issuers, func(listed transcript.Value) bool { return !isIssuer(listed) })
	if !p.c.For(serversListed).That(areIssuers, servers, "The resource metadata has %s as authorization_servers, not a list of at least one URL without a query or fragment.", servers) {
		return
	}
	var tried, named int
	for _, listed := range issuers {
		p.judgeHTTPS(listed)
		switch issuer := origin.Parse(listed.Text()); {
		case p.c.MayContact(issuer):
			if tried++; tried <= issuersTried {
				p.judgeIssuer(listed, findIssuer(p.c, issuer))
			}
		case named < issuersTried:
			named++
			p.leaveIssuer(reports.Blocked, p.notContacted("authorization server", issuer))
		}
	}
}

func (p *prober) leaveIssuer(cause reports.Cause, reason string) {
	for _, check := range ofIssuer {
		p.c.For(check).Untested(cause, "%s", reason)
	}
}

func (p *prober) judgeIssuer(listed transcript.Value, found authSearch) {
	c, metadata := p.c, found.document
	if !metadata.Exists() {
		p.judgeMissingIssuer(listed, found)
		return
	}
	c.For(issuerMetadata).Pass()
	given := metadata.Get("issuer")
	c.For(authIssuer).That(given.Equal(listed), given, "The authorization server is listed as %s, but its metadata has the issuer %s.", listed, given)
	p.judgeIssuerMembers(found)
	p.judgeEndpoints(metadata)
	p.judgeClientCredentials(metadata)
	switch methods := metadata.Get("code_challenge_methods_supported"); {
	case !offersCode(metadata):
		for _, check := range []*harness.Check{pkce, registrationOffered, clientDocuments, issParameter} {
			c.For(check).Skip("The authorization server does not offer the authorization code grant.")
		}
	case metadata.Get("authorization_endpoint").Exists(): // otherwise that is the finding
		c.For(pkce).That(methods.Contains("S256"), methods, "The authorization server %s does not offer S256: its metadata has %s as code_challenge_methods_supported.", listed, methods)
		p.judgeRegistration(metadata)
		if signIn := c.SignIn(); signIn == nil || signIn.Redirect == nil || signIn.RedirectFault != "" {
			c.For(issParameter).That(metadata.Get(issSupported).IsTrue(), metadata.Get(issSupported), "The metadata of %s does not have %s: true.", listed, issSupported)
		}
	}
}

func (p *prober) judgeMissingIssuer(listed transcript.Value, found authSearch) {
	switch j, reply := p.c.For(issuerMetadata), found.reply; {
	case found.closed != nil:
		p.leaveIssuer(reports.Blocked, p.notContacted("metadata of the authorization server", found.closed))
	case !found.unsure:
		j.Fail(reply, "The authorization server %s has no metadata at any well-known URI: the first GET got %s.", listed, reply)
	case !reply.IsLost(): // a proxy on our side may have answered
		p.leaveIssuer(reports.Unresponsive, "The metadata of the authorization server "+listed.String()+" could not be read: a GET got "+reply.String()+".")
	case isRefusedConnection(reply.Unanswered.Err):
		j.Fail(reply, "Nothing listens at the authorization server %s: the connection was refused.", listed)
	default:
		// A firewall, a proxy or a private authority may be on our side.
		reason := "The authorization server " + listed.String() + " could not be reached: " + reply.Unanswered.Note + "."
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](reply.Unanswered.Err); untrusted {
			reason += " If a private authority signed its TLS certificate, name it with --ca-cert."
		}
		p.leaveIssuer(reports.Unresponsive, reason)
	}
}

func isRefusedConnection(err error) bool {
	failure, isNetwork := errors.AsType[*net.OpError](err)
	_, isLookup := errors.AsType[*net.DNSError](err)
	// The error's number differs from one system to the next.
	return isNetwork && !isLookup && failure.Op == "dial" && strings.Contains(failure.Err.Error(), "refused")
}

func (p *prober) judgeRegistration(metadata transcript.Value) {
	documents := metadata.Get(clientDocumentsSupported)
	offered := metadata.Get("registration_endpoint").Exists() || (documents.IsTrue() && p.c.Revision() >= spec.V20251125)
	if p.c.For(registrationOffered).That(offered, metadata, "The authorization server's metadata shows no way for a new client to register.") {
		p.c.For(clientDocuments).That(documents.IsTrue(), documents, "The authorization server offers dynamic registration, but not client ID metadata documents.")
	}
}

// usesClientCredentials reports whether that extension binds. Many authorization servers offer the grant to other clients than MCP's.
func (p *prober) usesClientCredentials(metadata transcript.Value) bool {
	return metadata.Get("grant_types_supported").Contains("client_credentials") &&
		(!offersCode(metadata) || p.c.Server().Declares("extensions."+clientCredentialsID))
}

func (p *prober) judgeClientCredentials(metadata transcript.Value) {
	j, methods := p.c.For(clientAuthentication), metadata.Get("token_endpoint_auth_methods_supported")
	if !p.usesClientCredentials(metadata) {
		j.Skip("The server does not use the client credentials extension.")
		return
	}
	j.That(slices.ContainsFunc([]string{"private_key_jwt", "client_secret_basic", "client_secret_post"}, methods.Contains), methods,
		"The authorization server offers client credentials, with %s as token_endpoint_auth_methods_supported.", methods)
}

func (p *prober) judgeEndpoints(metadata transcript.Value) {
	for name, value := range metadata.Members() {
		if issuerTypes[name] == anEndpoint {
			p.judgeHTTPS(value)
		}
	}
}

func (p *prober) judgeHTTPS(advertised transcript.Value) {
	parsed, err := url.Parse(advertised.Text())
	switch j := p.c.For(https); {
	case err != nil || parsed.Host == "":
	case parsed.Scheme != "https" && origin.IsLoopback(parsed):
		j.Skip("The authorization server is on this machine.")
	default:
		j.That(parsed.Scheme == "https", advertised, "The server advertises %s, which does not use HTTPS.", advertised)
	}
}
