package secret_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/testkit/property"
)

func TestSecret(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "secret")
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

var spellings = []func(string) string{
	func(text string) string { return text },
	inJSON, url.QueryEscape, url.PathEscape,
	func(text string) string { return inJSON(inJSON(text)) },
	func(text string) string { return url.QueryEscape(url.QueryEscape(text)) },
	func(text string) string { return strings.ReplaceAll(inJSON(text), "/", `\/`) },
	func(text string) string { return strings.Trim(strconv.Quote(text), `"`) },
}

var _ = Describe("a set", func() {
	secrets := rapid.StringMatching(`[a-z0-9]{6}[a-z0-9"/+=<&é😀 \n-]{0,150}[a-z0-9]{6}`)

	It("hides a secret in any spelling, and keeps a span on what it held", func() {
		property.Check(func(t *rapid.T) {
			var set secret.Set
			value := secrets.Draw(t, "secret")
			set.Add(value)
			spelt := rapid.SampledFrom(spellings).Draw(t, "spelling")(value)
			text := "(" + spelt + ") [" + spelt + "]"
			start, end := strings.Index(text, "["), len(text)
			masked := set.Mask(text, &start, &end)
			NewWithT(t).Expect([]string{masked, masked[start:end]}).To(Equal([]string{"(REDACTED) [REDACTED]", "[REDACTED]"}))
		})
	})

	It("leaves at most three bytes of a secret on either side of a cut", func() {
		property.Check(func(t *rapid.T) {
			var set secret.Set
			value := rapid.StringMatching(`[a-z0-9]{6,200}`).Draw(t, "secret")
			set.Add(value)
			cut := rapid.IntRange(0, len(value)).Draw(t, "cut")
			NewWithT(t).Expect(set.Mask(value[:cut] + "… …" + value[cut:])).NotTo(MatchRegexp(`[a-z0-9]{4}`))
		})
	})

	It("finds a secret that was cut inside an escape, and widens a span that ends inside one", func() {
		var set secret.Set
		set.Add("abcdef/ghijkl")
		Expect(set.Mask(`abcdef\u00… …2Fghijkl`)).To(Equal("REDACTED… …2FREDACTED"))
		start, end := 3, 6
		Expect(set.Mask("x abcdef/ghijkl y", &start, &end)[start:end]).To(Equal("REDACTED"))
	})

	DescribeTable("takes from a header",
		func(name, value, text, want string) {
			var set secret.Set
			set.AddHeader(http.Header{name: {value}})
			Expect(set.Mask(text)).To(Equal(want))
		},
		Entry(nil, "Authorization", "Bearer hunter2", "Bearer realm, hunter2", "Bearer realm, REDACTED"),
		Entry(nil, "Authorization", "Basic bWU6c3dvcmRmaXNo", "me swordfish", "me REDACTED"),
		Entry(nil, "Cookie", "theme=dark; sid=abcd1234", "dark abcd1234", "dark REDACTED"),
		Entry(nil, "X-Custom", "abcd1234", "abcd1234", "REDACTED"),
		Entry(nil, "X-Tenant", "1", "1", "1"),
		Entry(nil, "X-Stage", "production", "production", "production"),
		Entry(nil, "Accept", "application/json", "application/json", "application/json"),
	)

	It("takes from variables, arguments and an endpoint only what may be a secret", func() {
		var set secret.Set
		set.AddEnv([]string{"API_KEY=first1", "DATABASE=postgres://me:second2@db/notes", "MODE=development"})
		folder := GinkgoT().TempDir()
		set.AddInherited([]string{"PWD=" + folder, "GITHUB_TOKEN=third333"})
		set.AddWords("server", "--token", "fourth", "--password=fifth5", "--port", "30000000")
		set.AddEndpoint("/api/v20250101/messages/sixth666?id=seventh7&n=1", &url.URL{Path: "/api/v20250101/sse"})
		Expect(set.Mask("first1 second2 third333 fourth fifth5 sixth666 seventh7")).To(Equal(strings.TrimSpace(strings.Repeat("REDACTED ", 7))))
		plain := "notes development 30000000 v20250101 messages 1 " + folder
		Expect(set.Mask(plain)).To(Equal(plain))
	})
})
