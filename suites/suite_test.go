package suites_test

import (
	"runtime/debug"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/testkit"
)

func TestSuites(t *testing.T) {
	RegisterFailHandler(Fail)
	config, _ := GinkgoConfiguration()
	// The other specs test the checks themselves, and say nothing about a target.
	if *targetFlag != "" && config.LabelFilter != "" {
		config.LabelFilter = "mcp-conform && (" + config.LabelFilter + ")"
	} else if *targetFlag != "" {
		config.LabelFilter = "mcp-conform"
	} else if !testkit.Full && config.LabelFilter == "" && config.FocusStrings == nil {
		config.LabelFilter = "ledger"
	}
	RunSpecs(t, "suites", config)
}

func TestMain(m *testing.M) {
	defer testkit.RemoveBuilds()
	debug.SetGCPercent(400) // the heap is small, and would be collected all the time
	m.Run()
}
