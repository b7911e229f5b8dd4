package auth

import (
	"net/http"
	"regexp"
	"strings"
)

var challengePart = regexp.MustCompile(`([^\s,="]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)

// unquoted returns the name of the first parameter whose value lacks the quotes that it needs, or "".
func unquoted(header http.Header) string {
	for _, part := range challengePart.FindAllStringSubmatch(strings.Join(header.Values("WWW-Authenticate"), ","), -1) {
		// = is left out, since it pads the Base64 of other schemes.
		if strings.ContainsAny(part[4], `()/:;<>?@[\]{}`) {
			return part[1]
		}
	}
	return ""
}

// challengeIn returns the parameters of the challenges for an OAuth token, or nil if a header has none.
func challengeIn(header http.Header) (parameters map[string]string) {
	var forToken bool
	for _, part := range challengePart.FindAllStringSubmatch(strings.Join(header.Values("WWW-Authenticate"), ","), -1) {
		name, isScheme := strings.ToLower(part[1]), part[2] == ""
		if isScheme {
			forToken = name == "bearer" || name == "dpop"
		}
		if forToken && parameters == nil {
			parameters = map[string]string{}
		}
		if forToken && !isScheme && parameters[name] == "" {
			parameters[name] = strings.ReplaceAll(part[3], `\`, "") + part[4]
		}
	}
	return parameters
}
