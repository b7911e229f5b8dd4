package specimen

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
)

// sseSession is a client of HTTP+SSE. Everything that it is sent goes on its one stream.
type sseSession struct {
	*session
	posted chan []byte
	send   func(message any)
}

// serveSSE serves the stream of HTTP+SSE. Posted frames are taken in their order, as lines on stdio are.
func (s *Server) serveSSE(w http.ResponseWriter, r *http.Request) {
	out := &eventWriter{w: w}
	defer out.close()
	send := func(message any) { out.write(fmt.Sprintf("event: message\ndata: %s\n\n", s.wire(message))) }
	id, client := rand.Text(), &sseSession{newSession(r.Context(), send), make(chan []byte), send}
	s.Web.SSESessions.Store(id, client)
	defer s.Web.SSESessions.Delete(id)

	out.write("event: endpoint\ndata: /messages?session=" + id + "\n\n")
	for {
		select {
		case <-r.Context().Done():
			return
		case frame := <-client.posted:
			serve := s.accept(inbound{ctx: r.Context(), session: client.session, send: send}, frame)
			go func() {
				if response := serve().response; response != nil {
					s.answerSSE(client, response)
				}
			}()
		}
	}
}

func (s *Server) answerSSE(client *sseSession, response any) {
	if !s.variant.Broadcasts || Dig(response, "result", "serverInfo") != nil {
		client.send(response)
		return
	}
	for _, other := range s.Web.SSESessions.Range {
		As[*sseSession](other).send(response)
	}
}

func (s *Server) serveSSEPost(w http.ResponseWriter, r *http.Request) {
	stored, _ := s.Web.SSESessions.Load(r.URL.Query().Get("session"))
	client := As[*sseSession](stored)
	if client == nil {
		http.Error(w, "Unknown session", http.StatusNotFound)
		return
	}
	frame, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	select {
	case client.posted <- frame:
		w.WriteHeader(http.StatusAccepted)
	case <-client.Ctx.Done():
		http.Error(w, "The session has ended", http.StatusNotFound)
	}
}
