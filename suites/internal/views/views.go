// Package views tells which tools belong to the Apps extension, from the lists that a run has seen.
package views

import (
	"mime"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

const (
	// Scheme starts the URI of a view.
	Scheme = "ui://"
	// FlatKey is the deprecated spelling of ui.resourceUri.
	FlatKey = "ui/resourceUri"
)

// PointerOf returns the URI of a tool's view, which may be absent or of any type.
func PointerOf(tool transcript.Value) transcript.Value {
	if nested := tool.Get("_meta", "ui", "resourceUri"); nested.Exists() {
		return nested
	}
	return tool.Get("_meta", FlatKey)
}

// IsAppOnly reports whether a host hides the tool from the model.
func IsAppOnly(tool transcript.Value) bool {
	visibility := tool.Get("_meta", "ui", "visibility")
	return visibility.Contains("app") && !visibility.Contains("model")
}

// UsesApps reports whether a tool's _meta is meant for the extension. The key ui has no prefix, so a server may use it for something else.
func UsesApps(tool transcript.Value) bool {
	return PointerOf(tool).Text() != "" || strings.HasPrefix(tool.Get("_meta", "ui").Text(), Scheme) || tool.Get("_meta", "ui", "visibility").Contains("app")
}

// HasMediaType reports whether a mimeType is that of a view, in any spelling that MIME allows.
func HasMediaType(mimeType transcript.Value) bool {
	mediaType, parameters, _ := mime.ParseMediaType(mimeType.Text()) // what does not parse has no profile
	return mediaType == "text/html" && parameters["profile"] == "mcp-app"
}

// Index is what the lists have shown so far, on any connection.
type Index struct {
	mu    sync.Mutex
	seen  Seen
	tools map[traffic.Digest]bool
}

// Seen sums up an [Index].
type Seen struct {
	// Apps is set once a tool or resource has shown the extension to any client.
	Apps bool
	// ToHost is set once it is known what a client that declares the extension is offered.
	ToHost bool
}

// Of returns the index of a revision's run.
func Of(viewer harness.Viewer) *Index { return harness.Common[Index](viewer) }

// isHost reports whether the client had declared the extension when an event happened.
func isHost(w *harness.Watch, e *transcript.Event) bool {
	client := w.ClientCapabilities(e)
	if e.IsAnswer() && e.Method() == "initialize" {
		client = e.Request.Message.Params().Get("capabilities")
	}
	return client.Get("extensions", spec.Apps.ID).Exists()
}

// Note takes a watcher's event. Several watchers may give it the same one.
func (x *Index) Note(w *harness.Watch, e *transcript.Event) {
	if !e.IsAnswer() || e.Excused {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	switch result := e.Message.Result(); e.Method() {
	case "initialize":
		x.seen.ToHost = x.seen.ToHost || (isHost(w, e) && !result.Get("capabilities", "tools").Exists())
		x.seen.Apps = x.seen.Apps || result.Get("capabilities", "extensions", spec.Apps.ID).IsObject()
	case "tools/list":
		for _, tool := range result.Get("tools").Items() {
			x.noteTool(tool)
		}
		x.seen.ToHost = x.seen.ToHost || (isHost(w, e) && e.Message.IsResult() && !result.Get("nextCursor").IsString())
	case "resources/list":
		for _, resource := range result.Get("resources").Items() {
			x.seen.Apps = x.seen.Apps || HasMediaType(resource.Get("mimeType"))
		}
	}
}

func (x *Index) noteTool(tool transcript.Value) {
	if !tool.Has("_meta") || !UsesApps(tool) {
		return
	}
	if x.seen.Apps = true; x.tools == nil {
		x.tools = map[traffic.Digest]bool{}
	}
	if len(x.tools) < traffic.MaxRemembered {
		x.tools[traffic.DigestOf(tool.Get("name").Text())] = true
	}
}

// Seen returns the sum.
func (x *Index) Seen() Seen {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.seen
}

// HasTool reports whether any client was offered the tool as part of an app.
func (x *Index) HasTool(name string) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.tools[traffic.DigestOf(name)]
}
