package baresdk

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var (
	// A quotation may have been cut short. JSON that stands by itself takes the rest of the message with it.
	quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*?(?:"|…\)|$)|\B[{\[].*`)
	aside     = regexp.MustCompile(` \(\*\)?`)
	method    = regexp.MustCompile(`\b[a-z]+(?:/[a-zA-Z_]+)+\b`)
	revision  = regexp.MustCompile(`\b\d{4}-\d\d-\d\d\b`)
	number    = regexp.MustCompile(`(HTTP |error |code |status |draft-|draft/\d+-)?-?\b\d+(?:\.\d+)?(?:m?s)?\b`)
)

// behaviours says what a server did in each failure of a result.
func behaviours(result *reports.Result) (all []string) {
	for _, subject := range result.Subjects {
		if subject.Status == reports.Fail {
			all = append(all, behaviour(subject.Message))
		}
	}
	if result.Status == reports.Fail && all == nil {
		return []string{behaviour(result.Message)}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// behaviour is a message without what differs between two servers on one SDK: names, quoted texts, and which method the probe chose.
// Error codes, HTTP statuses and schema dialects stay, and so does the sentence around them.
func behaviour(message string) string {
	message = quotation.ReplaceAllStringFunc(message, func(quoted string) string {
		if strings.Contains(quoted, "json-schema.org/") {
			return strings.Trim(quoted, `"`)
		}
		return "*"
	})
	// What comes before "Expected" says which request was sent, and that depends on what the server offers.
	message = aside.ReplaceAllString(message[max(strings.Index(message, "Expected "), 0):], "")
	message = method.ReplaceAllStringFunc(revision.ReplaceAllString(message, "*"), func(name string) string {
		if spec.MethodNamed(name).Name == "" {
			return name
		}
		return "*"
	})
	return number.ReplaceAllStringFunc(message, func(found string) string {
		if number.FindStringSubmatch(found)[1] != "" || strings.HasPrefix(found, "-32") {
			return found
		}
		return "*"
	})
}
