package scenario

import (
	"fmt"
	"strings"

	"github.com/mcp-conform/mcp-conform/spec"
)

// capabilityOf lets the id of an extension stand for its capability. Only such an id has a dot ahead of a slash at the start.
func capabilityOf(needs string) string {
	prefix, _, hasSlash := strings.Cut(needs, "/")
	if hasSlash && strings.Contains(prefix, ".") && !strings.HasPrefix(needs, "extensions.") && !strings.HasPrefix(needs, "experimental.") {
		return "extensions." + needs
	}
	return needs
}

// revisionsWith returns the revisions that have a method, or nil for all, and its name for a sentence.
// An extension's methods count only where the scenario names the extension:
// tasks/get is also a method of 2025-11-25, and servers may have others ahead of the extension's text.
func (s *script) revisionsWith(method string) (revisions []spec.Revision, named string) {
	for _, extension := range spec.Extensions() {
		isNamed := strings.HasPrefix(s.needs+".", extension.Capability()+".") || asValue(s.capabilities).Get("extensions", extension.ID).Exists()
		if own := extension.Method(method); own.IsKnown() && isNamed {
			return own.Revisions, fmt.Sprintf("the %s extension's %s", extension.Name, method)
		}
	}
	for _, core := range spec.Methods() {
		if core.Name == method {
			return core.Revisions, method
		}
	}
	return nil, method
}
