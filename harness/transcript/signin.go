package transcript

// SignIn is what happened when the user signed in, before the run. Its messages hold no code, verifier or token.
// A reply is nil where its step was not taken.
type SignIn struct {
	// Problem says why there is no token, or is "".
	Problem string
	// Refused is the step that the authorization server turned down, and Refusal its answer. The user's own refusal is none.
	Refused SignInStep
	Refusal *Event

	// Registration made the client. PlainRegistration asked for the same without the refresh_token grant.
	Registration, PlainRegistration *Reply
	// Redirect is the authorization response, and RedirectFault a sentence on why a client has to discard it, or "".
	Redirect      *Event
	RedirectFault string
	// HasIss is set where that response named its issuer, and AdvertisesIss where the metadata says that it will.
	HasIss, AdvertisesIss bool
	// Token is the reply to the code, and Refresh that to the first refresh token.
	Token, Refresh *Reply
	// Refreshed is set where that brought an access token, and Rotated where it brought another refresh token.
	Refreshed, Rotated bool
	// IsPublic is set where the client has neither a secret nor a certificate.
	IsPublic bool
}

// SignInStep is a step of signing in.
type SignInStep string

// The steps.
const (
	Discovery     SignInStep = "discovery step"
	Registration  SignInStep = "registration"
	Authorization SignInStep = "authorization request"
	TokenRequest  SignInStep = "token request"
)
