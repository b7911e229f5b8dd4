// Package probe has the requests and waits that the scenarios of several areas share.
package probe

import (
	"cmp"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// OnlyIfStateless skips a check for a server that also has a handshake.
func OnlyIfStateless(server *transcript.Server) string {
	if server.SpeaksHandshake {
		return "It applies only to a server that has no handshake."
	}
	return ""
}

// MayCall reports whether the user's consent covers a call of the name. If not, that leaves the judge's check untested.
func MayCall(c *harness.Conn, judge harness.Judge, name string) bool {
	err := c.MayCall(name)
	if err != nil {
		judge.Untested(reports.NotAllowed, "%v", err)
	}
	return err == nil
}

// EndsInTime waits for a request that may lawfully take long, and reports whether its reply is there.
func EndsInTime(c *harness.Conn, request *harness.Pending) bool {
	c.Await(nil, harness.During(request))
	return request.IsDone()
}

// FirstList returns the list method of the first feature that the server declares, or "".
func FirstList(server *transcript.Server) string { return cmp.Or(declaredLists(server)...) }

func declaredLists(server *transcript.Server) (methods []string) {
	for _, feature := range []string{"tools", "prompts", "resources"} {
		if server.Declares(feature) {
			methods = append(methods, feature+"/list")
		}
	}
	return methods
}

// OrdinaryRequest returns a method without parameters that is part of normal operation, if the server has one. It avoids a costly list.
func OrdinaryRequest(c *harness.Conn) string {
	cheap := slices.DeleteFunc(declaredLists(c.Server()), c.IsCostly)
	return cmp.Or(cmp.Or(cheap...), FirstList(c.Server()), c.Server().ProbeMethod)
}

// SettleStatelessEra goes ahead of a frame without _meta. Discovery leaves the era of a process open,
// so that a server of both eras may take such a frame for the opening of the other.
func SettleStatelessEra(c *harness.Conn) {
	if server := c.Server(); server.Revision.IsStateless() && server.SpeaksHandshake && server.Transport == spec.Stdio {
		c.Call(cmp.Or(FirstList(server), NoSuchMethod), nil)
	}
}

// CallRetrying asks once more after an internal error, which a passing fault behind the server may cause.
func CallRetrying(c *harness.Conn, method string, params harness.Object, options ...harness.Option) *transcript.Reply {
	reply := c.Call(method, params, options...)
	if reply.Code() == spec.CodeInternalError {
		return c.Call(method, params, options...)
	}
	return reply
}

// Methods that no server has.
const (
	NoSuchMethod       = "conform/no-such-method"
	NoSuchNotification = "notifications/conform/unknown"
)

// BeAResponse matches any JSON-RPC response.
var BeAResponse = harness.BeAReply("a response", func(r *transcript.Reply) bool { return r.Answer != nil })

// LateAnswerTime is how long an answer may trail the probe request behind it, where no answer is owed.
const LateAnswerTime = 150 * time.Millisecond

// Items that no server has.
const (
	MadeUpName = "conform-no-such-name"
	MadeUpURI  = "conform-no-such-scheme://nothing"
)

// FutureCapabilities adds members at each depth at which revisions have added some. None of them makes a server ask for anything.
func FutureCapabilities() harness.Object {
	return harness.Object{
		"conformFuture": harness.Object{"enabled": true},
		"experimental":  harness.Object{"com.example/conform": harness.Object{"depth": 2}},
		"elicitation":   harness.Object{"form": harness.Object{"conformFuture": true}, "conformFuture": harness.Object{}},
	}
}

// ServedOr says what came of a request, as the rest of a sentence.
func ServedOr(reply *transcript.Reply) string {
	if reply.IsResult() {
		return "was served"
	}
	return "got " + reply.String()
}

// shutdownTime is as long as the official Go SDK's client waits for an exit.
const shutdownTime = 5 * time.Second

// JudgeShutdown closes a process's input, and judges the check by whether it exits.
func JudgeShutdown(c *harness.Conn, check *harness.Check) {
	if c.Transport() != spec.Stdio {
		return
	}
	last := c.Probe()
	c.Given(last).To(harness.BeAnswered())
	c.CloseInput()
	timeout := min(shutdownTime, c.Options().Timeout)
	exit := c.Await(func(e *transcript.Event) bool { return e.Kind == transcript.Exit }, harness.UpTo(timeout))
	c.For(check).That(exit != nil, last, "The server was still running %s after its stdin was closed.", timeout)
}
