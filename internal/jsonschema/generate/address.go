package generate

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// addressKind is what sort of place a string names, if any.
type addressKind int

const (
	noAddress addressKind = iota
	webAddress
	hostName
	mailAddress
	ipv4Address
	ipv6Address
)

// addressKinds goes by a format, or by a word of a member's name.
var addressKinds = map[string]addressKind{
	"uri": webAddress, "url": webAddress, "iri": webAddress, "uri-reference": webAddress, "iri-reference": webAddress, "uri-template": webAddress,
	"link": webAddress, "href": webAddress, "endpoint": webAddress, "webhook": webAddress, "website": webAddress, "proxy": webAddress,
	"hostname": hostName, "idn-hostname": hostName, "host": hostName, "domain": hostName, "fqdn": hostName, "server": hostName,
	"email": mailAddress, "idn-email": mailAddress, "mail": mailAddress, "recipient": mailAddress, "cc": mailAddress, "bcc": mailAddress,
	"ipv4": ipv4Address, "ip": ipv4Address, "ipv6": ipv6Address,
}

var nameWord = regexp.MustCompile(`[A-Z]?[a-z][a-z0-9]*|[A-Z]+[0-9]*s?`)

func (s parts) addressKind(name string) addressKind {
	for _, format := range s.all("format") {
		if kind := addressKinds[as[string](format)]; kind != noAddress || formats[as[string](format)] != "" {
			return kind
		}
	}
	return kindByName(name)
}

// kindByName goes by the last word, so that base_url is an address and url_count is not.
func kindByName(name string) addressKind {
	for _, word := range slices.Backward(nameWord.FindAllString(name, -1)) {
		if word = strings.ToLower(word); !slices.Contains([]string{"address", "addresses", "addr", "name", "names", "list"}, word) {
			if word = strings.TrimSuffix(word, "s"); strings.HasSuffix(word, "url") {
				return webAddress
			}
			return addressKinds[word]
		}
	}
	return noAddress
}

// reserved lists addresses of the kind that lead nowhere: RFC 2606 keeps .invalid out of the DNS,
// and RFC 5737 and RFC 3849 keep their ranges for documentation.
func (k addressKind) reserved(turn, length int) []string {
	label := "sample"
	if turn > 0 {
		label += fmt.Sprint(turn)
	}
	host, short := label+".invalid", string(rune('a'+turn%26))+".invalid"
	padding := strings.Repeat("a", length)
	return map[addressKind][]string{
		webAddress:  {"https://" + host + "/", "http://" + host + "/", "https://" + host, "http://" + short, "https://" + host + "/" + padding},
		hostName:    {host, short, padding + "." + short},
		mailAddress: {"sample@" + host, "a@" + short, padding + "@" + short},
		ipv4Address: {fmt.Sprint("192.0.2.", turn%254+1)},
		ipv6Address: {fmt.Sprintf("2001:db8::%x", turn+1)},
	}[k]
}

// mayResolve reports whether a string that stands for an address has the form of one, and is not reserved.
func (k addressKind) mayResolve(text string) bool {
	return k != noAddress && strings.ContainsAny(text, ".:") && !isReserved(text)
}

// commonDomains leaves out those that more often end a file's or a field's name, such as md, py and id.
const commonDomains = "com|org|net|edu|gov|biz|xyz|cloud|io|dev|app|ai|co|local|internal|lan|corp|" +
	"au|br|ca|ch|cn|de|dk|es|eu|fi|fr|jp|kr|nl|nz|ru|se|tv|tw|ua|uk|us|za"

var (
	hostInText = regexp.MustCompile(`(?i)://(?:[^/@\s]*@)?(\[[^\]]*\]|[^/:?#\s]*)|\w@([\w-]+(?:\.[\w-]+)+)|\b(\d{1,3}(?:\.\d{1,3}){3})\b|\b(localhost)\b|` +
		`(\[[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*\])|^([a-z][\w.-]*):\d{2,5}(?:/|$)|\b((?:www|api)(?:\.[\w-]+){2,})|` +
		`([\w-]+(?:\.[\w-]+)*\.(?:` + commonDomains + `))\b`)
	documentation = []netip.Prefix{
		netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("198.51.100.0/24"),
		netip.MustParsePrefix("203.0.113.0/24"), netip.MustParsePrefix("2001:db8::/32"),
	}
)

// leadsSomewhere reports whether a value holds an address that may be real. Even example.com answers.
func leadsSomewhere(value any, kind addressKind) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return leadsSomewhere(item, kind) })
	case object:
		for name, member := range value {
			if leadsSomewhere(member, kindByName(name)) {
				return true
			}
		}
	case string:
		hosts := hostInText.FindAllStringSubmatch(value, -1)
		if len(hosts) == 0 {
			_, err := netip.ParseAddr(value)
			return (err == nil || (kind != noAddress && value != "")) && !isReserved(value)
		}
		return slices.ContainsFunc(hosts, func(match []string) bool { return !isReserved(strings.Join(match[1:], "")) })
	}
	return false
}

func isReserved(host string) bool {
	address, _ := netip.ParseAddr(strings.Trim(host, "[]")) // no prefix contains the zero address
	return strings.HasSuffix(strings.ToLower(host), ".invalid") ||
		slices.ContainsFunc(documentation, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}
