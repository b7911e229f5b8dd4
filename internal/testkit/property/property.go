// Package property runs the project's property tests.
package property

import (
	"flag"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"pgregory.net/rapid"
)

// Check holds a property within a spec. It draws the same cases each time, unless RAPID_SEED or -rapid.seed asks for others.
func Check(holds func(*rapid.T)) {
	ginkgo.GinkgoHelper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		gomega.Expect(seed.Value.Set("1")).To(gomega.Succeed())
	}
	rapid.Check(ginkgo.GinkgoT(), holds)
}
