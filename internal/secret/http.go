package secret

import (
	"net/http"
	"strings"
)

// MaskURL is [Set.Mask] for a URL, which may hold secrets that the set was never told.
func (s *Set) MaskURL(url string) string {
	if strings.ContainsAny(url, "?@") {
		url = MaskWord(url)
	}
	return s.Mask(url)
}

// MaskHeaderValue is [Set.Mask] for the value of a header.
func (s *Set) MaskHeaderValue(name, value string) string {
	switch {
	case s.HidesHeader(name):
		return Placeholder
	case name == "Location":
		return s.MaskURL(value)
	}
	return s.Mask(value)
}

// MaskHeader returns a copy of the header without secrets.
func (s *Set) MaskHeader(header http.Header) http.Header {
	masked := http.Header{}
	for name, values := range header {
		shown := s.Mask(name)
		for _, value := range values {
			masked[shown] = append(masked[shown], s.MaskHeaderValue(name, value))
		}
	}
	return masked
}
