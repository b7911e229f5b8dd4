package scenario

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/buildinfo"
	"github.com/mcp-conform/mcp-conform/internal/paramheader"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// exchange is a step that has been sent.
type exchange struct {
	step *step
	// pending has one item, unless raw bytes held a batch.
	pending []*harness.Pending
}

func (x *exchange) sent() *transcript.Event { return x.pending[0].Request }

func (p *player) send(st *step) *exchange {
	x := &exchange{step: st}
	switch st.kind {
	case rawStep:
		x.pending = p.Write([]byte(p.rawText(st)), p.options(st, "it sends raw bytes")...)
	case notifyStep:
		params := p.values.FillObject(st.params)
		message := harness.Object{"jsonrpc": "2.0", "method": st.method}
		if params != nil {
			message["params"] = params
		}
		st.omitFrom(message)
		frame, _ := text.JSON(message) // it was read as JSON
		x.pending = p.Write(frame, p.options(st, p.breach(st, params))...)
		p.delivery(x) // or the next POST could overtake it
		if st.method == initialized && p.phase == greeted {
			p.phase = ready
		}
	default:
		var options []harness.Option
		if st.id != nil {
			options = append(options, harness.ID(p.values.Fill(st.id)))
		}
		x.pending = []*harness.Pending{p.request(st, nil, options...)}
	}
	if st.kind != requestStep {
		p.loose[x.sent()] = st
	}
	return x
}

// request sends a request step, with further params.
func (p *player) request(st *step, further harness.Object, options ...harness.Option) *harness.Pending {
	params := p.values.FillObject(st.params)
	if st.method == initialize || further != nil {
		given := params
		params = harness.Object{}
		if st.method == initialize {
			params = p.greeting()
		}
		maps.Copy(params, given)
		maps.Copy(params, further)
	}
	meta, _ := params["_meta"].(harness.Object)
	switch stateless := p.Revision().IsStateless(); {
	case stateless && st.method == initialize:
		options = append(options, harness.WithoutParam("_meta"), harness.WithoutHeader("Mcp-Protocol-Version"), harness.WithoutHeader("Mcp-Method"))
	case stateless && p.script.version != "" && meta[spec.MetaVersion] == nil:
		options = append(options, harness.Meta(spec.MetaVersion, p.script.version))
	}
	if st.method == callTool {
		options = append(options, p.mirroring(params)...)
	}
	breach := p.breach(st, params)
	if further == nil {
		breach = cmp.Or(breach, p.idBreach(st))
	}
	return p.Send(st.method, params, slices.Concat(options, []harness.Option{harness.Edit(st.omitFrom)}, p.options(st, breach))...)
}

// greeting is the params of a correct initialize request from the scenario's client.
func (p *player) greeting() harness.Object {
	capabilities := harness.Object{}
	maps.Copy(capabilities, p.script.capabilities)
	return harness.Object{
		"protocolVersion": cmp.Or(p.script.version, string(min(p.Revision(), spec.V20251125))),
		"capabilities":    capabilities,
		"clientInfo":      harness.Object{"name": "mcp-conform", "version": buildinfo.Version()},
	}
}

func (p *player) rawText(st *step) string {
	if st.binary {
		return st.raw
	}
	return p.values.FillText(st.raw)
}

func (st *step) omitFrom(message harness.Object) {
	for _, omitted := range st.omit {
		rest := without(message, omitted.parts)
		clear(message)
		maps.Copy(message, rest)
	}
}

// options gives what is sent the step's headers and patience, and marks it if it breaks a client's rule.
func (p *player) options(st *step, breach string) []harness.Option {
	options := []harness.Option{harness.Within(st.within), harness.Judging(st.denialsJudged()...)}
	if p.Transport() != spec.Stdio {
		for _, h := range slices.Concat(p.script.headers, st.headers) {
			options = append(options, p.headerOption(h))
			// Only its draft says what Mcp-Name holds for a method that no revision has.
			isDraftsOwn := st.kind == requestStep && !spec.MethodNamed(st.method).IsKnown() && strings.EqualFold(h.name, spec.HeaderName)
			if h.isProtocol() && !isDraftsOwn {
				breach = cmp.Or(breach, "it changes the header "+h.name)
			}
			// The step is about other credentials than those of the command line.
			if st.expect.sometimes(func(e *expectation) bool {
				return slices.Contains(e.statuses, http.StatusUnauthorized) || (e.refused && strings.EqualFold(h.name, "Authorization"))
			}) {
				options = append(options, harness.Anonymously())
			}
		}
	}
	if breach = cmp.Or(st.breaks, breach); breach != "" {
		options = append(options, harness.Breaking(breach))
	}
	return options
}

// everyday gives what the player sends of its own accord the scenario's headers, except those that would spoil it.
func (p *player) everyday() (options []harness.Option) {
	for _, h := range p.script.headers {
		if !h.isProtocol() {
			options = append(options, p.headerOption(h))
		}
	}
	return options
}

func (p *player) headerOption(h header) harness.Option {
	if h.removed {
		return harness.WithoutHeader(h.name)
	}
	return harness.Header(h.name, p.values.FillText(h.value))
}

// mirroring copies the arguments that the tool's definition marks with x-mcp-header into headers.
func (p *player) mirroring(params harness.Object) (options []harness.Option) {
	if !p.Revision().IsStateless() || p.Transport() != spec.HTTP || !p.Declares("tools") {
		return nil
	}
	if p.tools == nil {
		p.tools = p.ListAfresh("tools/list", p.everyday()...)
	}
	call := asValue(params)
	if i := slices.IndexFunc(p.tools.Items, func(tool transcript.Value) bool { return tool.Get("name").Equal(call.Get("name")) }); i >= 0 {
		for _, param := range paramheader.Params(p.tools.Items[i]) {
			if plain, present := paramheader.Text(param.In(call.Get("arguments").Data())); present {
				options = append(options, harness.Header(param.Header, spec.HeaderValue(plain)))
			}
		}
	}
	return options
}

// mayCall reports whether the step may be sent. The harness would stop at it, which may be halfway through the script.
func (p *player) mayCall(st *step) bool {
	var err error
	switch {
	case st.kind == rawStep:
		err = p.MayWrite([]byte(p.rawText(st)))
	case st.sends() && st.method == callTool:
		err = p.MayCall(asValue(p.values.Fill(st.params["name"])).Text())
	}
	if err != nil {
		p.Untested(reports.NotAllowed, "At %s: %v", st.at, err)
	}
	return err == nil
}

// denialsJudged lists the denials that a step takes as an answer. A plain 403 is one, since the user said what should come.
func (st *step) denialsJudged() []transcript.Denial {
	denials := []transcript.Denial{transcript.Forbidden}
	for status, denial := range map[int]transcript.Denial{
		http.StatusUnauthorized: transcript.Unauthenticated, http.StatusForbidden: transcript.LacksScope,
		http.StatusTooManyRequests: transcript.Throttled, http.StatusServiceUnavailable: transcript.Throttled,
	} {
		if st.expect.sometimes(func(e *expectation) bool { return slices.Contains(e.statuses, status) }) {
			denials = append(denials, denial)
		}
	}
	return denials
}
