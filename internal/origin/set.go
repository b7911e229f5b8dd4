package origin

import (
	"net/url"
	"slices"
)

// Parse returns an absolute http or https URL, or nil for anything else.
func Parse(address string) *url.URL {
	parsed, err := url.Parse(address)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return nil
	}
	return parsed
}

// Of writes the origin of a URL.
func Of(u *url.URL) string { return u.Scheme + "://" + u.Host }

// Set holds the origins of some URLs.
type Set []*url.URL

// SetOf leaves out what [Parse] refuses.
func SetOf(addresses ...string) (set Set) {
	for _, address := range addresses {
		if parsed := Parse(address); parsed != nil {
			set = append(set, parsed)
		}
	}
	return set
}

// Has reports whether a URL is on one of the origins.
func (s Set) Has(u *url.URL) bool {
	return slices.ContainsFunc(s, func(member *url.URL) bool { return Same(member, u) })
}
