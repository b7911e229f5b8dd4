package auth

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/spec"
)

var resourceMembers = &harness.Check{
	ID:        "auth/resource-metadata-valid",
	Level:     spec.Must,
	Revisions: withResourceMetadata,
	Section:   page + "#overview",
	Also:      []spec.Section{pageNow + "#overview"},
	Rule:      "The resource metadata is application/json, and its members have the types that RFC 9728 gives them. One without a value is left out.",
	Passes:    "No member of RFC 9728 is null, of another type, or an empty list other than bearer_methods_supported. Unknown members are ignored.",
	Fix:       "Leave out the members that have no value. Strict clients discard a document with a null in it.",
}

var issuerMembers = &harness.Check{
	ID:        "auth/issuer-metadata-valid",
	Level:     spec.Must,
	Revisions: withResourceMetadata,
	Section:   page + "#overview",
	Also:      []spec.Section{pageNow + "#overview"},
	Rule:      "The metadata of an authorization server is application/json, and has the members and types that RFC 8414 or OpenID Connect Discovery demands.",
	Passes:    "It has token_endpoint and, unless nobody signs in there, authorization_endpoint and the response type code. No known member is null, of another type or an empty list.",
	Fix:       "Add or correct the member, and leave out those that have no value.",
}

// memberType is what a member of a document holds. It reads as the object of a sentence.
type memberType string

const (
	aString     memberType = "a string"
	aBoolean    memberType = "true or false"
	aURL        memberType = "an absolute URL"
	anEndpoint  memberType = "an http or https URL without a fragment"
	anyStrings  memberType = "a list of strings"
	someStrings memberType = "a list of one or more strings"
	algorithms  memberType = `a list of one or more algorithms other than "none"`
)

func (t memberType) fits(value transcript.Value) bool {
	switch t {
	case aString:
		return value.IsString()
	case aBoolean:
		_, isBoolean := value.Data().(bool)
		return isBoolean
	case aURL:
		parsed, err := url.Parse(value.Text())
		return err == nil && parsed.IsAbs()
	case anEndpoint:
		return origin.Parse(value.Text()) != nil && !strings.Contains(value.Text(), "#")
	case anyStrings:
		return value.IsArray() && !slices.ContainsFunc(value.Items(), func(item transcript.Value) bool { return !item.IsString() })
	case someStrings:
		return anyStrings.fits(value) && value.Len() > 0
	default:
		return someStrings.fits(value) && !value.Contains("none")
	}
}

// resourceTypes are those of RFC 9728, section 2. resource and authorization_servers have requirements of their own.
var resourceTypes = map[string]memberType{
	"jwks_uri": anEndpoint, "resource_documentation": aURL, "resource_policy_uri": aURL, "resource_tos_uri": aURL,
	"resource_name": aString, "signed_metadata": aString,
	"scopes_supported": someStrings, "bearer_methods_supported": anyStrings, "authorization_details_types_supported": someStrings,
	"resource_signing_alg_values_supported": algorithms, "dpop_signing_alg_values_supported": someStrings,
	"tls_client_certificate_bound_access_tokens": aBoolean, "dpop_bound_access_tokens_required": aBoolean,
}

// issuerTypes are those of RFC 8414, section 2, and of the further members that MCP names. issuer and the methods of PKCE have requirements of their own.
var issuerTypes = map[string]memberType{
	"authorization_endpoint": anEndpoint, "token_endpoint": anEndpoint, "registration_endpoint": anEndpoint,
	"revocation_endpoint": anEndpoint, "introspection_endpoint": anEndpoint, "jwks_uri": anEndpoint,
	"service_documentation": aURL, "op_policy_uri": aURL, "op_tos_uri": aURL, "signed_metadata": aString,
	"scopes_supported": someStrings, "response_types_supported": someStrings, "response_modes_supported": someStrings,
	"grant_types_supported": someStrings, "ui_locales_supported": someStrings,
	"token_endpoint_auth_methods_supported": someStrings, "token_endpoint_auth_signing_alg_values_supported": algorithms,
	"revocation_endpoint_auth_methods_supported": someStrings, "revocation_endpoint_auth_signing_alg_values_supported": algorithms,
	"introspection_endpoint_auth_methods_supported": someStrings, "introspection_endpoint_auth_signing_alg_values_supported": algorithms,
	"subject_types_supported": someStrings, "id_token_signing_alg_values_supported": someStrings,
	issSupported: aBoolean, clientDocumentsSupported: aBoolean,
}

