package client

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// queuedRequests bounds the requests from the server that wait for our answer. A flood is judged, and not answered.
const queuedRequests = 256

// responder answers the server's requests, one at a time, on a goroutine of its own.
type responder struct {
	conn     *Conn
	requests chan *transcript.Event
	bytes    atomic.Int64 // in the queue
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

func (r *responder) init(c *Conn) {
	r.conn, r.requests = c, make(chan *transcript.Event, queuedRequests)
	r.ctx, r.cancel = context.WithCancel(context.Background())
}

func (r *responder) start() { r.running.Go(r.run) }

func (r *responder) stop() {
	r.cancel()
	r.running.Wait()
}

func (r *responder) queue(request *transcript.Event) {
	if r.bytes.Load() < int64(r.conn.dialer.Meter.BufferBytes) {
		select {
		case r.requests <- request:
			r.bytes.Add(int64(len(request.Raw)))
		default:
		}
	}
}

func (r *responder) run() {
	c := r.conn
	defer func() {
		if fault := recover(); fault != nil {
			c.dialer.NoVerdict(fmt.Sprint("A check broke while it answered the server: ", fault))
		}
	}()
	for r.ctx.Err() == nil {
		select {
		case <-r.ctx.Done():
		case request := <-r.requests:
			r.bytes.Add(-int64(len(request.Raw)))
			if members := c.answerTo(request); len(members) > 0 {
				r.send(Response(request, members))
			}
		}
	}
}

func (r *responder) send(response *Message) {
	c := r.conn
	c.transport.AwaitRoom(r.ctx)
	if sent, err := c.deliver(response); err == nil {
		c.monitor.Wait(r.ctx, c.monitor.After(c.dialer.Timeout), sent[0].isSettled)
		sent[0].HangUp() // or a server could make each answer hold a connection
	}
}

func (c *Conn) answerTo(request *transcript.Event) Object {
	if c.Answer != nil {
		if members := c.Answer(request); members != nil {
			return members
		}
	}
	if request.Method() == "ping" {
		return Object{"result": Object{}}
	}
	return Object{"error": Object{"code": spec.CodeMethodNotFound, "message": "Method not found"}}
}
