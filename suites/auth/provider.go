package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Provider is where and how a client signs in for a server.
type Provider struct {
	Issuer string
	// The endpoints are on origins that may be contacted, and use HTTPS or loopback. Only Registration may be nil.
	Authorization, Token, Registration *url.URL
	// ClosedRegistration is an endpoint for registration that may not be used, and why, or nil.
	ClosedRegistration error

	// Resource and Scopes are what to ask for. Resource is "" where the server has no resource metadata.
	Resource string
	Scopes   []string

	// These come from the authorization server's metadata.
	AuthMethods                                []string
	TakesClientDocuments, SendsIss, HasOffline bool
}

// The reasons of [Discover] that are no fault of a sign-in.
var (
	ErrOpen        = errors.New("the server asks for no credentials")
	ErrUnreachable = errors.New("the server did not answer as an MCP server does")
)

// Discover finds a server's [Provider] the way that the checks do, and refuses what a conforming client has to refuse.
func Discover(ctx context.Context, target harness.Target, options harness.Options) (provider *Provider, err error) {
	var once sync.Once // a server of both eras has two runs
	err = ErrUnreachable
	ledger, ledgerErr := harness.NewLedger(&harness.Check{
		ID: "auth/sign-in", Level: spec.Advice, Anonymous: true, Start: harness.Unopened,
		Run: func(c *harness.Conn) {
			found, why := (&prober{c: c}).findProvider()
			once.Do(func() { provider, err = found, why })
		},
	})
	if ledgerErr != nil {
		return nil, ledgerErr
	}
	_, runErr := harness.Run(ctx, ledger, target, harness.Options{
		Timeout: options.Timeout, StartupTimeout: options.StartupTimeout, Deadline: options.Deadline, MaxMessageSize: options.MaxMessageSize,
		Calls: harness.Calls{Tools: options.Calls.Tools, Never: options.Calls.Never}, Trace: options.Trace, Jobs: 1,
	})
	return provider, cmp.Or(runErr, err)
}

func (p *prober) findProvider() (*Provider, error) {
	isGuarded := p.findGuarded()
	p.found = discover(p.c, p.refusal)
	switch d := p.found; {
	case d.resource.document.Exists():
		return p.providerByResource(d.resource.document)
	case d.closedOrigin(p.c) != nil:
		return nil, notAllowed("the resource metadata", d.closedOrigin(p.c))
	case d.server.document.Exists(): // the scheme of 2025-03-26
		if issuer := origin.Parse(d.server.document.Get("issuer").Text()); issuer == nil || !origin.Same(issuer, p.c.Server().URL) {
			return nil, fmt.Errorf("the metadata on the server's own origin has the issuer %s", d.server.document.Get("issuer"))
		}
		return p.providerOf(d.server.document)
	case d.server.closed != nil:
		return nil, notAllowed("the authorization server", d.server.closed)
	case d.hasDefaultPaths():
		root := origin.Of(p.c.Server().URL)
		defaults, _ := text.JSON(harness.Object{ // they are strings
			"issuer": root, "authorization_endpoint": root + "/authorize", "token_endpoint": root + "/token", "registration_endpoint": root + "/register",
		})
		metadata, _ := transcript.Parse(defaults)
		return p.providerOf(metadata)
	case !isGuarded:
		return nil, ErrOpen
	}
	return nil, fmt.Errorf("the server has no OAuth metadata: the first GET got %s", p.found.resource.reply)
}

func (p *prober) providerByResource(document transcript.Value) (*Provider, error) {
	resource := document.Get("resource")
	// A token for another resource must not go to this server.
	if p.fitOf(resource) < aboveEndpoint {
		return nil, fmt.Errorf("the resource metadata is for %s, which is not the URL that you gave", resource)
	}
	issuers := slices.DeleteFunc(document.Get("authorization_servers").Items(), func(listed transcript.Value) bool { return !isIssuer(listed) })
	if len(issuers) == 0 {
		return nil, errors.New("the resource metadata lists no authorization server")
	}
	allowed := slices.IndexFunc(issuers, func(listed transcript.Value) bool { return p.c.MayContact(origin.Parse(listed.Text())) })
	listed := issuers[max(allowed, 0)]
	issuer, err := p.usable("the authorization server", listed)
	if err != nil {
		return nil, err
	}
	found := findIssuer(p.c, issuer)
	switch metadata := found.document; {
	case !metadata.Exists() && found.closed != nil:
		return nil, notAllowed("the metadata of the authorization server", found.closed)
	case !metadata.Exists():
		return nil, fmt.Errorf("the metadata of the authorization server %s could not be read: the GET got %s", listed, found.reply)
	case !metadata.Get("issuer").Equal(listed):
		return nil, fmt.Errorf("the authorization server is listed as %s, but its metadata has the issuer %s", listed, metadata.Get("issuer"))
	case offersCode(metadata) && !metadata.Get("code_challenge_methods_supported").Contains("S256"):
		return nil, errors.New("the authorization server's metadata does not offer PKCE with S256")
	}
	provider, err := p.providerOf(found.document)
	if err != nil {
		return nil, err
	}
	if provider.Resource = resource.Text(); len(provider.Scopes) == 0 {
		provider.Scopes = stringsIn(document.Get("scopes_supported"))
	}
	return provider, nil
}

func (p *prober) providerOf(metadata transcript.Value) (*Provider, error) {
	if !offersCode(metadata) {
		return nil, errors.New("the authorization server signs no user in; for client credentials, use --oauth-token-url")
	}
	provider := &Provider{
		Issuer: metadata.Get("issuer").Text(), Scopes: strings.Fields(p.found.challenge["scope"]),
		AuthMethods:          stringsIn(metadata.Get("token_endpoint_auth_methods_supported")),
		TakesClientDocuments: metadata.Get(clientDocumentsSupported).IsTrue(), SendsIss: metadata.Get(issSupported).IsTrue(),
		HasOffline: metadata.Get("scopes_supported").Contains("offline_access"),
	}
	var err error
	if provider.Authorization, err = p.usable("the authorization endpoint", metadata.Get("authorization_endpoint")); err != nil {
		return nil, err
	}
	if provider.Token, err = p.usable("the token endpoint", metadata.Get("token_endpoint")); err != nil {
		return nil, err
	}
	if endpoint := metadata.Get("registration_endpoint"); endpoint.Exists() {
		provider.Registration, provider.ClosedRegistration = p.usable("the registration endpoint", endpoint)
	}
	return provider, nil
}

// usable is the one gate for the URLs that a sign-in requests or opens.
func (p *prober) usable(what string, advertised transcript.Value) (*url.URL, error) {
	switch address := origin.Parse(advertised.Text()); {
	case !anEndpoint.fits(advertised) || address.User != nil:
		return nil, fmt.Errorf("%s is %s, which is no plain web address", what, advertised)
	case address.Scheme != "https" && !origin.IsLoopback(address):
		return nil, fmt.Errorf("%s %s does not use HTTPS", what, advertised)
	case !p.c.MayContact(address):
		return nil, notAllowed(what, address)
	default:
		return address, nil
	}
}

func notAllowed(what string, address *url.URL) error {
	return fmt.Errorf("%s lies on another origin. If you trust it, add %s", what, AllowFlag(address))
}

func stringsIn(list transcript.Value) (all []string) {
	for _, item := range list.Items() {
		if item.IsString() {
			all = append(all, item.Text())
		}
	}
	return all
}
