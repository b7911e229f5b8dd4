package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

var versionChecks = []*harness.Check{harness.RevisionSpoken, unknownVersion, versionAnswered}

const versionNegotiation = "basic/lifecycle#version-negotiation"

const futureVersion spec.Revision = "2099-01-01"

var unsupported = harness.Breaking("it asks for a version that it does not support")

var unknownVersion = &harness.Check{
	ID:        "lifecycle/unknown-version",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   versionNegotiation,
	Rule:      "The server never agrees to a protocol version that does not exist.",
	Sends:     `initialize with the versions "2099-01-01", "1999-01-01" and "not-a-version". Each has a connection of its own, unless a process shows that it negotiates anew at every initialize.`,
	Passes:    "An offer of a real revision, or an error.",
	Fix:       "Answer with the newest version that you support.",
	Start:     harness.Unopened,
	Judges:    []*harness.Check{versionAnswered, counterOffer, newestOffered, offeredVersionAccepted, requestBeforeInitialized, initializedRace},
	Run: func(c *harness.Conn) {
		n := newNegotiation(c)
		firstOffer := offerIn(n.ask(futureVersion, unsupported))
		// A newer client goes on with the offer. So does the probe of the order, which saves a launch.
		if c.Wants(requestBeforeInitialized) || c.Wants(initializedRace) {
			if firstOffer != c.Revision() {
				n.reopen()
				c.Given(n.conn.Initialize()).To(harness.BeAResult())
			}
			judgeRequestBeforeInitialized(n.conn)
		}
		for _, asked := range []spec.Revision{futureVersion, "1999-01-01", "not-a-version"} {
			n.askAgain(asked, firstOffer)
			reply := n.ask(asked, unsupported)
			if !c.For(versionAnswered).Expect(reply).To(beOfferOrRefusal) {
				return
			}
			offer := reply.Result().Get("protocolVersion")
			switch offered := spec.Revision(offer.Text()); {
			case !reply.IsResult():
				c.PassWith("The server refused the versions that do not exist.")
			case offered == asked:
				c.Fail(offer, "The server agreed to protocol version %s, which does not exist.", offer)
			case offer.IsString():
				c.That(mayExist(offered), offer, "The server offered protocol version %s, which does not exist.", offer)
			}
			// The specification's own example of a refusal is for a version that is no date.
			if asked != "not-a-version" {
				c.For(counterOffer).Expect(reply).To(harness.BeAResult())
			}
		}
		n.judgeOffers()
	},
}

var beOfferOrRefusal = harness.BeAReply("an offer or a refusal", func(r *transcript.Reply) bool { return r.Answer != nil || r.IsRefusal() })

var counterOffer = &harness.Check{
	ID:      "lifecycle/counter-offer",
	Level:   spec.Should,
	Section: versionNegotiation,
	Rule:    "A version that the server lacks is met with an offer of another, not with an error. The text says MUST, but also shows such an error as an example, so this only warns.",
	Passes:  "A result.",
	Fix:     "Answer with the newest version that you support, and let the client decide. A refusal locks out every client that is newer than the server.",
}

var newestOffered = &harness.Check{
	ID:      "lifecycle/newest-version-offered",
	Level:   spec.Should,
	Section: versionNegotiation,
	Rule:    "The version offered in place of an unsupported one is the newest that the server supports.",
	Passes:  "No offer is older than a revision that the server agreed to.",
	Fix:     "Offer the newest handshake revision that you support.",
}

var offeredVersionAccepted = &harness.Check{
	ID:      "lifecycle/offered-version-accepted",
	Level:   spec.Must,
	Section: versionNegotiation,
	Rule:    "A version that the server supports is echoed when it is asked for, so one that it offers, it then accepts.",
	Sends:   "initialize with each version that the server offered in place of another.",
	Passes:  "Asking for an offered version gives that version. One without a handshake has to be spoken in its own way.",
	Fix:     "Echo the client's version whenever you support it, and offer only versions that you would echo.",
}

var versionAnswered = &harness.Check{
	ID:        "lifecycle/any-version-answered",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   versionNegotiation,
	Also:      []spec.Section{"basic/lifecycle#error-handling", "basic/index"},
	Rule:      "An initialize request is answered, whichever version it asks for.",
	Sends:     "initialize with each of the four handshake revisions, and with versions that do not exist.",
	Passes:    "An offer or an error, and no hang or exit.",
	Fix:       "Treat an unknown version as an ordinary case, and answer with the newest one that you support.",
	Start:     harness.Unopened,
	Judges:    []*harness.Check{counterOffer, newestOffered, offeredVersionAccepted},
	Run: func(c *harness.Conn) {
		n := newNegotiation(c)
		for _, asked := range spec.Handshake() {
			reply := n.ask(asked)
			if !c.Expect(reply).To(beOfferOrRefusal) {
				return
			}
			if offerIn(reply) != asked {
				c.For(counterOffer).Expect(reply).To(harness.BeAResult())
			}
		}
		n.judgeOffers()
	},
}

