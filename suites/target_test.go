package suites_test

import (
	"flag"
	"regexp"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"

	"github.com/mattn/go-shellwords"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/conformtest"
	"github.com/mcp-conform/mcp-conform/conformtest/ginkgospecs"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/spec"
)

var (
	targetFlag   = flag.String("target", "", "the `URL or command` of a server to judge in place of the specimen; only the conformance specs then run")
	revisionFlag = flag.String("revision", "", "the `revisions` to judge the target by, separated by commas, or all")
	scenarioFlag = flag.String("scenario", "", "a scenario `file or directory` to add")
)

// The body of a container runs once the flags have been parsed.
var _ = Describe("the target", func() {
	suite := &conformtest.Suite{}
	if *scenarioFlag != "" {
		suite.Scenarios = []string{*scenarioFlag}
	}
	if suite.Options.AllRevisions = *revisionFlag == "all"; !suite.Options.AllRevisions {
		for _, revision := range strings.Fields(strings.ReplaceAll(*revisionFlag, ",", " ")) {
			suite.Options.Revisions = append(suite.Options.Revisions, spec.Revision(revision))
		}
	}
	BeforeEach(OncePerOrdered, func() {
		var err error
		switch {
		case *targetFlag == "":
			var server *specimen.Server
			server, err = faults.New()
			suite.Handler, suite.Path = server.Handler(), "/mcp"
		case regexp.MustCompile(`^https?://`).MatchString(*targetFlag):
			suite.Target.URL = *targetFlag
		default:
			suite.Target.Command, err = shellwords.Parse(*targetFlag)
		}
		Expect(err).NotTo(HaveOccurred())
	})
	ginkgospecs.Describe("server", suite)
})
