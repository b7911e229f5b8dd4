package suites_test

import (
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
	}
	RunSpecs(t, "suites", config)
}

func TestMain(m *testing.M) {
	defer testkit.RemoveBuilds()
	m.Run()
}
