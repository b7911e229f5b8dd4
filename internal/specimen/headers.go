package specimen

import (
	"encoding/base64"
	"strings"
)

// CheckHeaders returns the refusal of a stateless request whose headers do not mirror its body, or nil.
func (s *Server) CheckHeaders(c *Call) object {
	if c.Header == nil {
		return nil
	}
	if c.Header.Get(VersionHeader) != c.Meta(MetaVersion) || c.Header.Get("Mcp-Method") != c.Method {
		return c.Fail(CodeHeaderMismatch, "Header mismatch")
	}
	source := map[string]string{"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}[c.Method]
	if name, named := c.Params[source].(string); named && source != "" {
		if mirrored, ok := decodeHeader(c.Header.Get("Mcp-Name")); !ok || mirrored != name {
			return c.Fail(CodeHeaderMismatch, "Header mismatch")
		}
	}
	return nil
}

func decodeHeader(value string) (decoded string, ok bool) {
	encoded, hasPrefix := strings.CutPrefix(value, "=?base64?")
	encoded, hasSuffix := strings.CutSuffix(encoded, "?=")
	if !hasPrefix || !hasSuffix {
		return value, !strings.ContainsFunc(value, func(r rune) bool { return r > '~' })
	}
	raw, err := base64.StdEncoding.DecodeString(encoded)
	return string(raw), err == nil
}