// negotiation asks for versions, each once.
type negotiation struct {
	conn    *harness.Conn
	unused  bool
	isFixed bool // a process keeps to its first version
	asked   []spec.Revision
	replies map[spec.Revision]*transcript.Reply
}

func newNegotiation(c *harness.Conn) *negotiation {
	firstReply := c.Server().FirstReply
	asked := spec.Revision(firstReply.Request.Message.Params().Get("protocolVersion").Text())
	return &negotiation{conn: c, unused: true, asked: []spec.Revision{asked}, replies: map[spec.Revision]*transcript.Reply{asked: firstReply}}
}

func (n *negotiation) ask(version spec.Revision, options ...harness.Option) *transcript.Reply {
	if n.replies[version] == nil {
		if !n.unused {
			n.reopen()
		}
		n.unused, n.asked = false, append(n.asked, version)
		n.replies[version] = n.conn.Initialize(append(options, harness.Param("protocolVersion", version))...)
		// A new process is as free as the one of discovery was, but a server behind a URL may be out of sessions.
		if n.replies[version].IsRefusal() && n.conn.Transport() != spec.Stdio {
			n.reopen()
			n.conn.Given(n.conn.Initialize()).To(harness.BeAResult(), "There is no control.")
		}
	}
	return n.replies[version]
}

func (n *negotiation) reopen() {
	n.conn.Close()
	n.conn = n.conn.Another(harness.Unopened)
}

// askAgain tries to save the launch for an unknown version. A process that has served an initialize may just repeat that answer. So its
// reply counts only if it first agrees to another revision, and then goes back to the offer that it made when it was fresh.
func (n *negotiation) askAgain(version, offer spec.Revision) {
	const other = spec.V20241105
	if n.replies[version] != nil || n.isFixed || n.conn.Transport() != spec.Stdio || !offer.IsKnown() || offer == other {
		return
	}
	initialize := func(asked spec.Revision) *transcript.Reply {
		return n.conn.Initialize(harness.Param("protocolVersion", asked), harness.Breaking("it sends initialize twice"), harness.Within(n.conn.Options().Timeout/10))
	}
	if n.isFixed = offerIn(initialize(other)) != other; n.isFixed {
		return
	}
	if reply := initialize(version); offerIn(reply) == offer {
		n.asked, n.replies[version] = append(n.asked, version), reply
	}
}

func (n *negotiation) judgeOffers() {
	c, newest := n.conn, n.conn.Revision()
	var counters []*transcript.Reply
	for _, asked := range slices.Clone(n.asked) {
		offered := offerIn(n.replies[asked])
		if slices.Contains(spec.Stateless(), offered) {
			c.For(offeredVersionAccepted).That(c.Server().SpeaksStateless, n.replies[asked].Result().Get("protocolVersion"),
				"Asked for %s, the server offered %s, which it does not speak: that revision has server/discover in place of initialize.", asked, offered)
		}
		if !slices.Contains(spec.Handshake(), offered) {
			continue
		}
		if offered != asked {
			counters = append(counters, n.replies[asked])
		}
		again := n.ask(offered)
		c.Given(again).To(harness.BeAnswered())
		if c.For(offeredVersionAccepted).That(offerIn(again) == offered, again,
			"Asked for %s, the server offered %s. Asked for that, it gave %s.", asked, offered, offerOrRefusal(again)) {
			newest = max(newest, offered)
		}
	}
	for _, reply := range counters {
		c.For(newestOffered).That(offerIn(reply) >= newest, reply.Result().Get("protocolVersion"),
			"The server offered %s, although it also speaks %s.", offerIn(reply), newest)
	}
}

func offerIn(reply *transcript.Reply) spec.Revision {
	return spec.Revision(reply.Result().Get("protocolVersion").Text())
}

func offerOrRefusal(reply *transcript.Reply) string {
	return cmp.Or(string(offerIn(reply)), reply.String())
}

// mayExist allows for revisions that were published after this build.
func mayExist(version spec.Revision) bool {
	_, err := time.Parse(time.DateOnly, string(version))
	return version.IsKnown() || (err == nil && version > slices.Max(spec.Revisions()))
}
