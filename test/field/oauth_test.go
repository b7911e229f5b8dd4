//go:build field

package field_test

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/app"
	"github.com/mcp-conform/mcp-conform/internal/app/credentials"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/internal/testkit/chromium"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/test/field"
)

// protectedPair is a server on the TypeScript SDK, and oidc-provider on a second origin.
type protectedPair struct {
	target harness.Target
	issuer string
}

func startPair(fault string) protectedPair {
	GinkgoHelper()
	issuer, stop, err := field.Serve("", "PORT=PORT", "FAULT="+fault, "node", "testdata/oauth/provider.mjs")
	Expect(err).NotTo(HaveOccurred())
	if fault == "dead" {
		defer stop() // after the server has taken a port, which must not be this one
	} else {
		DeferCleanup(stop)
	}
	target := launch{args: []string{"node", "testdata/oauth/server.mjs"}, env: []string{"PORT=PORT", "ISSUER=" + issuer, "FAULT=" + fault}}.overHTTP()
	target.AuthServers = []string{issuer}
	return protectedPair{target, issuer}
}

func (p protectedPair) tokenFor(resource string) string {
	GinkgoHelper()
	config := clientcredentials.Config{
		ClientID: "ci", ClientSecret: "field-secret", TokenURL: p.issuer + "/token", Scopes: []string{"notes"}, EndpointParams: url.Values{"resource": {resource}},
	}
	token, err := config.Token(GinkgoT().Context())
	Expect(err).NotTo(HaveOccurred())
	return token.AccessToken
}

func (p protectedPair) clientCredentials() credentials.OAuth {
	return credentials.OAuth{TokenURL: p.issuer + "/token", ClientID: "ci", ClientSecret: "field-secret", Scopes: []string{"notes"}}
}

func (p protectedPair) judge(oauth credentials.OAuth, options harness.Options) *reports.Report {
	GinkgoHelper()
	suite, err := app.Assemble(app.Additions{})
	Expect(err).NotTo(HaveOccurred())
	job := app.Job{Suite: suite, Servers: []app.Server{{Target: p.target}}, OAuth: oauth, Options: options, Secrets: &secret.Set{}}
	report, err := job.Run(GinkgoT().Context())
	Expect(err).NotTo(HaveOccurred())
	return report
}

var _ = Describe("a TypeScript SDK server behind oidc-provider", Label("oauth"), Ordered, ContinueOnFailure, func() {
	var (
		browser context.Context
		correct protectedPair
	)
	BeforeAll(func() { browser, correct = chromium.Start(), startPair("") })

	// login does at the provider's pages what a person would.
	login := func(steps ...chromedp.Action[chromedp.Void]) credentials.OAuth {
		return credentials.OAuth{Login: true, Open: func(address string) error {
			Expect(chromedp.Do(browser, append([]chromedp.Action[chromedp.Void]{chromedp.Navigate(address)}, steps...)...)).To(Succeed())
			return nil
		}}
	}
	agreeing := login(
		chromedp.SendKeys("input[name=login]", "ada"), chromedp.SendKeys("input[name=password]", "any"), chromedp.Click("button[type=submit]"),
		chromedp.Click("input[value=consent] ~ button"),
	)

	// This comes first, since the provider remembers who has signed in.
	It("has no verdict, and the provider's reason, where the user cancels", func() {
		report := correct.judge(login(chromedp.Click(".login-help a")), harness.Options{})
		Expect(report.Verdict).To(Equal(reports.VerdictError), testkit.Text(report))
		Expect(report.Problems).To(ConsistOf(ContainSubstring("access_denied: End-User aborted interaction")))
	})

	It("passes, after a sign-in in the browser", func() {
		pair := correct
		pair.target.RejectTokens = []string{pair.tokenFor("https://other.example/mcp")}
		var trace bytes.Buffer
		report := pair.judge(agreeing, harness.Options{Trace: &trace, Calls: readOnly})
		keep("TypeScript SDK v2 behind oidc-provider", report)
		Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
		Expect(testkit.IDs(report, reports.Pass, spec.Advice)).To(ContainElements(
			"auth/issuer-metadata", "auth/issuer-metadata-valid", "auth/pkce-s256", "auth/registration-response", "auth/authorization-response",
			"auth/iss-advertised", "auth/token-response", "auth/refresh-token-rotated", "auth/sign-in-completes",
			"auth/signature-verified", "auth/token-audience-and-expiry", "jsonrpc/unknown-method",
		), testkit.Text(report))
		Expect(trace.String()).To(ContainSubstring("code_verifier=REDACTED"))
		Expect(strings.Count(trace.String(), "eyJ")).To(BeZero(), "a JWT is in the trace")
	})

	It("passes with client credentials, which bring a token for another audience by themselves", func() {
		pair := correct
		pair.target.AuthServers = nil
		report := pair.judge(pair.clientCredentials(), harness.Options{Only: spec.Selectors{"auth"}})
		Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
		Expect(testkit.IDs(report, reports.Pass, spec.Must)).To(ContainElements("auth/pkce-s256", "auth/signature-verified", "auth/token-audience-and-expiry"))
	})

	DescribeTable("has one finding for the fault", func(fault, finding string) {
		pair := startPair(fault)
		if fault != "dead" {
			pair.target.RejectTokens = []string{pair.tokenFor("https://other.example/mcp")}
		}
		failsOnce := func(report *reports.Report) {
			GinkgoHelper()
			Expect(report.Verdict).To(Equal(reports.VerdictFail), testkit.Text(report))
			Expect(testkit.IDs(report, reports.Fail, spec.Must)).To(ConsistOf(finding), testkit.Text(report))
		}
		failsOnce(pair.judge(agreeing, harness.Options{Revisions: spec.Only(spec.V20251125)}))

		By("and the same without a browser")
		pair.target.RejectTokens = nil
		oauth := pair.clientCredentials()
		if fault == "dead" {
			oauth, pair.target.Header = credentials.OAuth{}, http.Header{"Authorization": {"Bearer issued-before-it-died"}}
		}
		failsOnce(pair.judge(oauth, harness.Options{Only: spec.Selectors{finding}}))
	},
		Entry("no check of the signature", "no-signature", "auth/signature-verified"),
		Entry("no check of the audience", "no-audience", "auth/token-audience-and-expiry"),
		Entry("no S256", "no-s256", "auth/pkce-s256"),
		Entry("a wrong issuer", "wrong-issuer", "auth/issuer-matches"),
		Entry("missing metadata", "no-metadata", "auth/issuer-metadata"),
		Entry("a dead authorization server", "dead", "auth/issuer-metadata"),
	)
})