// judgeMembers judges the media type of a document, each member of a known type, and that the required ones are there.
func judgeMembers(j harness.Judge, what string, found authSearch, types map[string]memberType, required ...string) {
	head := found.reply.Head.HTTP
	j.About("Content-Type").WithFix("Serve the document as application/json.").That(head.MediaType() == "application/json", found.reply,
		"The %s has the Content-Type %q, not application/json.", what, head.Header.Get("Content-Type"))
	for _, name := range slices.Sorted(maps.Keys(types)) {
		if value := found.document.Get(name); value.IsArray() && value.Len() == 0 && (types[name] == someStrings || types[name] == algorithms) {
			// Some SDKs write this by default, so the finding has to say what forbids it.
			j.About(name).WithFix("Give the list a value, or leave the member out.").
				Fail(value, "The %s has an empty list as %s, which section 3.2 of RFC 9728 and of RFC 8414 forbids.", what, name)
		} else if value.Exists() {
			j.About(name).That(types[name].fits(value), value, "The %s has %s as %s, not %s.", what, value, name, types[name])
		} else if slices.Contains(required, name) {
			j.About(name).Fail(found.reply, "The %s lacks %s.", what, name)
		}
	}
}

func (p *prober) judgeResourceMembers() {
	judgeMembers(p.c.For(resourceMembers), "resource metadata", p.found.resource, resourceTypes)
	p.judgeHTTPS(p.found.resource.document.Get("jwks_uri"))
}

func (p *prober) judgeIssuerMembers(found authSearch) {
	const what = "metadata of the authorization server"
	j, metadata := p.c.For(issuerMembers), found.document
	types, required := maps.Clone(issuerTypes), []string{"token_endpoint"}
	if offersCode(metadata) {
		required = append(required, "authorization_endpoint", "response_types_supported")
	} else {
		// RFC 8414 both demands this member and forbids it empty, so a server without response types may do either.
		types["response_types_supported"] = anyStrings
	}
	// 2025-06-18 names no well-known URI, and RFC 8414 may use that of OpenID.
	isOpenID := strings.Contains(found.place, openIDPath)
	if isOpenID && p.c.Revision() >= spec.V20251125 && offersCode(metadata) {
		required = append(required, "jwks_uri", "subject_types_supported", "id_token_signing_alg_values_supported")
	}
	// RFC 8414 and the client credentials extension demand the algorithms. OpenID Connect Discovery does not.
	endpoints := []string{"token_endpoint", "revocation_endpoint", "introspection_endpoint"}
	if isOpenID && p.usesClientCredentials(metadata) {
		endpoints = []string{"token_endpoint"}
	} else if isOpenID {
		endpoints = nil
	}
	for _, endpoint := range endpoints {
		if methods := metadata.Get(endpoint + "_auth_methods_supported"); methods.Contains("private_key_jwt") || methods.Contains("client_secret_jwt") {
			required = append(required, endpoint+"_auth_signing_alg_values_supported")
		}
	}
	judgeMembers(j, what, found, types, required...)
	if responses := metadata.Get("response_types_supported"); offersCode(metadata) && someStrings.fits(responses) && !responses.Contains("code") {
		j.About("response_types_supported").Fail(responses, "The %s has the response types %s, and so not code.", what, responses)
	}
}
