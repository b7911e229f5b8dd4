package transport

import "github.com/mcp-conform/mcp-conform/internal/origin"

func (t *streamable) Prepare(request Request) (*Delivery, error) { return t.prepareAnywhere(request) }
func (t *sse) Prepare(request Request) (*Delivery, error)        { return t.prepareAnywhere(request) }

// prepareAnywhere is the one way to another origin: a GET of a document at an authorization server, without credentials or session.
func (w *web) prepareAnywhere(request Request) (*Delivery, error) {
	elsewhere := origin.Parse(request.URL)
	if !request.isForDocument() || elsewhere == nil || !w.AuthServers.Has(elsewhere) {
		return w.Prepare(request)
	}
	request.URL, elsewhere.User = "/", nil
	d, err := w.Prepare(request)
	if err == nil {
		d.Sent[0].HTTP.URL = elsewhere.String()
	}
	return d, err
}
