package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"errors"
	"strings"
)

//go:embed launcher.js
var launcher []byte

// manifest is a package.json. It has no scripts, so nothing runs at install.
type manifest struct {
	Name                 string            `json:"name"`
	Version              string            `json:"version"`
	Description          string            `json:"description"`
	License              string            `json:"license"`
	Repository           map[string]string `json:"repository"`
	Bin                  map[string]string `json:"bin,omitempty"`
	Engines              map[string]string `json:"engines,omitempty"`
	OptionalDependencies map[string]string `json:"optionalDependencies,omitempty"`
	OS                   []string          `json:"os,omitempty"`
	CPU                  []string          `json:"cpu,omitempty"`
	// PreferUnplugged has Yarn unpack the package, since a binary cannot run from inside a zip file.
	PreferUnplugged bool `json:"preferUnplugged,omitempty"`
}

// npmName is also spelt out in launcher.js.
func (p platform) npmName() string { return "@" + command + "/" + p.os + "-" + p.cpu }

// npmLauncher is the package that users name. Of its optional dependencies, npm installs the one that fits the system.
func (b build) npmLauncher() (name string, data []byte, err error) {
	script := file{command + ".js", 0o755, launcher}.in("bin")
	m := manifest{
		Name: command, Description: summary, Bin: map[string]string{command: script.name},
		Engines: map[string]string{"node": ">=18"}, OptionalDependencies: map[string]string{},
	}
	for _, system := range platforms {
		m.OptionalDependencies[system.npmName()] = b.version
	}
	return b.tarball(m, script, document("README.md", []byte(readme)))
}

func (b build) npmBinary() (name string, data []byte, err error) {
	return b.tarball(manifest{
		Name: b.npmName(), Description: "The binary of " + command + " for " + b.os + " on " + b.cpu,
		OS: []string{b.os}, CPU: []string{b.cpu}, PreferUnplugged: true,
	}, b.binary.in("bin"), b.licenses)
}

// tarball lays a package out, and names it, as npm pack does.
func (b build) tarball(m manifest, files ...file) (name string, data []byte, err error) {
	m.Version, m.License, m.Repository = b.version, "MIT", map[string]string{"type": "git", "url": "git+" + homepage + ".git"}
	encoded, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return "", nil, err
	}
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for _, f := range append([]file{document("package.json", encoded), b.license}, files...) {
		if err := archive.WriteHeader(&tar.Header{Name: f.in("package").name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: modified}); err != nil {
			return "", nil, err
		}
		if _, err := archive.Write(f.data); err != nil {
			return "", nil, err
		}
	}
	err = errors.Join(archive.Close(), compressed.Close())
	return strings.NewReplacer("@", "", "/", "-").Replace(m.Name) + "-" + m.Version + ".tgz", out.Bytes(), err
}
