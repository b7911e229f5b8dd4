package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
)

// distribution differs from the command, whose name another project has on PyPI.
const distribution = "mcp-conform-cli"

// wheel holds the binary as a script, which an installer copies to the environment's PATH. No Python runs before it.
func (b build) wheel() (name string, data []byte, err error) {
	version, err := pythonVersion(b.version)
	if err != nil {
		return "", nil, err
	}
	stem := strings.ReplaceAll(distribution, "-", "_") + "-" + version
	info := stem + ".dist-info"

	metadata := fmt.Appendf(nil, "Metadata-Version: 2.4\nName: %s\nVersion: %s\nSummary: %s\nProject-URL: Homepage, %s\n"+
		"License-Expression: MIT\nLicense-File: %s\nLicense-File: %s\nDescription-Content-Type: text/markdown\n\n%s",
		distribution, version, summary, homepage, b.license.name, b.licenses.name, readme)
	tags := []byte("Wheel-Version: 1.0\nGenerator: " + command + "\nRoot-Is-Purelib: false\n")
	for _, tag := range b.wheelTags {
		tags = fmt.Appendf(tags, "Tag: py3-none-%s\n", tag)
	}
	files := []file{
		b.binary.in(stem + ".data/scripts"), b.license.in(info + "/licenses"), b.licenses.in(info + "/licenses"),
		document("METADATA", metadata).in(info), document("WHEEL", tags).in(info),
	}
	var record []byte
	for _, f := range files {
		sum := sha256.Sum256(f.data)
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", f.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(f.data))
	}
	record = fmt.Appendf(record, "%s/RECORD,,\n", info)

	data, err = zipped(append(files, document("RECORD", record).in(info)))
	return stem + "-py3-none-" + strings.Join(b.wheelTags, ".") + ".whl", data, err
}

func zipped(files []file) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f.data); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return withoutDescriptors(out.Bytes())
}

// hasDescriptor is the flag of a zip entry whose size and sum follow its data.
const hasDescriptor = 1 << 3

// withoutDescriptors copies an archive with each size ahead of its data. Go writes them behind, and PyPI refuses that.
func withoutDescriptors(streamed []byte) ([]byte, error) {
	source, err := zip.NewReader(bytes.NewReader(streamed), int64(len(streamed)))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, entry := range source.File {
		entry.Flags &^= hasDescriptor
		if err := archive.Copy(entry); err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return out.Bytes(), err
}

var (
	semantic   = regexp.MustCompile(`^(\d+\.\d+\.\d+)(?:-(?:(alpha|beta|rc)\.?(\d+)|([0-9A-Za-z]+(?:[.-][0-9A-Za-z]+)*)))?$`)
	preRelease = map[string]string{"alpha": "a", "beta": "b", "rc": "rc"}
)

// pythonVersion spells a semantic version by PEP 440. A pre-release that has no spelling there becomes a local version, which PyPI refuses.
func pythonVersion(version string) (string, error) {
	parts := semantic.FindStringSubmatch(version)
	if parts == nil {
		return "", fmt.Errorf("%q is not a version such as 1.2.3 or 1.2.3-rc.1", version)
	}
	release, phase, number, other := parts[1], parts[2], parts[3], parts[4]
	if other != "" {
		return release + ".dev0+" + strings.ToLower(strings.ReplaceAll(other, "-", ".")), nil
	}
	return release + preRelease[phase] + number, nil
}
