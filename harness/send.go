package harness

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/internal/link"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/buildinfo"
	"github.com/mcp-conform/mcp-conform/spec"
)

func (s *session) currentRevision() (revision spec.Revision) {
	s.locked(func() { revision = s.revision })
	return revision
}

// send puts one frame on the wire, and returns what stands for its first message.
func (s *session) send(o *outgoing) (*Pending, error) {
	all, err := s.sendFrame(o)
	if err != nil {
		return nil, err
	}
	if s.process != nil {
		s.process.Write(append(slices.Clip(all[0].Request.Raw), '\n'))
	}
	return all[0], nil
}

// sendFrame records a frame and, over HTTP, starts its exchange. Writing to stdin is left to the caller.
func (s *session) sendFrame(o *outgoing) ([]*Pending, error) {
	template := transcript.Event{Raw: o.frame()}
	if s.transport != spec.Stdio {
		template.HTTP = &transcript.Exchange{Method: o.httpMethod}
	}
	events := transcript.SentFrame(template)
	if template.HTTP != nil {
		template.HTTP.Sent = events[0]
		if err := s.address(template.HTTP, o); err != nil {
			return nil, err
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if o.breach != "" {
		s.record(&transcript.Event{Kind: transcript.Breach, Note: o.breach})
	}
	all := make([]*Pending, len(events))
	for i, event := range events {
		id := event.Message.ID()
		all[i] = &Pending{Request: event, session: s, outgoing: o}
		all[i].exchange = all[0]
		all[i].wantsAnswer = (id.IsString() || id.IsNumber()) && !event.Message.IsResult() && !event.Message.IsError()
		s.pairing.sent(all[i])
		s.record(event)
	}
	// What is sent may repeat a cursor or an id, of any size. It is held as bytes and as values.
	if err := link.Hold(s.engine.meter, events[0], cap(template.Raw)+len(template.Raw)); err != nil {
		s.overflowed(err)
	}
	if o.lasting {
		s.web.listening = all[0]
	}
	if template.HTTP != nil {
		s.startExchange(all[0], link.Request{Exchange: template.HTTP, Body: template.Raw, InPieces: o.inPieces, HasEffects: o.hasEffects})
	}
	return all, nil
}

// address gives an exchange its URL and headers.
func (s *session) address(x *transcript.Exchange, o *outgoing) error {
	header := http.Header{"User-Agent": {"mcp-conform/" + buildinfo.Version()}}
	reference := o.reference
	s.locked(func() {
		if reference == "" {
			s.protocolHeaders(header, x)
			if s.transport == spec.SSE && x.Method == http.MethodPost {
				reference = s.web.endpoint
			}
		}
	})
	target, err := s.engine.resolve(reference)
	if err != nil {
		return err
	}
	target.User = nil
	if !o.anonymous {
		if err := s.addCredentials(header); err != nil {
			return err
		}
	}
	for _, edit := range o.headerEdits {
		edit(header)
	}
	x.URL, x.RequestHeader = target.String(), header
	return nil
}

func (s *session) protocolHeaders(header http.Header, x *transcript.Exchange) {
	header.Set("Accept", "application/json, text/event-stream")
	switch x.Method {
	case http.MethodPost:
		header.Set("Content-Type", "application/json")
	case http.MethodGet:
		header.Set("Accept", "text/event-stream")
	}
	switch {
	case s.revision.IsStateless():
		mirror(header, x.Sent.Message, s.revision)
	case s.agreed.Load() != nil && s.revision >= spec.V20250618:
		header.Set(versionHeader, string(s.revision))
	}
	if s.web.sessionID != "" {
		header.Set(sessionHeader, s.web.sessionID)
	}
}

// mirror copies into headers what a stateless revision wants there.
func mirror(header http.Header, message transcript.Message, revision spec.Revision) {
	params := message.Params()
	header.Set(versionHeader, cmp.Or(params.Get("_meta", MetaVersion).Text(), string(revision)))
	if method := message.Method(); method != "" {
		header.Set("Mcp-Method", method)
	}
	source := map[string]string{"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}[message.Method()]
	if name := params.Get(source); source != "" && name.IsString() {
		header.Set("Mcp-Name", HeaderValue(name.Text()))
	}
}

func (s *session) addCredentials(header http.Header) error {
	target := s.engine.target
	if user := s.engine.url.User; user != nil {
		password, _ := user.Password()
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if target.Authorization != nil {
		value, err := target.Authorization(s.ctx)
		if err != nil {
			return fmt.Errorf("no credentials could be had: %w", err)
		}
		header.Set("Authorization", value)
	}
	s.engine.secrets.Add(header.Get("Authorization"))
	for _, name := range slices.Sorted(maps.Keys(target.Header)) {
		header[http.CanonicalHeaderKey(name)] = slices.Clone(target.Header[name])
	}
	return nil
}
