package released_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/conformtest"
	"github.com/mcp-conform/mcp-conform/conformtest/ginkgospecs"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
)

func TestNotes(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "notes")
}

var _ = ginkgospecs.Describe("the notes server", &conformtest.Suite{
	Handler:   notesHandler(),
	Baseline:  "known.yaml",
	Scenarios: []string{"missing-note.yaml"},
	Checks:    []*harness.Check{toolsDescribed},
})

// toolsDescribed is a rule of the server's own authors.
var toolsDescribed = &harness.Check{
	ID:    "house/tools-described",
	Level: spec.Must,
	Needs: "tools",
	Rule:  "Every tool has a description.",
	Run: func(c *harness.Conn) {
		for _, tool := range c.List("tools/list").Items {
			name := tool.Get("name").Text()
			c.About(name).That(tool.Get("description").Text() != "", tool, "The tool %q has no description.", name)
		}
	},
}

func notesHandler() http.Handler {
	type arguments struct {
		ID string `json:"id"`
	}
	notes := map[string]string{"welcome": "Hello."}
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "read_note", Description: "Reads a note."},
		func(_ context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
			note, found := notes[in.ID]
			if !found {
				note = "There is no such note."
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: note}}, IsError: !found}, nil, nil
		})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	return http.NewCrossOriginProtection().Handler(handler)
}
