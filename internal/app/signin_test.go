package app_test

import (
	"bytes"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/app"
	"github.com/mcp-conform/mcp-conform/internal/app/credentials"
	"github.com/mcp-conform/mcp-conform/internal/secret"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

func TestApp(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "app")
}

var builtIn = sync.OnceValues(func() (*app.Suite, error) { return app.Assemble(app.Additions{}) })

// site is a protected specimen on an origin of its own, which keeps the requests that it gets.
type site struct {
	origin string
	// edit changes how a request is treated.
	edit func(*specimen.OauthGuard)

	mu       sync.Mutex
	requests []*http.Request
}

func newSite() *site {
	GinkgoHelper()
	server, err := faults.New()
	Expect(err).NotTo(HaveOccurred())
	s := &site{edit: func(*specimen.OauthGuard) {}}
	s.origin = testkit.Serve(specimen.Protect(func(g *specimen.OauthGuard) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, g.Request.Clone(g.Request.Context()))
		s.edit(g)
	})(server, server.Handler()))
	return s
}

// got returns the requests whose path ends so.
func (s *site) got(suffix string) (requests []*http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, request := range s.requests {
		if strings.HasSuffix(request.URL.Path, suffix) {
			requests = append(requests, request)
		}
	}
	return requests
}

var _ = Describe("a server whose authorization server is on another origin", func() {
	var (
		server, provider, third *site
		target                  harness.Target
		oauth                   credentials.OAuth
		options                 harness.Options
		opened                  []string
	)
	listsProvider := func(g *specimen.OauthGuard) {
		g.Resource["authorization_servers"] = []string{provider.origin + "/tenant"}
	}
	BeforeEach(func() {
		server, provider, third, opened = newSite(), newSite(), newSite(), nil
		server.edit = listsProvider
		target = harness.Target{URL: server.origin + "/mcp", AuthServers: []string{provider.origin}}
		options = harness.Options{Revisions: spec.Only(spec.V20251125), Only: spec.Selectors{"auth"}, Skip: spec.Selectors{"auth/insufficient-scope-challenge"}}
		oauth = credentials.OAuth{Login: true, Open: func(address string) error {
			opened = append(opened, address)
			return specimen.Browse(address)
		}}
	})
	judge := func(verdict reports.Verdict) *reports.Report {
		GinkgoHelper()
		suite, err := builtIn()
		Expect(err).NotTo(HaveOccurred())
		job := app.Job{Suite: suite, Servers: []app.Server{{Target: target}}, OAuth: oauth, Options: options, Secrets: &secret.Set{}}
		report, err := job.Run(GinkgoT().Context())
		Expect(err).NotTo(HaveOccurred())
		Expect(report.Verdict).To(Equal(verdict), testkit.Text(report))
		return report
	}
	passed := func(report *reports.Report) []string { return testkit.IDs(report, reports.Pass, spec.Advice) }

	Describe("with a token", func() {
		BeforeEach(func() {
			oauth, target.Header = credentials.OAuth{}, http.Header{"Authorization": {"Bearer " + specimen.Token}, "X-Gateway-Key": {"gateway-key"}}
		})

		It("is not contacted unless allowed, and the report gives the flag", func() {
			target.AuthServers = nil
			Expect(judge(reports.VerdictPass).Notices).To(ConsistOf(HaveSuffix("add --auth-server " + provider.origin + ".")))
			Expect(provider.got("")).To(BeEmpty())
		})

		It("is asked in the specification's order, and gets no header of the user", func() {
			provider.edit = func(g *specimen.OauthGuard) { g.ServerPath = "" }
			Expect(testkit.IDs(judge(reports.VerdictFail), reports.Fail, spec.Advice)).To(ConsistOf("auth/issuer-metadata"))
			Expect(provider.got("")).To(HaveExactElements(
				HaveField("URL.Path", "/.well-known/oauth-authorization-server/tenant"),
				HaveField("URL.Path", "/.well-known/openid-configuration/tenant"),
				HaveField("URL.Path", "/tenant/.well-known/openid-configuration"),
			))
			Expect(provider.got("")).To(HaveEach(HaveField("Header", And(Not(HaveKey("Authorization")), Not(HaveKey("X-Gateway-Key")), Not(HaveKey("Mcp-Session-Id"))))))
		})

		It("follows a redirect of the metadata only to an origin that is allowed", func() {
			front := testkit.Serve(http.RedirectHandler(third.origin+"/.well-known/oauth-authorization-server/tenant", http.StatusFound))
			server.edit = func(g *specimen.OauthGuard) { g.Resource["authorization_servers"] = []string{front} }
			third.edit = func(g *specimen.OauthGuard) { g.Server["issuer"] = front }
			target.AuthServers = []string{front}
			Expect(judge(reports.VerdictPass).Notices).To(ConsistOf(ContainSubstring("--auth-server " + third.origin)))
			Expect(third.got("")).To(BeEmpty())
			target.AuthServers = []string{front, third.origin}
			Expect(passed(judge(reports.VerdictPass))).To(ContainElement("auth/issuer-matches"))
		})

		It("has no verdict, and no failure, where the way to it is broken", func() {
			broken := testkit.Serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
			server.edit, target.AuthServers = func(g *specimen.OauthGuard) { g.Resource["authorization_servers"] = []string{broken} }, []string{broken}
			Expect(testkit.Result(judge(reports.VerdictError), "auth/issuer-metadata").Message).To(ContainSubstring("could not be reached"))
		})

		It("has no verdict, and no failure, where a gateway fails at one of the well-known URIs", func() {
			provider.edit = func(g *specimen.OauthGuard) {
				g.ServerPath, g.Other = "", map[string]int{"/tenant/.well-known/openid-configuration": http.StatusBadGateway}
			}
			Expect(testkit.Result(judge(reports.VerdictError), "auth/issuer-metadata").Message).To(ContainSubstring("502"))
		})

		It("does not blame a token for what an API key beside it lets in", func() {
			server.edit = func(g *specimen.OauthGuard) {
				if listsProvider(g); g.Request.Header.Get("X-Gateway-Key") != "" {
					g.Missing, g.Invalid = 0, 0
				}
			}
			target.RejectTokens = []string{specimen.ExpiredToken}
			Expect(passed(judge(reports.VerdictPass))).To(ContainElement("auth/token-audience-and-expiry"))
		})

		It("tries a token behind a gateway that wants a header of its own", func() {
			server.edit = func(g *specimen.OauthGuard) {
				listsProvider(g)
				g.IgnoresClaims = g.Request.Header.Get("X-Gateway-Key") != ""
			}
			target.RejectTokens = []string{specimen.ExpiredToken}
			Expect(testkit.IDs(judge(reports.VerdictFail), reports.Fail, spec.Advice)).To(ConsistOf("auth/token-audience-and-expiry"))
		})

		It("does not count the refusal of a token without a control", func() {
			target.Header, target.RejectTokens = nil, []string{specimen.ExpiredToken}
			Expect(testkit.Result(judge(reports.VerdictError), "auth/token-audience-and-expiry").Status).To(Equal(reports.Untested))
		})
	})

	Describe("with client credentials", func() {
		const audience = "auth/token-audience-and-expiry"
		BeforeEach(func() {
			oauth, target.AuthServers = credentials.OAuth{TokenURL: provider.origin + "/tenant/token", ClientID: "ci", ClientSecret: "open-sesame"}, nil
		})

		It("is judged, and gives a token for another audience", func() {
			Expect(passed(judge(reports.VerdictPass))).To(ContainElements("auth/pkce-s256", "auth/signature-verified", audience))
			server.edit = func(g *specimen.OauthGuard) { listsProvider(g); g.IgnoresClaims = true }
			Expect(testkit.IDs(judge(reports.VerdictFail), reports.Fail, spec.Advice)).To(ConsistOf(audience))
		})

		It("holds nothing against the server if the resource is ignored", func() {
			var first any
			provider.edit = func(g *specimen.OauthGuard) {
				if g.Answer.Step == specimen.OauthCredentials && first == nil {
					first = g.Answer.Body["access_token"]
				} else if g.Answer.Step == specimen.OauthCredentials {
					g.Answer.Body["access_token"] = first
				}
			}
			Expect(testkit.Result(judge(reports.VerdictPass), audience).Message).To(ContainSubstring("so it was not sent"))
		})
	})

	Describe("with --login", func() {
		It("sends the resource at each step, and leaves no secret in the report or the trace", func() {
			var trace bytes.Buffer
			options.Trace = &trace
			var secrets []string
			provider.edit = func(g *specimen.OauthGuard) {
				for _, name := range []string{"code", "access_token", "refresh_token"} {
					secrets = append(secrets, specimen.As[string](g.Answer.Body[name]), g.Request.FormValue("code_verifier"))
				}
				if g.Answer.Header.Del("Cache-Control"); g.Answer.Step == specimen.OauthRefresh {
					g.Answer.Refuse("invalid_grant")
					g.Answer.Body["error_description"] = strings.Join(secrets[:len(secrets)-6], " ")
				}
			}
			report := judge(reports.VerdictFail)
			Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(ConsistOf("auth/token-no-store", "auth/refresh-works"))
			steps := append(provider.got("/authorize"), provider.got("/token")...)
			Expect(steps).To(And(HaveLen(3), HaveEach(HaveField("Form", HaveKeyWithValue("resource", ConsistOf(target.URL))))))
			Expect(steps[0].Form.Get("scope")).To(Equal("notes"))
			var stored bytes.Buffer
			Expect(report.Write(&stored, reports.JSON, reports.Style{})).To(Succeed())
			for _, value := range secrets {
				if value != "" {
					Expect(stored.String() + trace.String()).NotTo(ContainSubstring(value[len(value)-12:]))
				}
			}
			Expect(trace.String()).To(ContainSubstring("grant_type=refresh_token&refresh_token=REDACTED"))
		})

		It("refreshes during the run, and has no verdict once that is refused", func() {
			refreshes, lastGood := 0, 1000
			provider.edit = func(g *specimen.OauthGuard) {
				if g.Answer.Step == specimen.OauthRefresh {
					if g.Answer.Body["expires_in"], refreshes = -1, refreshes+1; refreshes > lastGood {
						g.Answer.Refuse("invalid_grant")
					}
				}
			}
			judge(reports.VerdictPass)
			used := map[string]bool{}
			for _, request := range provider.got("/token")[1:] {
				Expect(used).NotTo(HaveKey(request.Form.Get("refresh_token")), "a rotated token was used again")
				used[request.Form.Get("refresh_token")] = true
			}
			Expect(len(used)).To(BeNumerically(">", 3))

			refreshes, lastGood = 0, refreshes-2
			Expect(testkit.Text(judge(reports.VerdictError))).To(ContainSubstring("invalid_grant"))
			Expect(refreshes).To(Equal(lastGood + 1))
		})

		DescribeTable("takes the client's id from the first source that it has", func(id, document string, takesDocuments bool, wanted string, registrations int) {
			oauth.ClientID, oauth.ClientDocument, oauth.RedirectURL = id, document, "http://127.0.0.1:0/back"
			provider.edit = func(g *specimen.OauthGuard) { g.Server["client_id_metadata_document_supported"] = takesDocuments }
			judge(reports.VerdictPass)
			asked := provider.got("/authorize")[0].Form
			Expect(asked.Get("client_id")).To(Equal(wanted))
			Expect(asked.Get("redirect_uri")).To(HaveSuffix("/back"))
			Expect(provider.got("/register")).To(HaveLen(registrations))
		},
			Entry("the user's", "mine", "https://client.example/id.json", true, "mine", 0),
			Entry("a document", "", "https://client.example/id.json", true, "https://client.example/id.json", 0),
			Entry("registration", "", "https://client.example/id.json", false, "specimen-client", 2),
		)

		It("deletes its clients, but only at the origin that registered them", func() {
			places := []string{provider.origin, third.origin}
			provider.edit = func(g *specimen.OauthGuard) {
				if g.Answer.Step == specimen.OauthRegister {
					g.Answer.Body["registration_client_uri"], g.Answer.Body["registration_access_token"], places = places[0]+"/client", "manager", places[1:]
				}
			}
			judge(reports.VerdictPass)
			Expect(provider.got("/client")).To(ConsistOf(And(HaveField("Method", "DELETE"), HaveField("Header", HaveKeyWithValue("Authorization", ConsistOf("Bearer manager"))))))
			Expect(third.got("")).To(BeEmpty())
		})

		It("gives the flag where the origin is not allowed", func() {
			target.AuthServers = nil
			Expect(judge(reports.VerdictError).Problems).To(ConsistOf(HaveSuffix("add --auth-server " + provider.origin + ".")))
			Expect(provider.got("")).To(BeEmpty())
		})

		DescribeTable("opens nothing and asks nobody else, where the metadata has", func(member, value string, verdict reports.Verdict, reason string) {
			provider.edit = func(g *specimen.OauthGuard) { g.Server[member] = strings.Replace(value, "THIRD", third.origin, 1) }
			Expect(judge(verdict).Problems).To(ConsistOf(ContainSubstring(reason)))
			Expect(opened).To(BeEmpty())
			Expect(third.got("")).To(BeEmpty())
		},
			Entry("a file to open", "authorization_endpoint", "file:///no-such-file", reports.VerdictFail, "no plain web address"),
			Entry("an option to pass", "authorization_endpoint", "--version", reports.VerdictFail, "no plain web address"),
			Entry("a page on a third origin", "authorization_endpoint", "THIRD/tenant/authorize", reports.VerdictError, "--auth-server"),
			Entry("a token endpoint there", "token_endpoint", "THIRD/tenant/token", reports.VerdictError, "--auth-server"),
			Entry("a registration endpoint there", "registration_endpoint", "THIRD/tenant/register", reports.VerdictError, "--auth-server"),
			Entry("another issuer", "issuer", "THIRD/tenant", reports.VerdictFail, "has the issuer"),
		)

		It("asks for no token where the server claims to be another resource", func() {
			server.edit = func(g *specimen.OauthGuard) { listsProvider(g); g.Resource["resource"] = third.origin + "/mcp" }
			judge(reports.VerdictFail)
			Expect(opened).To(BeEmpty())
		})

		It("keeps the client's secret from a server that lists itself", func() {
			server.edit, oauth.ClientID, oauth.ClientSecret = func(*specimen.OauthGuard) {}, "mine", "open-sesame"
			Expect(judge(reports.VerdictError).Problems).To(ConsistOf(ContainSubstring("secret goes only to an origin that you name")))
			Expect(server.got("/token")).NotTo(ContainElement(HaveField("Method", "POST")))
		})

		It("keeps another origin's code from a server that lists itself, unless the user names it", func() {
			server.edit = func(g *specimen.OauthGuard) {
				g.Server["authorization_endpoint"] = provider.origin + "/tenant/authorize"
				delete(g.Server, "authorization_response_iss_parameter_supported")
			}
			provider.edit = func(g *specimen.OauthGuard) { delete(g.Answer.Body, "iss") }
			Expect(judge(reports.VerdictError).Problems).To(ConsistOf(HaveSuffix("add --auth-server " + server.origin + ".")))
			Expect(opened).To(BeEmpty())
			target.AuthServers = append(target.AuthServers, server.origin)
			judge(reports.VerdictPass)
		})

		It("neither shows the error nor redeems the code of a response from another issuer", func() {
			provider.edit = func(g *specimen.OauthGuard) {
				if g.Answer.Step == specimen.OauthAuthorize {
					g.Answer.Body["iss"], g.Answer.Body["error"], g.Answer.Body["error_description"] = third.origin, "server_error", "call-this-number"
				}
			}
			Expect(testkit.Text(judge(reports.VerdictFail))).NotTo(ContainSubstring("call-this-number"))
			Expect(provider.got("/token")).To(BeEmpty())
		})

		It("goes on waiting after a response with another state", func() {
			oauth.Open = func(address string) error {
				asked, _ := url.Parse(address)
				Expect(specimen.Browse(asked.Query().Get("redirect_uri") + "?code=forged&state=other")).To(Succeed())
				return specimen.Browse(address)
			}
			Expect(passed(judge(reports.VerdictPass))).To(ContainElement("auth/authorization-response"))
		})

		It("gives up on a user who does not come back", func() {
			oauth.Open, options.Deadline = func(string) error { return nil }, 3*time.Second
			Expect(judge(reports.VerdictError).Problems).To(ContainElement(ContainSubstring("did not come back within 1.5s")))
		})
	})
})
