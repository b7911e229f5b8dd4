// Command packaging wraps one binary of a release in an npm package and a Python wheel. GoReleaser runs it after each build.
package main

import (
	"flag"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/cli/outfile"
)

const (
	command  = "mcp-conform"
	summary  = "Judge whether an MCP server follows the protocol"
	homepage = "https://github.com/mcp-conform/mcp-conform"
	readme   = "# mcp-conform\n\n" + summary + ":\n\n```sh\nmcp-conform run -- node server.js\nmcp-conform run -- python server.py\n" +
		"mcp-conform run http://localhost:3001/mcp\n```\n\nThe manual is at <" + homepage + ">.\n"
)

// platform holds what npm and pip call a system.
type platform struct {
	os, cpu   string
	wheelTags []string
}

// The Linux binaries are static, so they fit glibc and musl. Go 1.26 needs macOS 12.
var platforms = map[string]platform{
	"linux/amd64":   {"linux", "x64", []string{"manylinux2014_x86_64", "manylinux_2_17_x86_64", "musllinux_1_1_x86_64"}},
	"linux/arm64":   {"linux", "arm64", []string{"manylinux2014_aarch64", "manylinux_2_17_aarch64", "musllinux_1_1_aarch64"}},
	"darwin/amd64":  {"darwin", "x64", []string{"macosx_12_0_x86_64"}},
	"darwin/arm64":  {"darwin", "arm64", []string{"macosx_12_0_arm64"}},
	"windows/amd64": {"win32", "x64", []string{"win_amd64"}},
	"windows/arm64": {"win32", "arm64", []string{"win_arm64"}},
}

// modified is the date of every packed file, so that the same binary gives the same packages.
var modified = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

func document(name string, data []byte) file { return file{name, 0o644, data} }

func (f file) in(folder string) file { return file{folder + "/" + f.name, f.mode, f.data} }

// build is what goes into the packages of one platform.
type build struct {
	platform
	version                   string
	binary, license, licenses file
}

func main() {
	log.SetFlags(0)
	target := flag.String("platform", "", "GOOS/GOARCH of the binary")
	version := flag.String("version", "", "the release, without the v")
	binary := flag.String("binary", "", "the binary")
	licenses := flag.String("licenses", "", "the licences of the code that is linked in")
	out := flag.String("out", "", "the folder for the packages")
	flag.Parse()

	system, known := platforms[*target]
	if !known {
		log.Fatalf("there are no packages for the platform %q", *target)
	}
	b := build{platform: system, version: *version, binary: read(*binary, 0o755), license: read("LICENSE", 0o644), licenses: read(*licenses, 0o644)}
	if err := b.write(*out); err != nil {
		log.Fatal(err)
	}
}

func read(path string, mode fs.FileMode) file {
	data, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	return file{filepath.Base(path), mode, data}
}

// write replaces each file in one step: the launcher is the same for all platforms, whose builds run at once.
func (b build) write(folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for _, pack := range []func() (name string, data []byte, err error){b.npmLauncher, b.npmBinary, b.wheel} {
		name, data, err := pack()
		if err != nil {
			return err
		}
		if err := outfile.Write(filepath.Join(folder, name), data); err != nil {
			return err
		}
	}
	return nil
}
