package suites_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/customschema"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

// sentMessage is a message of ours that claims to be lawful and, for a response, the server's request.
type sentMessage struct {
	revision         spec.Revision
	message, request transcript.Message
}

func (s sentMessage) String() string {
	raw, _ := s.message.MarshalJSON()
	return fmt.Sprintf("%s %.600s", s.revision, raw)
}

// recordSent runs the whole suite on the specimen, in every revision and with every tool allowed.
func recordSent(transport spec.Transport) (sent []sentMessage) {
	var mu sync.Mutex
	recorder := &harness.Check{ID: "test/sent", Level: spec.Advice, Watch: func(*harness.Watch) func(*transcript.Event) {
		asked, initializing := map[string]transcript.Message{}, false
		return func(e *transcript.Event) {
			if e.Kind == transcript.Received && e.Message.IsRequest() {
				asked[e.Message.ID().Key()] = e.Message
			}
			if e.Kind != transcript.Sent || e.Excused || !e.Message.Exists() {
				return
			}
			s := sentMessage{revision: e.Revision, message: e.Message}
			// A stateless run also plays a client of the handshake era.
			if initializing = initializing || e.Message.Method() == "initialize"; initializing {
				s.revision = min(s.revision, spec.V20251125)
			}
			if e.Message.IsResponse() {
				s.request = asked[e.Message.ID().Key()]
			}
			mu.Lock()
			defer mu.Unlock()
			sent = append(sent, s)
		}
	}}
	testkit.Judge(append(suites.All(), recorder), testkit.Specimen(transport), harness.Options{AllRevisions: true, Calls: everyTool})
	return sent
}

var _ = Describe("what we send, unless it is marked as breaking a rule,", Label("sent"), Ordered, ContinueOnFailure, func() {
	var sent []sentMessage
	BeforeAll(func() { sent = append(recordSent(spec.HTTP), recordSent(spec.Stdio)...) })

	// expectValid takes a validator that returns violations, and the error that stands for a method which it does not know.
	expectValid := func(undefined error, validate func(sentMessage) (any, int, error)) {
		examined, wrong := map[spec.Revision]int{}, []string{}
		for _, s := range sent {
			violations, count, err := validate(s)
			if errors.Is(err, undefined) {
				continue // asking for an unknown method is lawful
			}
			Expect(err).NotTo(HaveOccurred())
			if examined[s.revision]++; count > 0 {
				wrong = append(wrong, fmt.Sprint(s, ": ", violations))
			}
		}
		Expect(strings.Join(wrong, "\n")).To(BeEmpty())
		Expect(examined).To(And(HaveLen(len(spec.Revisions())), HaveEach(BeNumerically(">", 20))))
	}

	It("fits our schemas", func() {
		expectValid(protocol.ErrNoSchema, func(s sentMessage) (any, int, error) {
			violations, err := protocol.Validate(s.revision, protocol.Client, s.message.Data(), s.request.Data())
			return violations, len(violations), err
		})
	})

	It("fits the official schemas", func() {
		if os.Getenv("MCP_SPEC_DIR") == "" {
			Skip("set MCP_SPEC_DIR to a checkout of the specification's repository, to try the official schemas")
		}
		files := map[spec.Revision]*customschema.File{}
		for _, revision := range spec.Revisions() {
			raw, err := os.ReadFile(filepath.Join(os.Getenv("MCP_SPEC_DIR"), "schema", string(revision), "schema.json"))
			Expect(err).NotTo(HaveOccurred())
			files[revision], err = customschema.Read(raw)
			Expect(err).NotTo(HaveOccurred())
		}
		expectValid(customschema.ErrUndefined, func(s sentMessage) (any, int, error) {
			violations, err := files[s.revision].Validate(s.message, s.request)
			return violations, len(violations), err
		})
	})
})
