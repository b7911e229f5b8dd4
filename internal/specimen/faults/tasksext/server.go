// Package tasksext gives the specimen the Tasks extension, and has the quirks of that.
package tasksext

import (
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

type object = map[string]any

const (
	id     = "io.modelcontextprotocol/tasks"
	get    = "tasks/get"
	update = "tasks/update"
	cancel = "tasks/cancel"
	pushed = "notifications/tasks"
)

// store holds a server's tasks. A quirk changes it before it is installed.
// Polls move a task on, and not time, so that a test sees every status.
type store struct {
	newID func() string
	// grants reports whether a call gets a task, and serves whether a client may use the task methods.
	grants, serves func(*specimen.Call) bool
	// keys are those under which the tool "interview" asks its questions.
	keys []string
	// brewed is the structuredContent that "brew" gives as a task, and steeped that which "steep" gives for some minutes.
	brewed  object
	steeped func(minutes any) object
	// editPush changes a notification that is about to be sent. It is nil where the server pushes nothing.
	editPush func(listen *specimen.Call, task object)

	mu    sync.Mutex
	tasks map[string]*task
}

type task struct {
	state     object
	polls     int
	questions []string // the keys that are still to be answered
	outcome   object   // what the state gets at the end
	listeners []*specimen.Call
}

func declares(c *specimen.Call) bool { return c.IsStateless() && c.ClientHas(id) }

func lacksExtension(c *specimen.Call) object {
	if !c.IsStateless() {
		return c.ToolError("This runs only as a task.")
	}
	return c.FailWith(specimen.CodeMissingCapability, "This takes tasks", object{"requiredCapabilities": object{"extensions": object{id: object{}}}})
}

// with returns the setup of a specimen with the extension.
func with(change func(*store)) func(*specimen.Server) {
	return func(s *specimen.Server) {
		st := &store{
			newID: rand.Text, grants: declares, serves: declares, keys: []string{"first", "second"}, tasks: map[string]*task{},
			brewed: object{"cups": 1}, steeped: func(any) object { return object{"cups": 1} }, editPush: func(*specimen.Call, object) {},
		}
		change(st)
		s.DeclareExtension(id, object{})
		s.Tools = append(s.Tools, st.tools()...)
		s.ServeStateless(get, st.about(st.poll))
		s.ServeStateless(update, st.about(st.update))
		s.ServeStateless(cancel, st.about(func(c *specimen.Call, t *task) object {
			st.end(t, object{"status": "cancelled"})
			return c.Result(object{})
		}))
		s.Wrap(specimen.ListenMethod, st.listen)
	}
}

func (st *store) create(c *specimen.Call, outcome object, questions ...string) object {
	st.mu.Lock()
	defer st.mu.Unlock()
	t := &task{outcome: outcome, questions: questions, state: object{"taskId": st.newID(), "createdAt": now(), "ttlMs": 600_000, "pollIntervalMs": 10}}
	t.set(object{"status": "working"})
	st.tasks[specimen.As[string](t.state["taskId"])] = t
	handle := specimen.Clone(t.state)
	handle["resultType"] = "task"
	return c.Result(handle)
}

func now() string { return time.Now().UTC().Format(time.RFC3339Nano) }

func (t *task) set(members object) {
	delete(t.state, "inputRequests")
	maps.Copy(t.state, members)
	t.state["lastUpdatedAt"] = now()
}

func (t *task) isLive() bool {
	return t.state["status"] == "working" || t.state["status"] == "input_required"
}

func (st *store) end(t *task, outcome object) {
	if !t.isLive() {
		return
	}
	t.set(outcome)
	for _, listen := range t.listeners {
		if state := specimen.Clone(t.state); listen.Ctx.Err() == nil {
			st.editPush(listen, state)
			listen.Publish(pushed, state)
		}
	}
}

// about serves a method that names a task.
func (st *store) about(serve func(*specimen.Call, *task) object) func(*specimen.Call) object {
	return func(c *specimen.Call) object {
		st.mu.Lock()
		defer st.mu.Unlock()
		switch t := st.tasks[specimen.As[string](c.Params["taskId"])]; {
		case c.Header != nil && c.Header.Get("Mcp-Name") != c.Params["taskId"]:
			return c.Fail(specimen.CodeHeaderMismatch, "Header mismatch")
		case !st.serves(c):
			return lacksExtension(c)
		case t == nil:
			return c.Fail(specimen.CodeInvalidParams, "No such task")
		default:
			return serve(c, t)
		}
	}
}

func (st *store) poll(c *specimen.Call, t *task) object {
	switch t.polls++; {
	case t.polls == 1 || t.state["status"] != "working":
	case len(t.questions) > 0:
		t.set(object{"status": "input_required", "inputRequests": object{t.questions[0]: object{"method": specimen.MethodElicit, "params": specimen.NameForm()}}})
	default:
		st.end(t, t.outcome)
	}
	return c.Result(t.state)
}

func (st *store) update(c *specimen.Call, t *task) object {
	if t.state["status"] == "input_required" && specimen.Dig(c.Params, "inputResponses", t.questions[0]) != nil {
		t.questions, t.polls = t.questions[1:], 0
		t.set(object{"status": "working"})
	}
	return c.Result(object{})
}

func (st *store) listen(c *specimen.Call, next func() object) object {
	asked := specimen.As[[]any](specimen.Dig(c.Params, "notifications", "taskIds"))
	switch {
	case asked != nil && !st.serves(c):
		return lacksExtension(c)
	case asked == nil || st.editPush == nil:
		return next()
	}
	st.mu.Lock()
	granted := []any{}
	for _, taskID := range asked {
		if t := st.tasks[specimen.As[string](taskID)]; t != nil {
			t.listeners, granted = append(t.listeners, c), append(granted, taskID)
		}
	}
	c.Publish(specimen.ListenAcknowledged, object{"notifications": object{"taskIds": granted}})
	st.mu.Unlock()
	defer st.forget(c)
	return specimen.Hang(c)
}

// forget keeps a task from writing to a stream that has ended.
func (st *store) forget(listen *specimen.Call) {
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, t := range st.tasks {
		t.listeners = slices.DeleteFunc(t.listeners, func(c *specimen.Call) bool { return c == listen })
	}
}
