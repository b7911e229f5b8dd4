// Package origins has the cure that reports give for the Go SDKs. Neither has an option for it, and http.CrossOriginProtection lets a GET through.
package origins

import "net/http"

// Refuse turns away every request from a web page.
func Refuse(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Origin") != "" {
			http.Error(w, "Forbidden", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
