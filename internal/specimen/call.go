package specimen

import (
	"context"
	"fmt"
	"net/http"
	"sync"
)

const (
	codeParseError         = -32700
	CodeInvalidRequest     = -32600
	CodeMethodNotFound     = -32601
	CodeInvalidParams      = -32602
	CodeInternalError      = -32603
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022

	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClientInfo   = "io.modelcontextprotocol/clientInfo"
	MetaServerInfo   = "io.modelcontextprotocol/serverInfo"
)

// session is a stdio process, an HTTP session, or one HTTP request without a session.
type session struct {
	Ctx context.Context // ends with the session
	// Push sends a message that belongs to no request.
	Push func(message any)
	// Values holds what features and quirks remember, by keys of their own.
	Values sync.Map

	mu          sync.Mutex
	revision    string // empty until initialize
	client      object // its capabilities
	initialized bool
	lastID      int
	asked       map[string]chan object        // requests to the client, by id
	running     map[string]context.CancelFunc // requests from the client, by id
}

func newSession(ctx context.Context, push func(any)) *session {
	return &session{Ctx: ctx, Push: push, asked: map[string]chan object{}, running: map[string]context.CancelFunc{}}
}

// State returns the agreed revision, and whether notifications/initialized has come.
func (s *session) State() (revision string, initialized bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision, s.initialized
}

// Call is one request or notification being served.
type Call struct {
	Ctx     context.Context // ends when the request is cancelled
	Server  *Server
	Session *session
	Header  http.Header // nil on stdio
	// Send sends a message that belongs to this request.
	Send func(message any)

	ID       any // nil for a notification
	Method   string
	Params   object
	Revision string // empty before the handshake
	Client   object // its capabilities
	// Status is the HTTP status of the response, where it is not 200.
	Status int
}

func (c *Call) IsStateless() bool { return c.Revision >= Rev20260728 }

func (c *Call) Meta(key string) any { return Dig(c.Params, "_meta", key) }

// Result returns a successful response, with what the revision adds to every result.
func (c *Call) Result(result object) object {
	if c.IsStateless() {
		result = Clone(result)
		if result["resultType"] == nil {
			result["resultType"] = "complete"
		}
		if result["_meta"] == nil {
			result["_meta"] = object{}
		}
		As[object](result["_meta"])[MetaServerInfo] = c.Server.info
	}
	return object{"jsonrpc": "2.0", "id": c.ID, "result": result}
}

// Cacheable is result, for the methods that give caching hints.
func (c *Call) Cacheable(result object) object {
	if c.IsStateless() {
		result["ttlMs"], result["cacheScope"] = 60_000, "public"
	}
	return c.Result(result)
}

// Fail returns an error response.
func (c *Call) Fail(code int, message string) object {
	switch {
	case !c.IsStateless():
	case code == CodeMethodNotFound:
		c.Status = http.StatusNotFound
	case code <= CodeHeaderMismatch && code >= CodeUnsupportedVersion:
		c.Status = http.StatusBadRequest
	}
	return Failure(c.ID, code, message)
}

// FailWith is fail with data.
func (c *Call) FailWith(code int, message string, data object) object {
	response := c.Fail(code, message)
	As[object](response["error"])["data"] = data
	return response
}

func Failure(id any, code int, message string) object {
	return object{"jsonrpc": "2.0", "id": id, "error": object{"code": code, "message": message}}
}

func Notification(method string, params object) object {
	message := object{"jsonrpc": "2.0", "method": method}
	if params != nil {
		message["params"] = params
	}
	return message
}

func (c *Call) Notify(method string, params object) { c.Send(Notification(method, params)) }

// Ask sends a request to the client. It returns the response, or nil if the call ends first.
func (c *Call) Ask(method string, params object) object {
	request, answered := c.Session.NewRequest(method, params)
	c.Send(request)
	select {
	case response := <-answered:
		return response
	case <-c.Ctx.Done():
		return nil
	}
}

func (s *session) NewRequest(method string, params object) (object, <-chan object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	request, answered := Notification(method, params), make(chan object, 1)
	request["id"] = fmt.Sprint("specimen-", s.lastID)
	s.asked[idKey(request["id"])] = answered
	return request, answered
}

// Hang waits for the request to be given up, and answers nothing.
func Hang(c *Call) object {
	<-c.Ctx.Done()
	return nil
}

func idKey(id any) string { return string(Encode(id)) }
