// Command mcpgo is a small server on mcp-go, with its default options.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/mcp-conform/mcp-conform/test/field/origins"
)

func main() {
	address := flag.String("http", "", "serve Streamable HTTP at this address, and not stdio")
	cure := flag.Bool("cure", false, "refuse a foreign Origin and an ended session")
	flag.Parse()

	s := server.NewMCPServer("mcp-go-sample", "1.0.0", server.WithCompletions(), server.WithLogging())
	s.AddTool(mcp.NewTool("shout", mcp.WithString("text", mcp.Required()), mcp.WithReadOnlyHintAnnotation(true)),
		func(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, err := request.RequireString("text")
			if err != nil {
				return mcp.NewToolResultErrorFromErr("bad arguments", err), nil
			}
			return mcp.NewToolResultText(text + "!"), nil
		})
	s.AddResource(mcp.NewResource("note://welcome", "welcome"), func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: "note://welcome", Text: "Welcome."}}, nil
	})
	s.AddPrompt(mcp.NewPrompt("greet", mcp.WithArgument("name")), func(context.Context, mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return mcp.NewGetPromptResult("A greeting", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent("Hello."))}), nil
	})

	if *address != "" && *cure {
		log.Fatal(http.ListenAndServe(*address, origins.Refuse(server.NewStreamableHTTPServer(s, server.WithStateful(true)))))
	}
	if *address != "" {
		log.Fatal(server.NewStreamableHTTPServer(s).Start(*address))
	}
	if err := server.ServeStdio(s); err != nil {
		log.Fatal(err)
	}
}
