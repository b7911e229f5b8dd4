package main

import (
	"archive/zip"
	"bytes"
	"testing"
)

// pip takes either form, so .ci/check-packages cannot tell.
func TestWheelHasNoDataDescriptors(t *testing.T) {
	data, err := zipped([]file{document("METADATA", []byte("Name: a\n"))})
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	const descriptorSignature = "PK\x07\x08"
	if archive.File[0].Flags&hasDescriptor != 0 || bytes.Contains(data, []byte(descriptorSignature)) {
		t.Error("the entry has a data descriptor")
	}
}

func TestPythonVersion(t *testing.T) {
	for version, want := range map[string]string{
		"1.20.3":                 "1.20.3",
		"1.2.3-rc.1":             "1.2.3rc1",
		"1.2.3-alpha.10":         "1.2.3a10",
		"1.2.3-beta2":            "1.2.3b2",
		"1.2.3-rc.1.2":           "1.2.3.dev0+rc.1.2",
		"0.0.0-SNAPSHOT-9951da1": "0.0.0.dev0+snapshot.9951da1",
		"v1.2.3":                 "",
		"1.2":                    "",
	} {
		if got, err := pythonVersion(version); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %q (%v), want %q", version, got, err, want)
		}
	}
}
