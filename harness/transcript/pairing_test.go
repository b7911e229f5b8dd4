package transcript_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// converse adds frames to a conversation: "> " is the client's, "< " the server's, and "!" a breach. It returns the last event.
func converse(lines ...string) (*transcript.Conversation, *transcript.Event) {
	c := transcript.NewConversation(&transcript.Server{Revision: spec.V20251125})
	var last *transcript.Event
	for _, line := range lines {
		events := []*transcript.Event{{Kind: transcript.Breach, Note: "on purpose"}}
		if side, members, isFrame := strings.Cut(line, " "); isFrame {
			split := map[string]func(transcript.Event) []*transcript.Event{">": transcript.SentFrame, "<": transcript.Frame}[side]
			events = split(transcript.Event{Raw: []byte(`{"jsonrpc":"2.0",` + members + "}")})
		}
		for _, last = range events {
			c.Add(last)
		}
	}
	return &c, last
}

var _ = DescribeTable("pairing a response",
	func(pairing transcript.Pairing, method string, lines ...string) {
		_, response := converse(lines...)
		Expect(response.Pairing).To(Equal(pairing))
		Expect(response.Method()).To(Equal(method))
	},
	Entry("out of order", transcript.Matched, "b", `> "id":1,"method":"a"`, `> "id":2,"method":"b"`, `< "id":2,"result":{}`),
	Entry("with the id spelt as a fraction", transcript.Matched, "a", `> "id":1,"method":"a"`, `< "id":1.0,"result":{}`),
	Entry("with the id as a string", transcript.WrongID, "b", `> "id":1,"method":"a"`, `> "id":2,"method":"b"`, `< "id":"2","result":{}`),
	Entry("with a rounded id", transcript.WrongID, "a", `> "id":9007199254740993,"method":"a"`, `> "id":2,"method":"b"`, `< "id":9007199254740992,"result":{}`),
	Entry("with another id, where one request is open", transcript.WrongID, "a", `> "id":1,"method":"a"`, `< "id":7,"result":{}`),
	Entry("with another id, where two are open", transcript.Unasked, "", `> "id":1,"method":"a"`, `> "id":2,"method":"b"`, `< "id":7,"result":{}`),
	Entry("with another id, after a breach", transcript.Unasked, "", "!", `> "id":1,"method":"a"`, `< "id":7,"result":{}`),
	Entry("that comes twice", transcript.Duplicate, "a", `> "id":1,"method":"a"`, `< "id":1,"result":{}`, `< "id":1,"result":{}`),
	Entry("to a notification", transcript.Unasked, "n", `> "method":"n"`, `> "id":1,"method":"a"`, `< "id":null,"error":{}`),
	Entry("from a server that always gets ids wrong, past a cancelled request", transcript.WrongID, "c",
		`> "id":1,"method":"a"`, `< "id":0,"result":{}`, `> "id":2,"method":"b"`, `> "method":"notifications/cancelled","params":{"requestId":2}`, `> "id":3,"method":"c"`, `< "id":0,"result":{}`),
)

var _ = Describe("a conversation", func() {
	It("takes the revision and capabilities of its first handshake", func() {
		c, last := converse(
			`> "id":1,"method":"initialize","params":{"capabilities":{"roots":{}}}`, `< "id":1,"result":{"protocolVersion":"2025-03-26","capabilities":{"tools":{}}}`,
			`> "id":2,"method":"initialize"`, `< "id":2,"result":{"protocolVersion":"2024-11-05"}`)
		Expect(last.Revision).To(Equal(spec.V20250326))
		Expect(c.Handshake.Client.Get("roots").Exists() && c.Handshake.Server.Get("tools").Exists()).To(BeTrue())
	})

	It("excuses what follows a breach, and nothing before it", func() {
		_, before := converse(`> "id":1,"method":"a"`)
		_, after := converse("!", `> "id":1,"method":"a"`, `< "id":1,"result":{}`)
		Expect([]bool{before.Excused, after.Excused}).To(Equal([]bool{false, true}))
	})
})

var _ = It("finds an extension among the capabilities, though its id has dots", func() {
	capabilities, err := transcript.Parse([]byte(`{"extensions":{"io.example/thing":{}}}`))
	Expect(err).NotTo(HaveOccurred())
	server := transcript.Server{Capabilities: capabilities}
	Expect([]bool{server.Declares("extensions.io.example/thing"), server.Declares("extensions.io.example/other")}).To(Equal([]bool{true, false}))
})
