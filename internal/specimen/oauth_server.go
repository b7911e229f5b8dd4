package specimen

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// OauthStep is a request to the specimen's authorization server. That keeps no state, and takes any client and any user.
type OauthStep string

const (
	OauthRegister    OauthStep = "register"
	OauthAuthorize   OauthStep = "authorize"
	OauthCode        OauthStep = "authorization_code"
	OauthRefresh     OauthStep = "refresh_token"
	OauthCredentials OauthStep = "client_credentials"
)

// OauthAnswer is what the authorization server is about to send. For [OauthAuthorize], Body becomes the query of the redirect.
type OauthAnswer struct {
	Step   OauthStep
	Status int
	Header http.Header
	Body   object
	// Asked is the body of a registration.
	Asked object
}

// Refuse makes the answer an OAuth error.
func (a *OauthAnswer) Refuse(code string) {
	if a.Step != OauthAuthorize {
		a.Status, a.Body = http.StatusBadRequest, object{}
	}
	delete(a.Body, "code")
	a.Body["error"], a.Body["error_description"] = code, "The specimen says no"
}

// ExpiredToken is signed correctly, and has to be refused.
var ExpiredToken = signedToken("", time.Unix(1, 0))

var base64URL = base64.RawURLEncoding

func sign(content string) string {
	mac := hmac.New(sha256.New, []byte("specimen-key"))
	mac.Write([]byte(content))
	return base64URL.EncodeToString(mac.Sum(nil))
}

func signedToken(audience string, expiry time.Time) string {
	content := base64URL.EncodeToString([]byte(`{"alg":"HS256"}`)) + "." + base64URL.EncodeToString(Encode(object{"aud": audience, "exp": expiry.Unix()}))
	return content + "." + sign(content)
}

func (g *OauthGuard) isValid(token string) bool {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return token == Token
	}
	var claims struct {
		Aud string
		Exp int64
	}
	payload, _ := base64URL.DecodeString(parts[1]) // what does not decode has no claims
	return json.Unmarshal(payload, &claims) == nil && (g.IgnoresSignature || parts[2] == sign(parts[0]+"."+parts[1])) &&
		(g.IgnoresClaims || (claims.Aud == g.audience && claims.Exp > time.Now().Unix()))
}

// answerOf returns a zero answer for a request that is no step.
func answerOf(r *http.Request, issuer string) (a OauthAnswer) {
	a = OauthAnswer{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}, "Cache-Control": {"no-store"}}}
	switch r.Method + " " + r.URL.Path {
	case "POST /tenant/register":
		_ = json.NewDecoder(r.Body).Decode(&a.Asked) // anybody may register
		a.Step, a.Status, a.Body = OauthRegister, http.StatusCreated, object{"client_id": "specimen-client", "token_endpoint_auth_method": "none"}
	case "GET /tenant/authorize":
		// The code binds the challenge and the resource.
		a.Step, a.Body = OauthAuthorize, object{"code": sign(r.FormValue("code_challenge") + r.FormValue("resource")), "state": r.FormValue("state"), "iss": issuer}
		if r.FormValue("code_challenge_method") != "S256" || r.FormValue("response_type") != "code" || r.FormValue("resource") == "" {
			a.Refuse("invalid_request")
		}
	case "POST /tenant/token":
		a.Step = OauthStep(r.FormValue("grant_type"))
		a.Body = object{"access_token": signedToken(r.FormValue("resource"), time.Now().Add(time.Hour)), "token_type": "Bearer", "expires_in": 3600}
		if a.Step != OauthCredentials {
			a.Body["refresh_token"] = "refresh-" + sign(r.FormValue("refresh_token"))
		}
		if hash := sha256.Sum256([]byte(r.FormValue("code_verifier"))); a.Step == OauthCode && r.FormValue("code") != sign(base64URL.EncodeToString(hash[:])+r.FormValue("resource")) {
			a.Refuse("invalid_grant")
		}
	default:
		return OauthAnswer{}
	}
	return a
}

func (a *OauthAnswer) write(w http.ResponseWriter, r *http.Request) {
	if a.Step == OauthAuthorize {
		query := url.Values{}
		for name, value := range a.Body {
			query.Set(name, fmt.Sprint(value))
		}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+query.Encode(), http.StatusSeeOther)
		return
	}
	for name, values := range a.Header {
		w.Header()[name] = values
	}
	w.WriteHeader(a.Status)
	_, _ = w.Write(Encode(a.Body))
}

// Browse stands in for the user's browser, since the specimen's authorization server asks no questions.
func Browse(address string) error {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
	response, err := client.Get(address)
	if err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, response.Body) // nobody reads the page
	return response.Body.Close()
}
