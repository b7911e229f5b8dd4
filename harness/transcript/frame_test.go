package transcript_test

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsontree"
	"github.com/mcp-conform/mcp-conform/internal/testkit/property"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// readsSoundly holds that a frame is read as the standard library reads it, and that each of its values can be shown.
func readsSoundly(g Gomega, raw []byte) {
	if _, depth := jsontree.Weigh(raw, 100); depth > 100 {
		return
	}
	parsed, err := transcript.Parse(raw)
	g.Expect(err == nil).To(Equal(json.Valid(raw)))
	if err == nil {
		var want any
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		g.Expect(decoder.Decode(&want)).To(Succeed())
		g.Expect([]any{parsed.Data()}).To(Equal([]any{want}))
		whole, _ := parsed.MarshalJSON()
		g.Expect(parsed.String()).To(Equal(text.ClipBytes(whole, 120)))
	}
	events := transcript.Frame(transcript.Event{Raw: raw})
	g.Expect(events).NotTo(BeEmpty())
	for _, e := range events {
		values := append(e.Message.Items(), e.Message.Value)
		for _, member := range e.Message.Members() {
			values = append(values, member)
		}
		for _, value := range values {
			shown := value.Evidence()[0]
			g.Expect(utf8.ValidString(shown.Text)).To(BeTrue())
			if mark := shown.Mark; mark != nil {
				g.Expect(0 <= mark.Start && mark.Start < mark.End && mark.End <= len(shown.Text)).To(BeTrue())
			}
		}
	}
}

func FuzzFrame(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1e3,"result":{"a":[null,true,"\ud83d\ude00\ud800"],"a":-0.1,"":{}}}`, `[{"jsonrpc":1},[],"` + "\xff" + `"]`, " ", "{} {}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) { readsSoundly(NewWithT(t), raw) })
}

func anyJSON(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{rapid.String().AsAny(), rapid.StringN(300, 1200, -1).AsAny(), rapid.Float64().AsAny(), rapid.SampledFrom([]any{true, false, nil})}
	if depth > 0 {
		inner := anyJSON(depth - 1)
		kinds = append(kinds, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(rapid.String(), inner, 0, 4).AsAny())
	}
	return rapid.OneOf(kinds...)
}

var _ = It("reads any message soundly, also with a byte of it changed", func() {
	results := anyJSON(3)
	property.Check(func(t *rapid.T) {
		raw, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "result": results.Draw(t, "result")})
		readsSoundly(NewWithT(t), raw)
		raw = bytes.Clone(raw)
		raw[rapid.IntRange(0, len(raw)-1).Draw(t, "place")] = rapid.Byte().Draw(t, "byte")
		readsSoundly(NewWithT(t), raw)
	})
})
