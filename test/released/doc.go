// Package released holds the Go programs that the manual of the first release showed. They have to compile and pass
// as they are, so do not edit them. The files that the release wrote are in the testdata of cmd/mcp-conform and harness.
package released
