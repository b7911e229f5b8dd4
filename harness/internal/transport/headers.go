package transport

import (
	"cmp"
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

func (w *web) addProtocolHeaders(header http.Header, x *transcript.Exchange) {
	header.Set("Accept", "application/json, text/event-stream")
	switch x.Method {
	case http.MethodPost:
		header.Set("Content-Type", "application/json")
	case http.MethodGet:
		header.Set("Accept", "text/event-stream")
	}
	switch revision, settled := w.Sink.Negotiated(); {
	case revision.IsStateless():
		mirror(header, x.Sent.Message, revision)
	case settled && revision >= spec.V20250618:
		header.Set(spec.HeaderVersion, string(revision))
	}
	if w.state.SessionID != "" {
		header.Set(spec.HeaderSession, w.state.SessionID)
	}
}

// mirror copies into headers what a stateless revision wants there.
func mirror(header http.Header, message transcript.Message, revision spec.Revision) {
	params := message.Params()
	header.Set(spec.HeaderVersion, cmp.Or(params.Get("_meta", spec.MetaVersion).Text(), string(revision)))
	if method := message.Method(); method != "" {
		header.Set(spec.HeaderMethod, method)
	}
	if key := spec.MethodIn(revision, message.Method()).NameParam(); key != "" && params.Get(key).IsString() {
		header.Set(spec.HeaderName, spec.HeaderValue(params.Get(key).Text()))
	}
}
