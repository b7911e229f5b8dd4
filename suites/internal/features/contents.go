package features

import (
	"encoding/base64"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// FitsMessage reports whether a resource is small enough to read, by the size that its entry states, if any.
func FitsMessage(c *harness.Conn, entry transcript.Value) bool {
	// Encoding makes the message larger than the resource.
	return entry.Get("size").Float() <= float64(c.Options().MaxMessageSize/4)
}

// BytesOf returns what one of a resource's contents holds, and the text or blob that holds it.
func BytesOf(content transcript.Value) (data []byte, holder transcript.Value, readable bool) {
	text, blob := content.Get("text"), content.Get("blob")
	if text.IsString() && (text.Text() != "" || blob.Text() == "") {
		return []byte(text.Text()), text, true
	}
	data, err := base64.StdEncoding.DecodeString(blob.Text())
	return data, blob, blob.IsString() && err == nil
}
