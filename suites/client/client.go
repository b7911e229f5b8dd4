// Package client holds what binds a client. Only a recording shows that, so every check here is a watcher.
package client

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// Parts returns the checks of the area client.
func Parts() []harness.Part {
	return harness.Parts(slices.Concat(messageChecks, lifecycleChecks, requestChecks, answerChecks, httpChecks, statelessChecks)...)
}

// Breaches lists what excuses the server although it is no MUST.
func Breaches() []string { return []string{initializedFirst.ID} }

// eachSent makes a watcher of the client's messages that keeps no state.
func eachSent(see func(*harness.Watch, *transcript.Event)) func(*harness.Watch) func(*transcript.Event) {
	return harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		if isMessage(e) {
			see(w, e)
		}
	})
}

// isMessage reports whether an event is something of the client's that sets out as a message of the connection's revision.
// A request that offers another version follows other rules, as does one that tries the stateless era on a stream of HTTP+SSE.
func isMessage(e *transcript.Event) bool {
	if e.Kind != transcript.Sent || e.Flaw != "" || !e.Message.IsObject() {
		return false
	}
	version := e.Message.Params().Get("_meta", spec.MetaVersion)
	if !e.Revision.IsStateless() {
		return e.Method() == "initialize" || !e.Message.IsRequest() || !version.IsString() || slices.Contains(spec.Handshake(), spec.Revision(version.Text()))
	}
	return !version.IsString() || version.Text() == string(e.Revision)
}

func isRequest(e *transcript.Event) bool { return isMessage(e) && e.Message.IsRequest() }

// isAnswer reports whether an event is a response of the client's.
func isAnswer(e *transcript.Event) bool {
	return isMessage(e) && (e.Message.Result().Exists() || e.Message.Err().Exists())
}

// turnedAway returns the requests that an event shows never to have reached the protocol, or to be over without an answer.
// After a redirect, a challenge or a broken connection, a client may send the same message again.
func turnedAway(e *transcript.Event) []transcript.Message {
	isRefusal := e.Kind == transcript.Status && e.HTTP.Status/100 != 2
	if !isRefusal && (e.Kind != transcript.BodyEnd || e.Note == "") {
		return nil
	}
	sent := e.HTTP.Sent.Message
	if !sent.Batch.Exists() {
		return []transcript.Message{sent}
	}
	var all []transcript.Message
	for _, item := range sent.Batch.Items() {
		all = append(all, transcript.Message{Value: item})
	}
	return all
}

// ids is a set of ids or tokens. When it is full it starts anew, so that it may miss a repeat but makes up none.
type ids map[traffic.Digest]bool

func (set ids) has(id transcript.Value) bool { return set[traffic.DigestOf(id.Key())] }
func (set ids) remove(id transcript.Value)   { delete(set, traffic.DigestOf(id.Key())) }

// add reports whether the set still has all that was added.
func (set ids) add(id transcript.Value) bool {
	isFull := len(set) >= traffic.MaxRemembered
	if isFull {
		clear(set)
	}
	set[traffic.DigestOf(id.Key())] = true
	return !isFull
}
