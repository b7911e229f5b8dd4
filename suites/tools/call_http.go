package tools

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

// These requirements of HTTP are also judged on tool calls.
var (
	nameHeaderMatches = harness.Ref("http/name-header-matches")
	resumesOwnStream  = harness.Ref("http/resumes-own-stream")
)

// probeNameHeader repeats a call that succeeded, under another name in the header.
func (t *caller) probeNameHeader() {
	if t.served == nil || t.Transport() != spec.HTTP || !t.Wants(nameHeaderMatches) || !t.served.IsCurrent(t.Conn, t.For(nameHeaderMatches)) {
		return
	}
	about := t.For(nameHeaderMatches).About(probe.ToolUnderAnotherName)
	if o := t.call(t.served.Call, probe.BadHeader, harness.Header(spec.HeaderName, probe.AnotherName)); o.reply == nil {
		about.Untested(reports.Blocked, "%s", o.whyNot())
	} else {
		about.That(probe.IsHeaderMismatch(o.reply), o.reply, "A call of %q with another name in Mcp-Name got %s, not error -32020.", o.Name, o.reply)
	}
}

// noteStream keeps the first call of a session that could be resumed, and whether a later one streamed too.
func (t *caller) noteStream(reply *transcript.Reply) {
	if t.Transport() != spec.HTTP || t.resumable == 2 || reply.Answer == nil || reply.Answer.SSE == nil {
		return
	}
	if point, found := probe.ResumePointOf(t.Conn, reply); found {
		if t.resumable++; t.resumable == 1 {
			t.resumePoint = point
		}
	}
}

// probeResumption makes no further call. It breaks a client's rule, so it comes last.
func (t *caller) probeResumption() {
	if t.resumable == 2 && !t.notReusable && t.Wants(resumesOwnStream) {
		t.resumePoint.Judge(t.Conn, t.For(resumesOwnStream))
	}
}
