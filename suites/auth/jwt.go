package auth

import (
	"encoding/base64"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

var base64URL = base64.RawURLEncoding

// jwt is a signed token in compact form. Nothing here verifies it.
type jwt struct {
	signed    string // the header and the claims, as they came
	claims    transcript.Value
	signature []byte
}

// parseJWT returns nil for an opaque, encrypted or unsigned token.
func parseJWT(token string) *jwt {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return nil
	}
	decode := func(part string) []byte {
		decoded, _ := base64URL.DecodeString(strings.TrimRight(part, "=")) // what does not decode is no JSON
		return decoded
	}
	header, _ := transcript.Parse(decode(parts[0]))
	claims, _ := transcript.Parse(decode(parts[1]))
	signature := decode(parts[2])
	if !header.Get("alg").IsString() || len(signature) == 0 {
		return nil
	}
	return &jwt{parts[0] + "." + parts[1], claims, signature}
}

// altered changes a bit in the middle of the signature. The last character of Base64 may hold bits that decoders ignore.
func (t *jwt) altered() string {
	signature := append([]byte(nil), t.signature...)
	signature[len(signature)/2] ^= 1
	return t.signed + "." + base64URL.EncodeToString(signature)
}

// isOnlyFor reports whether the token has that audience and no other.
func (t *jwt) isOnlyFor(audience string) bool {
	named := t.claims.Get("aud")
	return named.Text() == audience || (named.Len() == 1 && named.Contains(audience))
}

// madeUpJWT has the claims, and zeros for a signature.
func madeUpJWT(claims harness.Object) string {
	encoded, _ := text.JSON(claims) // they are strings and numbers
	const rsaBytes = 256
	return base64URL.EncodeToString([]byte(`{"alg":"RS256","typ":"at+jwt"}`)) + "." + base64URL.EncodeToString(encoded) + "." + base64URL.EncodeToString(make([]byte, rsaBytes))
}
