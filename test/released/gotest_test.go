package released_test

import (
	"github.com/mcp-conform/mcp-conform/conformtest"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"net/http"
	"testing"
)

func TestConformance(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1.0.0"}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	conformtest.Run(t, conformtest.Suite{Handler: http.NewCrossOriginProtection().Handler(handler), Baseline: "known.yaml"})
}
