package contracts

import (
	"regexp"
	"slices"
	"strings"
)

var (
	expression = regexp.MustCompile(`\{[+#./;?&]?[^{}]*\}`)
	variable   = regexp.MustCompile(`([{,][+#./]?)[\w.%]+`)
)

// addressesOf splits a URI template into what decides its URIs: the part with its variables unnamed, and the names of its query.
func addressesOf(template string) (form string, query []string) {
	form = expression.ReplaceAllStringFunc(template, func(found string) string {
		switch found[1] {
		case '?', '&':
			query = append(query, strings.Split(found[2:len(found)-1], ",")...)
			return ""
		case ';':
			return found
		}
		return variable.ReplaceAllString(found, "$1")
	})
	return form, query
}

// sameAddresses pairs each template that went with one that came, and that takes all of its URIs.
func sameAddresses(gone, come []string) map[string]string {
	byForm, successors := map[string][]string{}, map[string]string{}
	for _, template := range come {
		form, _ := addressesOf(template)
		if len(byForm[form]) < maxCandidates {
			byForm[form] = append(byForm[form], template)
		}
	}
	for _, template := range gone {
		form, query := addressesOf(template)
		for _, other := range byForm[form] {
			if _, offered := addressesOf(other); !slices.ContainsFunc(query, func(name string) bool { return !slices.Contains(offered, name) }) {
				successors[template] = other
			}
		}
	}
	return successors
}

func (p *pair) compareTemplates() {
	if now := p.list.keyOf(p.after); now != p.key {
		p.add(Risky, "", "is now %s. It takes the same URIs, but a client that asks for completions names it by its text", now)
	}
	p.compareTexts(Reworded, "", p.before, p.after, "name", "title", "description")
	kind := Risky
	if p.before["mimeType"] == nil {
		kind = Added
	}
	p.compareTexts(kind, "", p.before, p.after, "mimeType")
}
