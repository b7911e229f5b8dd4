//go:build !full

package testkit

// Full is set by the build tag "full", which adds the slow tests.
const Full = false
