package contract

import (
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/contracts"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// judgeOffer records the server's revisions and capabilities, or compares them with the contract's.
func judgeOffer(c *harness.Conn) {
	contract, recording := c.Options().Contract, c.Options().Recording
	capabilities := contracts.CapabilitiesOf(c.Server().Capabilities.Data())
	if contract != nil {
		judgeCapabilities(c, contract, capabilities)
	}
	s := askRevisions(c)
	if contract == nil {
		demandClarity(c, s, recording.Replaces)
		recording.SetOffer(c.Revision(), capabilities, s.spoken)
		skip(c, beingRecorded, revisionsKept, capabilitiesKept, noRiskyChange)
		c.For(additionsRecorded).Pass()
		return
	}

	var recorded []spec.Revision
	isSettled := true
	for _, revision := range contract.Revisions {
		switch reply := s.unclear[revision]; {
		case reply != nil:
			isSettled = false
			c.For(revisionsKept).About(string(revision)).Untested(reports.Unresponsive, notKnown, revision, reply.What(), reply)
		case slices.Contains(s.asked, revision):
			recorded = append(recorded, revision)
		case !revision.IsKnown():
			c.For(revisionsKept).About(string(revision)).Untested(reports.OverLimit, "The contract has %s, which this mcp-conform does not know: upgrade it.", revision)
		}
	}
	if recording != nil && isSettled {
		recording.SetOffer(c.Revision(), capabilities, s.spoken)
	}
	v := fail(c, "", contracts.RevisionChanges(recorded, s.spoken))
	for _, revision := range s.asked {
		if slices.Contains(recorded, revision) || slices.Contains(c.Options().SampleAlso, string(revision)) {
			v.pass(string(revision), revisionsKept, additionsRecorded)
		}
	}
	skip(c, "The contract has no revision of this era.", revisionsKept)

	newest := slices.Max(s.spoken)
	if options := c.Options(); len(options.Revisions) > 0 && !options.AllRevisions {
		newest = slices.Max(options.Revisions)
	}
	if surface, _ := contract.For(newest); surface == nil && c.Revision() == newest {
		c.NoVerdict("%s So its tools, prompts and templates were not compared. Record it with the --revision that you judge by.", onlyLater(c))
	}
}

// demandClarity keeps a revision from being left out of a recording because the question met a disturbance.
func demandClarity(c *harness.Conn, s *survey, replaced *contracts.Contract) {
	for _, revision := range s.asked {
		reply := s.unclear[revision]
		if reply == nil {
			continue
		}
		// Many servers of one era ignore a request of the other, or throw on it.
		isOtherEra := reply == c.Server().OtherEra && !isOutage(reply)
		if !isOtherEra || (replaced != nil && slices.Contains(replaced.Revisions, revision)) {
			c.NoVerdict(notKnown, revision, reply.What(), reply)
			return
		}
	}
}

const notKnown = "Whether the server speaks %s is not known: %s got %s."

func judgeCapabilities(c *harness.Conn, contract *contracts.Contract, capabilities []string) {
	surface, recordedIn := contract.For(c.Revision())
	if surface == nil {
		skip(c, onlyLater(c), capabilitiesKept)
		return
	}
	if recordedIn.IsStateless() == c.Revision().IsStateless() {
		v := fail(c, "", surface.CapabilityChanges(recordedIn, c.Revision(), capabilities))
		for _, name := range surface.Capabilities {
			v.pass("capability "+name, capabilitiesKept, noRiskyChange, additionsRecorded)
		}
	}
	skip(c, "The contract has no capability of this era.", capabilitiesKept)
}

// survey is what a server answered when it was asked for revisions.
type survey struct {
	asked, spoken []spec.Revision
	// unclear holds the replies that were neither yes nor no.
	unclear map[spec.Revision]*transcript.Reply
}

func (s *survey) note(revision spec.Revision, isSpoken bool, reply *transcript.Reply) {
	switch s.asked = append(s.asked, revision); {
	case isSpoken:
		s.spoken = append(s.spoken, revision)
	case reply == nil:
	case isOutage(reply):
		s.unclear[revision] = reply
	case reply.IsError() && reply.Code() != spec.CodeInternalError:
	case reply.Loss == transcript.TimedOut, reply.Status >= http.StatusInternalServerError, reply.IsLost() && reply.Request.HTTP != nil:
		s.unclear[revision] = reply
	}
}

// isOutage reports whether the status says that the request was not looked at, whatever the body says.
func isOutage(reply *transcript.Reply) bool {
	return slices.Contains([]int{
		http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}, reply.Status)
}

// askRevisions finds those of the judged era, and those of the other unless a run of their own does.
func askRevisions(c *harness.Conn) *survey {
	s, server, options := &survey{unclear: map[spec.Revision]*transcript.Reply{}}, c.Server(), c.Options()
	isStateless := c.Revision().IsStateless()
	otherIsNamed := slices.ContainsFunc(options.Revisions, func(r spec.Revision) bool { return r.IsStateless() != isStateless })
	otherHasRun := server.SpeaksHandshake && server.SpeaksStateless && (len(options.Revisions) == 0 || options.AllRevisions || otherIsNamed)
	conn, isUsed := c, false
	for _, revision := range spec.Revisions() {
		switch {
		case revision == c.Revision():
			s.note(revision, true, nil)
		case revision.IsStateless() != isStateless && otherHasRun:
		case revision.IsStateless():
			s.note(revision, server.SpeaksStateless, server.OtherEra)
		case !server.SpeaksHandshake:
			s.note(revision, false, server.OtherEra)
		default:
			if isUsed {
				conn.Close()
				conn = conn.Another(harness.Unopened)
			}
			how := []harness.Option{harness.Param("protocolVersion", revision)}
			if isStateless {
				how = append(how, harness.Breaking("it asks for a revision that is not being judged"))
			}
			reply := conn.Initialize(how...)
			isUsed = true
			s.note(revision, reply.Result().Get("protocolVersion").Text() == string(revision), reply)
			// A server behind a URL may refuse because it is out of sessions, so a refusal needs a control.
			if reply.IsRefusal() && c.Transport() != spec.Stdio && !isStateless {
				conn.Close()
				if conn = conn.Another(harness.Unopened); !conn.Initialize().IsResult() {
					s.unclear[revision] = reply
				}
			}
		}
	}
	return s
}
