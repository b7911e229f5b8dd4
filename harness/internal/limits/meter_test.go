package limits_test

import (
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

func TestLimits(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "limits")
}

const aMessage = `{"jsonrpc":"2.0","id":1,"result":{}}`

var _ = Describe("a meter", func() {
	It("has room again once nothing holds what took it", func() {
		meter, first, second := limits.NewMeter(limits.DefaultMessageSize), new([64]byte), new([64]byte)
		Expect(limits.Hold(meter, first, meter.Held/3*2)).To(Succeed())
		Expect(limits.Hold(meter, second, meter.Held/2)).To(HaveField("Shared", true))
		runtime.KeepAlive(first)
		Expect(limits.Hold(meter, second, meter.Held/2)).To(Succeed())
	})

	It("takes a longer batch where the size limit is raised", func() {
		batch := transcript.Event{Raw: []byte("[" + strings.Repeat(aMessage+",", 1500) + aMessage + "]")}
		Expect(limits.NewMeter(limits.DefaultMessageSize).Frame(batch)).Error().To(MatchError(ContainSubstring("more than 1000 messages")))
		Expect(limits.NewMeter(2 * limits.DefaultMessageSize).Frame(batch)).To(HaveLen(1501))
	})
})
