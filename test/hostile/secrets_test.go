//go:build full && (linux || darwin)

package hostile_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/hostile"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Any seven bytes of a secret hold this, so a part of one is found as well as the whole.
const telltale = "Zq7"

func secretNamed(letter string) string { return strings.Repeat(telltale+letter+"/", 5) + telltale }

// leaksNothing runs the command with every kind of output, and returns its outcome.
func (a *arena) leaksNothing(args ...string) outcome {
	GinkgoHelper()
	a.env = append(a.env, "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+a.path("summary"))
	flags, files := []string{"--verbose", "--trace", "trace", "--baseline", "baseline", "--update-baseline"}, []string{"report.json", "summary"}
	for _, format := range []string{"text", "junit", "sarif", "markdown", "html"} {
		flags, files = append(flags, "--report", format+"="+format), append(files, format)
	}
	a.run(append(flags[1:], args...)...)
	written := a.read("baseline")
	o := a.run(append(append(flags[:3:3], flags[6:]...), args...)...)
	written += o.output
	for _, file := range files {
		written += a.read(file)
	}
	for line := range strings.Lines(a.read("trace")) {
		var event struct{ Base64 []byte }
		Expect(json.Unmarshal([]byte(line), &event)).To(Succeed())
		written += line + string(event.Base64)
	}

	Expect(o.output).To(ContainSubstring("REDACTED"))
	// Up to three bytes of a secret may stay beside a cut.
	for _, leak := range []string{
		`[^…]` + telltale + `[^…]`, `u005a\\+u0071\\+u0037`, base64.StdEncoding.EncodeToString([]byte("me:" + telltale)),
		`\b[A-Z2-7]{26}\b`, // the specimen's session ids
	} {
		Expect(around(written, leak)).To(BeEmpty())
	}
	return o
}

var _ = Describe("no output holds a secret that the server echoes, from", func() {
	DescribeTable("the headers and the URL",
		func(transport spec.Transport) {
			a := newArena()
			o := a.leaksNothing("-H", "Authorization: Bearer "+secretNamed("a"), "-H", "Cookie: theme=dark; sid="+secretNamed("b"),
				"-H", "X-Custom: "+secretNamed(`"`), "-H", "X-Tenant: 1", a.target(transport, "echoes")[0]+"?api_key="+url.QueryEscape(secretNamed("+")))

			By("keeping the mark on the offending value, and short values as they are")
			result := testkit.Result(o.report, "schema/message-valid")
			shown := result.Evidence[1]
			Expect(shown.Text[shown.Mark.Start:shown.Mark.End]).To(MatchRegexp(`^\["REDACTED","(REDACTED )+"\]$`))
			Expect(result.Message).To(ContainSubstring("2025-11-25"))
		},
		Entry(nil, spec.HTTP), Entry(nil, spec.SSE),
	)

	It("the URL's user", func() {
		a := newArena()
		a.leaksNothing(strings.Replace(a.target(spec.HTTP, "echoes")[0], "//", "//"+url.UserPassword("me", secretNamed("c")).String()+"@", 1))
	})

	It("a variable", func() {
		a := newArena()
		a.leaksNothing(append([]string{"-e", hostile.EchoVariable + "=" + secretNamed("d")}, a.target(spec.Stdio, "echoes")...)...)
	})

	It("an argument", func() {
		a := newArena()
		a.leaksNothing("--", "sh", "-c", "env SPECIMEN_ECHO_TOKE${N-N}=$1 "+specimenBinary()+" echoes", "--api-key", secretNamed("e"))
	})

	It("OAuth, also in the output of --start", func() {
		tokens := testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer"}`, secretNamed("f"))
		}))
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		Expect(listener.Close()).To(Succeed())
		a, address := newArena(), listener.Addr().String()
		args := []string{"--oauth-token-url", tokens, "--oauth-client-id", "ci", "--oauth-client-secret", secretNamed("g"), "http://" + address + "/mcp", "--start"}
		start := specimenBinary() + " -listen " + address + " roll-call echoes"
		a.leaksNothing(append(args, start)...)

		o := a.run(append(args, start+" dies-midway")...)
		Expect(o.output).To(ContainSubstring("Session REDACTED"))
		Expect(around(o.output, `\b[A-Z2-7]{26}\b`)).To(BeEmpty())
	})
})

// around returns the first match of a pattern with its surroundings, or "".
func around(text, pattern string) string {
	at := regexp.MustCompile(pattern).FindStringIndex(text)
	if at == nil {
		return ""
	}
	return text[max(0, at[0]-200):min(len(text), at[1]+100)]
}
