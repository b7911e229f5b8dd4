package credentials

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/suites/auth"
)

// The ways for a client to authenticate at the token endpoint.
const (
	noSecret       = "none"
	secretInHeader = "client_secret_basic"
	secretInBody   = "client_secret_post"
)

// registration is what an authorization server says of a new client, or why there is none.
type registration struct {
	ID          string `json:"client_id"`
	Secret      string `json:"client_secret"`
	Method      string `json:"token_endpoint_auth_method"`
	ManageAt    string `json:"registration_client_uri"`
	ManageWith  string `json:"registration_access_token"`
	Error       string `json:"error"`
	Description string `json:"error_description"`
}

// findClient settles the client's id, in the specification's order of priority.
func (l *login) findClient(ctx context.Context) (err error) {
	p, client := l.provider, registration{ID: l.ClientID, Secret: l.ClientSecret}
	switch {
	case l.ClientID != "":
		// The server's own origin is always allowed, and its metadata could claim the secret.
		if l.ClientSecret != "" && !l.isNamed(p.Token) {
			return fmt.Errorf("the client's secret goes only to an origin that you name. If it is for this one, add %s", auth.AllowFlag(p.Token))
		}
	case l.ClientDocument != "" && p.TakesClientDocuments:
		client = registration{ID: l.ClientDocument}
	case p.ClosedRegistration != nil:
		return p.ClosedRegistration
	case p.Registration != nil:
		if client, err = l.registerTwice(ctx); err != nil {
			return err
		}
	case p.TakesClientDocuments:
		return errors.New("the authorization server has no dynamic registration. Give --oauth-client-metadata-url, or --oauth-client-id")
	default:
		return errors.New("the authorization server lets no client register itself. Register one there, and give its id with --oauth-client-id")
	}
	if client.Method == noSecret {
		client.Secret = ""
	}
	l.config.ClientID, l.config.ClientSecret = client.ID, client.Secret
	switch {
	case client.Secret == "", client.Method == secretInBody:
		l.config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	case client.Method == secretInHeader:
		l.config.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	l.record.IsPublic = client.Secret == "" && (l.target.TLS == nil || len(l.target.TLS.Certificates) == 0)
	return nil
}

// registerTwice registers with and without the refresh_token grant, since clients do either, and returns the first that is taken.
func (l *login) registerTwice(ctx context.Context) (registration, error) {
	r := l.record
	client, err := l.register(ctx, l.config.Scopes, "authorization_code", "refresh_token")
	if r.Registration = l.recorder.take(); err == nil || (r.Registration != nil && r.Registration.Status == http.StatusBadRequest) {
		// That scope needs the other grant, and could be refused by itself.
		scopes := slices.DeleteFunc(slices.Clone(l.config.Scopes), func(scope string) bool { return scope == offlineScope })
		plain, plainErr := l.register(ctx, scopes, "authorization_code")
		if r.PlainRegistration = l.recorder.take(); err != nil && plainErr == nil {
			client, err, r.Registration, l.config.Scopes = plain, nil, r.PlainRegistration, scopes
		}
	}
	l.refused(transcript.Registration, r.Registration)
	return client, err
}

func (l *login) register(ctx context.Context, scopes []string, grants ...string) (client registration, err error) {
	methods := []string{noSecret, secretInHeader, secretInBody}
	method := methods[max(0, slices.IndexFunc(methods, func(method string) bool { return slices.Contains(l.provider.AuthMethods, method) }))]
	metadata := map[string]any{
		"client_name": "mcp-conform", "application_type": "native", "redirect_uris": []string{l.config.RedirectURL},
		"grant_types": grants, "response_types": []string{"code"}, "token_endpoint_auth_method": method,
	}
	if len(scopes) > 0 {
		metadata["scope"] = strings.Join(scopes, " ")
	}
	body, _ := json.Marshal(metadata) // they are strings
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.provider.Registration.String(), bytes.NewReader(body))
	if err != nil {
		return client, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := l.http.Do(request)
	if err != nil {
		return client, fmt.Errorf("the registration endpoint could not be reached: %w", cmp.Or(errors.Unwrap(err), err))
	}
	defer func() { _ = response.Body.Close() }()
	_ = json.NewDecoder(response.Body).Decode(&client) // what does not decode has no id
	l.recorder.secrets.Add(client.Secret)
	l.recorder.secrets.Add(client.ManageWith)
	switch {
	case response.StatusCode/100 != 2:
		return client, fmt.Errorf("the registration endpoint answered HTTP %d%s", response.StatusCode, l.reason(client.Error, client.Description))
	case client.ID == "":
		return client, errors.New("the registration endpoint gave no client_id")
	}
	if client.Method == "" && method != noSecret {
		client.Method = method
	}
	l.registered = append(l.registered, client)
	return client, nil
}

// unregister deletes the clients, where the authorization server offers that (RFC 7592). Nothing depends on its success.
func (l *login) unregister(ctx context.Context) {
	for _, client := range l.registered {
		address := origin.Parse(client.ManageAt)
		if address == nil || client.ManageWith == "" || !origin.Same(address, l.provider.Registration) {
			continue
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodDelete, address.String(), http.NoBody)
		if err != nil {
			continue
		}
		request.Header.Set("Authorization", "Bearer "+client.ManageWith)
		if response, err := l.http.Do(request); err == nil {
			_ = response.Body.Close()
		}
	}
}
