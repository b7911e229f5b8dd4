package customschema

import (
	"errors"
	"fmt"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Check returns the watcher that validates the server's messages against a schema.json. Messages call the file by name.
//
// A file does not say which revision it describes. One that defines initialize binds the revisions with a handshake,
// one that defines server/discover binds the stateless ones. One that defines neither, as an extension's, binds
// the stateless ones if its results need a resultType, and else all.
func Check(name string, schemaJSON []byte) (*harness.Check, error) {
	file, err := read(schemaJSON, mend)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	d := draft{name, file}
	return &harness.Check{
		ID:      "schema/draft-valid",
		Level:   spec.Must,
		Section: "basic/index#schema",
		Rule:    fmt.Sprintf("Every message fits the definition that %s gives its method.", name),
		Passes:  "The file's definition accepts the message.",
		Fix:     "Correct the value at the path shown, or the file's definition of it.",
		NotSeen: fmt.Sprintf("The server sent no message that %s defines. A scenario file can send its methods.", name),
		SkipIf: func(server *transcript.Server) string {
			speaksOther := server.SpeaksStateless && server.SpeaksHandshake
			if !d.binds(server.Revision) && speaksOther {
				return d.otherEra(server.Revision)
			}
			return ""
		},
		Watch: func(w *harness.Watch) func(*transcript.Event) {
			return func(e *transcript.Event) {
				if e.Kind == transcript.Received && !e.Excused {
					d.judge(w, e)
				}
			}
		},
	}, nil
}

type draft struct {
	name string
	*File
}

func (d draft) binds(revision spec.Revision) bool {
	handshake, stateless := d.methods["initialize"] != "", d.methods["server/discover"] != "" || (d.isPartial() && d.needsResultType)
	return handshake == stateless || stateless == revision.IsStateless()
}

// isPartial reports whether the file describes less than a whole revision.
func (d draft) isPartial() bool {
	return d.methods["initialize"] == "" && d.methods["server/discover"] == ""
}

func (d draft) otherEra(revision spec.Revision) string {
	era := "without"
	if revision.IsStateless() {
		era = "with"
	}
	return fmt.Sprintf("%s describes a revision %s a handshake, so it does not bind %s.", d.name, era, revision)
}

// base guesses which handshake revision the file was made from, by a definition that came with each.
func (d draft) base() spec.Revision {
	return map[string]spec.Revision{
		"Icon": spec.V20251125, "ResourceLink": spec.V20250618, "AudioContent": spec.V20250326, "TextContent": spec.V20241105,
	}[d.first("Icon", "ResourceLink", "AudioContent", "TextContent")]
}

func (d draft) judge(w *harness.Watch, e *transcript.Event) {
	if !d.binds(w.Revision()) {
		w.Untested(reports.NotSeen, "%s", d.otherEra(w.Revision()))
		return
	}
	var request transcript.Message
	if e.IsAnswer() {
		request = e.Request.Message
	}
	askedInEra := !e.Revision.IsStateless() || request.Params().Get("_meta", spec.MetaVersion).Text() == string(e.Revision)
	if !d.binds(e.Revision) || (e.Message.IsResult() && !askedInEra) {
		return
	}
	violations, err := d.Validate(e.Message, request)
	switch {
	case errors.Is(err, ErrUndefined):
	case err != nil:
		w.Untested(reports.OverLimit, "%s %v.", describe(e), err)
	case len(violations) == 0 && d.isPartial() && e.Message.IsError() && d.methods[e.Method()] == "":
		// Every run has errors, so they would let a file pass whose own methods were never sent.
	case len(violations) == 0:
		w.Pass()
	case !d.differsByRevision(e, request):
		for _, violation := range violations {
			at := e.Message.At(violation.Path...)
			place := "its top level"
			if len(violation.Path) > 0 {
				place = fmt.Sprintf("%s, which is %s", at.Path(), at)
			}
			w.About(e.Subject()).Fail(at, "%s breaks %s at %s: %s.", describe(e), d.name, place, violation.Problem)
		}
	}
}

// differsByRevision reports whether a message is right in the agreed revision, and wrong in the one that the file was made from.
func (d draft) differsByRevision(e *transcript.Event, request transcript.Message) bool {
	if e.Revision.IsStateless() {
		return false
	}
	agreed, err := protocol.Validate(e.Revision, protocol.Server, e.Message.Data(), request.Data())
	based, _ := protocol.Validate(d.base(), protocol.Server, e.Message.Data(), request.Data()) // an error excuses nothing
	return err == nil && len(agreed) == 0 && len(based) > 0
}

func describe(e *transcript.Event) string {
	switch {
	case e.Message.IsError():
		return fmt.Sprintf("The error %s", e.Message.Err().Get("code"))
	case e.Message.IsResponse():
		return "The answer to " + e.Method()
	}
	return "The server's " + e.Method()
}
