package transport

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/testkit/property"
)

const aMessage = `{"jsonrpc":"2.0","id":1,"result":{"a":"é}"}}`

// textRecorder is a sink that notes events as text.
type textRecorder struct {
	messages, noise, logs []string
	overflow              error
}

func (r *textRecorder) Overflow(err error) { r.overflow = err }
func (r *textRecorder) Record(events ...*transcript.Event) {
	for _, e := range events {
		switch e.Kind {
		case transcript.Received:
			encoded, _ := e.Message.MarshalJSON()
			r.messages = append(r.messages, string(encoded))
		case transcript.Stderr:
			r.logs = append(r.logs, string(e.Raw))
		default:
			r.noise = append(r.noise, string(e.Flaw))
		}
	}
}

func linesOf(output []byte, chunk int) *textRecorder {
	sink := &textRecorder{}
	lines := &lineReader{sink: sink, meter: limits.NewMeter(limits.DefaultMessageSize)}
	for part := range slices.Chunk(output, chunk) {
		_, _ = lines.Write(part)
	}
	lines.finish(false)
	return sink
}

// linesAgree holds that whether output is faulty never depends on how it was cut into reads, nor does anything about sound output.
// Which messages are saved from a faulty line may, since a message is delivered before its newline comes.
func linesAgree(g Gomega, output []byte, chunk int) {
	whole, parts := linesOf(output, len(output)+1), linesOf(output, chunk)
	if whole.overflow != nil || parts.overflow != nil {
		return
	}
	isFault := func(flaw string) bool { return flaw != string(transcript.Blank) }
	isFaulty := slices.ContainsFunc(whole.noise, isFault)
	g.Expect(slices.ContainsFunc(parts.noise, isFault)).To(Equal(isFaulty))
	if !isFaulty {
		g.Expect(parts).To(Equal(whole))
	}
}

func streamOf(stream []byte, chunk int) (parsed []string) {
	// The timer is never due, so that a slow machine ends no event early.
	p := &sseParser{meter: limits.NewMeter(limits.DefaultMessageSize), overdue: time.NewTimer(time.Hour), dispatch: func(e sseEvent) error {
		parsed = append(parsed, fmt.Sprintf("%+v %q %v", e.fields, e.data, e.flaw))
		return nil
	}}
	for part := range slices.Chunk(stream, chunk) {
		_, _ = p.Write(part)
	}
	other, err := p.finish(nil)
	return append(parsed, fmt.Sprintf("%q %v", other, err))
}

func streamsAgree(g Gomega, stream []byte, chunk int) {
	g.Expect(streamOf(stream, chunk)).To(Equal(streamOf(stream, len(stream)+1)))
}

func joined(pieces ...string) *rapid.Generator[[]byte] {
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(all []string) []byte { return []byte(strings.Join(all, "")) })
}

func FuzzLines(f *testing.F) {
	for _, seed := range []string{aMessage + "\n", aMessage + aMessage, aMessage + " ", "> " + aMessage + "\r\n\n", "{\n\"jsonrpc\": 2\n}\n", "[" + aMessage + "]\n[]\n"} {
		f.Add([]byte(seed), uint8(0))
	}
	f.Fuzz(func(t *testing.T, output []byte, chunk uint8) { linesAgree(NewWithT(t), output, int(chunk)+1) })
}

func FuzzSSE(f *testing.F) {
	f.Add([]byte("\uFEFFid: 1\r\ndata:\r\r: c\nevent: a\ndata:x\ndata\nretry: 5\n\nodd\ndata: {}"), uint8(0))
	f.Fuzz(func(t *testing.T, stream []byte, chunk uint8) { streamsAgree(NewWithT(t), stream, int(chunk)+1) })
}

var _ = Describe("however the bytes are cut into reads", func() {
	chunks := rapid.IntRange(1, 50)

	It("stdout reads alike", func() {
		outputs := joined(aMessage+"\n", aMessage+"\r\n", aMessage, "\n", " ", "text", "{", "}", "[]", "\xff")
		property.Check(func(t *rapid.T) { linesAgree(NewWithT(t), outputs.Draw(t, "output"), chunks.Draw(t, "chunk")) })
	})

	It("an event stream reads alike", func() {
		streams := joined("data:", "data", "id: ", "event:", "retry: 1", ":", " ", "x", "\r", "\n", "\r\n", "\uFEFF", aMessage)
		property.Check(func(t *rapid.T) { streamsAgree(NewWithT(t), streams.Draw(t, "stream"), chunks.Draw(t, "chunk")) })
	})

	It("stderr is recorded in whole lines, or with a mark at the cut", func() {
		sink := &textRecorder{}
		stderr, long := &stderrRecorder{sink: sink}, strings.Repeat("x", limits.SmallBuffer+1)
		for _, chunk := range []string{"a se", "cret\nanother se", "cret\n", long, "end"} {
			_, _ = stderr.Write([]byte(chunk))
		}
		stderr.flush()
		Expect(sink.logs).To(Equal([]string{"a secret\n", "another secret\n", long + "…", "…end"}))
	})
})
