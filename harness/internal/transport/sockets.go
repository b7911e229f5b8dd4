package transport

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

// Socket says which network connection an HTTP request takes.
type Socket int

// The sockets.
const (
	// AnySocket is an idle one of the run, or else a new one.
	AnySocket Socket = iota
	// NewSocket is opened for the request, and closed after it.
	NewSocket
	// OwnSocket is one that only this client's requests of this kind use.
	OwnSocket
)

func (t *Target) newPool() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     t.TLS.Clone(),
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		// Headers and body leave in one write, since some servers fail on two.
		WriteBufferSize:        32 << 10,
		MaxResponseHeaderBytes: 1 << 20,
	}
}

func (t *Target) httpPool() *http.Transport {
	t.prepare.Do(func() { t.pool = t.newPool() })
	return t.pool
}

// poolUntil returns a pool whose connections end with ctx.
func (t *Target) poolUntil(ctx context.Context) *http.Transport {
	pool := t.newPool()
	// HTTP/2 keeps a connection whose last stream was still closing at that moment.
	pool.IdleConnTimeout = t.Timeout
	context.AfterFunc(ctx, pool.CloseIdleConnections)
	return pool
}

// poolFor picks the pool of an exchange that ends with ctx.
func (b *base) poolFor(ctx context.Context, socket Socket) *http.Transport {
	switch socket {
	case NewSocket:
		return b.poolUntil(ctx)
	case OwnSocket:
		return b.own()
	default:
		return b.httpPool()
	}
}

// roundTrip reports whether the response came on a connection that was used before. A server may close an idle
// one just as it is picked, so what gets no byte back on it is sent again on a new one, unless it calls a tool.
func (e *exchange) roundTrip(request *http.Request) (_ *http.Response, reused bool, _ error) {
	var wasUsed, answered atomic.Bool
	ctx := request.Context()
	response, err := e.pool.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:              func(info httptrace.GotConnInfo) { wasUsed.Store(info.Reused) },
		GotFirstResponseByte: func() { answered.Store(true) },
	})))
	if err == nil || !wasUsed.Load() || answered.Load() || ctx.Err() != nil || e.request.HasEffects || e.x.Sent.Method() == "tools/call" {
		return response, wasUsed.Load(), err
	}
	again := request.Clone(ctx)
	again.Body, _ = request.GetBody() // it only wraps the bytes
	if response, failure := e.poolUntil(ctx).RoundTrip(again); failure == nil {
		return response, false, nil
	}
	return nil, false, err
}
