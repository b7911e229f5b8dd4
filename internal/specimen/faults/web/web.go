// Package web has the quirks of HTTP, subscriptions and authorization.
package web

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

// object is a JSON object. Numbers that were read are json.Number.
type object = map[string]any

func Quirks() []specimen.Quirk {
	return slices.Concat(
		httpOriginQuirks(), httpPostQuirks(), httpStreamQuirks(), httpGetQuirks(), httpSessionQuirks(), []specimen.Quirk{sessionlessPings()}, throttlingQuirks(),
		httpHeaderQuirks(), httpStatelessQuirks(), httpCompatQuirks(), sseQuirks(), listenQuirks(), authQuirks(),
		formQuirks(), getLifeQuirks(), callStreamQuirks(), noticeQuirks(), replicaQuirks(), deploymentQuirks(), corsQuirks(),
	)
}
