package transport

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

func eventsIn(stream io.Reader, limit int) (events []sseEvent, other []byte, err error) {
	other, err = readSSE(stream, limits.NewMeter(limit), func(event sseEvent) error {
		events = append(events, event)
		return nil
	})
	return events, other, err
}

func TestTransport(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "transport")
}

var _ = Describe("an event stream", func() {
	It("reads alike with any line ending", func() {
		for _, ending := range []string{"\n", "\r", "\r\n"} {
			stream := strings.ReplaceAll("\uFEFFid: 1\ndata:\n\n: comment\n\nevent: a\ndata:x\ndata:  y\nretry: 5\n\n", "\n", ending)
			events, _, err := eventsIn(iotest.OneByteReader(strings.NewReader(stream)), 100)
			Expect(err).NotTo(HaveOccurred())
			Expect(events).To(Equal([]sseEvent{
				{fields: transcript.SSE{ID: "1", HasData: true}},
				{fields: transcript.SSE{Type: "a", Retry: "5", HasData: true}, data: []byte("x\n y")},
			}), "%q", ending)
		}
	})

	It("drops an event that a broken connection cut off", func() {
		broken := errors.New("reset")
		events, _, err := eventsIn(io.MultiReader(strings.NewReader("id: 1\ndata: {\"a\n"), iotest.ErrReader(broken)), 100)
		Expect(err).To(MatchError(broken))
		Expect(events).To(BeEmpty())
	})

	It("delivers a whole message whose event is never ended", func() {
		stream, server := io.Pipe()
		go func() { _, _ = io.WriteString(server, "data: {}\n") }()
		var events []sseEvent
		_, err := readSSE(stream, limits.NewMeter(100), func(event sseEvent) error {
			events = append(events, event)
			return server.Close()
		})
		Expect(err).NotTo(HaveOccurred())
		Expect(events).To(Equal([]sseEvent{{fields: transcript.SSE{HasData: true}, data: []byte("{}"), flaw: transcript.Unterminated}, {flaw: transcript.NeverEnded}}))
	})

	It("is held to the size limit", func() {
		for _, stream := range []string{"data: " + strings.Repeat("x", 100_000), strings.Repeat("data: x\n", 100), strings.Repeat("no field\n", 100)} {
			_, _, err := eventsIn(strings.NewReader(stream), 100)
			Expect(err).To(MatchError(ContainSubstring("more than 100 B")))
		}
	})
})
