// Package secret knows what a credential looks like, and keeps those that a run has seen out of all that it writes.
package secret

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"
)

// Placeholder stands where a secret was.
const Placeholder = "REDACTED"

// A name suggests a secret if it has one of the first words anywhere, or ends with one of the second.
const (
	secretWords      = "token|secret|passw|passphrase|credential|auth|key|cookie|signature|assertion|dsn"
	shortSecretWords = "pat|pass|pwd|sig|jwt"

	secretNamePattern = `[\w.-]*(?:` + secretWords + `)[\w.-]*|(?:[\w.-]*[_-])?(?:` + shortSecretWords + `)`
)

var (
	secretName = regexp.MustCompile(`(?i)^(?:` + secretNamePattern + `)$`)

	// In each of these, the secret lies between the first group and the second.
	forms = []*regexp.Regexp{
		regexp.MustCompile(`(://)[^/?#\s]+(@)`),
		regexp.MustCompile(`(?i)((?:^|[\s?&;='"])(?:` + secretNamePattern + `)=|(?:^|\s)--(?:` + secretNamePattern + `)\s+)(?:"[^"]*"|'[^']*'|[^\s&;'"]+)()`),
		regexp.MustCompile(`(?i)("(?:` + secretNamePattern + `)"\s*:\s*")(?:[^"\\]|\\.)*(")`),
		regexp.MustCompile(`(?i)((?:^|['"])(?:` + secretNamePattern + `):\s*)[^\s/'"][^'"]*()`),
	}
)

// LooksSecret reports whether the name of a variable, flag, header or parameter suggests that it holds a secret.
func LooksSecret(name string) bool {
	// Every header of every response comes here, and the pattern is slow to refuse.
	lower := strings.ToLower(name)
	for word := range strings.SplitSeq(secretWords+"|"+shortSecretWords, "|") {
		if strings.Contains(lower, word) {
			return secretName.MatchString(name)
		}
	}
	return false
}

// MaskWord hides what has the form of a secret in a URL, an argument or a shell command.
func MaskWord(word string) string { return hideInWord(word, func(string) {}) }

// QuoteCommand returns a command line without its secrets, among them the values of flags such as --api-key.
func QuoteCommand(words []string) string {
	return shellescape.QuoteCommand(hideInWords(words, func(string) {}))
}

func hideInWord(word string, found func(secret string)) string {
	if name, value, isPair := strings.Cut(word, "="); isPair && strings.HasPrefix(name, "-") && LooksSecret(name) {
		found(value)
		return name + "=" + Placeholder
	}
	word = urls.ReplaceAllStringFunc(word, func(url string) string { return hideInURL(url, found) })
	for _, form := range forms {
		for _, at := range form.FindAllStringSubmatchIndex(word, -1) {
			found(strings.Trim(word[at[3]:at[4]], `"'`))
		}
		word = form.ReplaceAllString(word, "${1}"+Placeholder+"${2}")
	}
	return word
}

var (
	urls     = regexp.MustCompile(`https?://[^\s'"]+`)
	urlParts = regexp.MustCompile(`/[^/?#]+|[?&][^&#=]*=[^&#]*`)
	// ordinary matches words and short numbers with separators between them, as in a name, a version or a date.
	ordinary = regexp.MustCompile(`^[^A-Za-z0-9]*(?:(?:(?:[A-Z]?[a-z]{2,18}){1,4}\d{0,2}|[A-Za-z]\d{0,3}[a-z]{0,5}\d?|[A-Z]{2,8}\d?|\d{1,5})(?:[^A-Za-z0-9]+|$))*$`)
)

// hideInURL hides the parts of a path and query that look random, since a URL may be a credential by itself.
func hideInURL(address string, found func(secret string)) string {
	host := strings.Index(address, "://") + len("://")
	end := strings.IndexAny(address[host:], "/?")
	if end < 0 {
		return address
	}
	return address[:host+end] + urlParts.ReplaceAllStringFunc(address[host+end:], func(part string) string {
		lead, value := part[:1], part[1:]
		if lead != "/" {
			split := strings.IndexByte(part, '=') + 1
			lead, value = part[:split], part[split:]
		}
		plain, _ := url.QueryUnescape(value) // "" for a bad escape
		isCode := strings.EqualFold(lead[1:], "code=") && value != ""
		if value == Placeholder || (!isCode && (len(value) < shortestWithDigit || isOrdinary(cmp.Or(plain, value)))) {
			return part
		}
		found(value)
		return lead + Placeholder
	})
}

func isOrdinary(value string) bool {
	return ordinary.MatchString(value) && !slices.ContainsFunc(strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) }), func(word string) bool { return len(word) >= 24 })
}

func hideInWords(words []string, found func(secret string)) []string {
	masked := make([]string, len(words))
	for i, word := range words {
		masked[i] = hideInWord(word, found)
		if i > 0 && takesSecret(words[i-1]) && !strings.HasPrefix(word, "-") {
			found(word)
			masked[i] = Placeholder
		}
	}
	return masked
}

func takesSecret(flag string) bool {
	return strings.HasPrefix(flag, "-") && !strings.HasPrefix(flag, "--no-") && LooksSecret(flag)
}

// Describe returns a server's URL, or else its command line, without secrets.
func (s *Set) Describe(url string, command []string) string {
	if url != "" {
		return s.Mask(MaskWord(url))
	}
	words := hideInWords(command, func(string) {})
	for i := range words {
		words[i] = s.Mask(words[i])
	}
	return shellescape.QuoteCommand(words)
}
