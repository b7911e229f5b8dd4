package config

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
)

func TestConfig(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "config")
}

// inProject makes a folder with the files the working folder.
func inProject(files map[string]string) {
	GinkgoHelper()
	GinkgoT().Chdir(GinkgoT().TempDir())
	for path, content := range files {
		Expect(os.MkdirAll(filepath.Dir(path), 0o777)).To(Succeed())
		Expect(os.WriteFile(path, []byte(content), 0o666)).To(Succeed())
	}
}

func load(args ...string) (*Settings, error) {
	GinkgoHelper()
	command := &cobra.Command{}
	flags := AddFlags(command, nil)
	Expect(command.ParseFlags(args)).To(Succeed())
	return flags.Load(command.Flags().Args(), command.ArgsLenAtDash())
}

// loaded returns the settings of a configuration file and a command line.
func loaded(file string, args ...string) *Settings {
	GinkgoHelper()
	inProject(map[string]string{DefaultFile: file})
	settings, err := load(args...)
	Expect(err).NotTo(HaveOccurred())
	return settings
}
