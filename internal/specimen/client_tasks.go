package specimen

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	MetaRelatedTask = "io.modelcontextprotocol/related-task"
	// taskHeadStart is how long a task stays idle if nobody asks for its result, so that it can be caught alive.
	taskHeadStart = 5 * time.Second
	taskLifetime  = time.Minute
)

// The refusals, by which quirks tell them apart.
const (
	OnlyAsTask       = "This tool runs only as a task"
	NeverAsTask      = "This tool does not run as a task"
	NoSuchTask       = "No such task"
	NoSuchTaskCursor = "No such cursor"
	TaskHasEnded     = "The task has ended"
)

// taskBoard holds the tasks of one session, oldest first.
type taskBoard struct {
	sync.Mutex
	tasks []*task
}

type task struct {
	id      string
	created time.Time
	origin  *Call
	wanted  chan func(any) // the stream of the first tasks/result
	ended   chan struct{}
	stop    context.CancelFunc

	mu       sync.Mutex
	status   string
	updated  time.Time
	asking   string // the id of its latest request to the client
	response object
}

// taskDesk serves the task methods.
type taskDesk struct {
	// common holds everybody's tasks, for the quirks that do not keep sessions apart.
	common taskBoard
}

func installTasks(s *Server) {
	s.Capabilities["tasks"] = object{"list": object{}, "cancel": object{}, "requests": object{"tools": object{"call": object{}}}}
	s.Tools = append(s.Tools,
		TaskTool("draft_report", "optional", draftReport),
		TaskTool("archive_notes", "required", func(d *Dialog) object { return d.Say("The notes are archived.") }),
	)
	desk, plain := &taskDesk{}, s.Methods["tools/call"]
	s.Methods["tools/call"] = Method{Capability: plain.Capability, Serve: func(c *Call) object { return desk.callTool(c, plain.Serve) }}
	for name, m := range map[string]Method{
		"tasks/get":    {Capability: "tasks", Serve: desk.with(func(c *Call, t *task) object { return c.Result(t.describe()) })},
		"tasks/result": {Capability: "tasks", Serve: desk.with(awaitTask)},
		"tasks/cancel": {Capability: "tasks.cancel", Serve: desk.with(cancelTask)},
		"tasks/list":   {Capability: "tasks.list", Serve: desk.list},
	} {
		s.Methods[name] = Method{Capability: m.Capability, Only: handshakeEra, Serve: func(c *Call) object {
			if c.Revision != Rev20251125 {
				return c.Fail(CodeMethodNotFound, "Method not found")
			}
			return m.Serve(c)
		}}
	}
}

func TaskTool(name, support string, work func(*Dialog) object) Tool {
	t := AskingTool(name, "Works in the background.", work)
	t.Definition["execution"] = object{"taskSupport": support}
	return t
}

func draftReport(d *Dialog) object {
	if token := d.Meta("progressToken"); token != nil {
		d.Notify("notifications/progress", object{"progressToken": token, "progress": 1, "total": 1})
	}
	if d.Params["task"] != nil && d.CanElicit("form") {
		return AskName(d)
	}
	return d.Say("The report is drafted.")
}

func (k *taskDesk) board(c *Call) *taskBoard {
	if c.Server.variant.SharesTasks {
		return &k.common
	}
	board, _ := c.Session.Values.LoadOrStore(k, &taskBoard{})
	return board.(*taskBoard)
}

func (k *taskDesk) callTool(c *Call, plain func(*Call) object) object {
	tools := c.Server.Tools
	i := slices.IndexFunc(tools, func(t Tool) bool { return t.Definition["name"] == c.Params["name"] })
	if i < 0 || c.Revision != Rev20251125 || !c.Server.declares("tasks.requests.tools.call") {
		delete(c.Params, "task")
		return plain(c)
	}
	support, asTask := Dig(tools[i].Definition, "execution", "taskSupport"), c.Params["task"] != nil
	switch {
	case asTask && (support == "optional" || support == "required"):
		return c.Result(object{"task": k.start(c, plain)})
	case asTask:
		return c.Fail(CodeMethodNotFound, NeverAsTask)
	case support == "required":
		return c.Fail(CodeMethodNotFound, OnlyAsTask)
	}
	return plain(c)
}

func (k *taskDesk) start(c *Call, work func(*Call) object) object {
	inner := *c
	t := &task{id: rand.Text(), created: time.Now(), updated: time.Now(), status: "working", origin: &inner, wanted: make(chan func(any), 1), ended: make(chan struct{})}
	inner.Ctx, t.stop = context.WithCancel(c.Session.Ctx)
	board := k.board(c)
	board.Lock()
	defer board.Unlock()
	switch {
	case c.Server.variant.CountsTaskIDs:
		t.id = fmt.Sprint("task-", len(board.tasks)+1)
	case c.Server.variant.ReusesTaskID && len(board.tasks) > 0:
		t.id, board.tasks = board.tasks[0].id, nil
	}
	board.tasks = append(slices.DeleteFunc(board.tasks, func(old *task) bool { return time.Since(old.created) > taskLifetime }), t)
	described := t.describe()
	go t.run(work)
	return described
}

func (t *task) run(work func(*Call) object) {
	c, send := t.origin, t.origin.Session.Push
	select {
	case send = <-t.wanted:
	case <-time.After(taskHeadStart):
	case <-c.Ctx.Done():
		return
	}
	c.Send = func(message any) {
		tagged := Clone(As[object](message))
		if tagged["params"] == nil {
			tagged["params"] = object{}
		}
		t.tag(As[object](tagged["params"]))
		if id := tagged["id"]; id != nil {
			t.mu.Lock()
			t.asking, t.updated = idKey(id), time.Now()
			t.mu.Unlock()
		}
		send(tagged)
	}
	response, status := work(c), "completed"
	if response["error"] != nil || Dig(response, "result", "isError") == true {
		status = "failed"
	}
	t.end(status, response)
}

func (t *task) tag(holder object) {
	meta := object{MetaRelatedTask: object{"taskId": t.id}}
	maps.Copy(meta, As[object](holder["_meta"]))
	holder["_meta"] = meta
}

// end reports whether the task was still alive.
func (t *task) end(status string, response object) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.status != "working" {
		return false
	}
	t.status, t.response, t.updated = status, response, time.Now()
	t.stop()
	close(t.ended)
	return true
}

func (t *task) describe() object {
	t.mu.Lock()
	defer t.mu.Unlock()
	described := object{
		"taskId": t.id, "status": t.status, "ttl": taskLifetime.Milliseconds(), "pollInterval": 50,
		"createdAt": t.created.UTC().Format(time.RFC3339), "lastUpdatedAt": t.updated.UTC().Format(time.RFC3339),
	}
	session := t.origin.Session
	session.mu.Lock()
	defer session.mu.Unlock()
	switch {
	case t.status == "working" && session.asked[t.asking] != nil:
		described["status"] = "input_required"
	case t.status == "failed":
		described["statusMessage"] = "The tool reported an error."
	}
	return described
}

// with serves a method that names a task.
func (k *taskDesk) with(serve func(*Call, *task) object) func(*Call) object {
	return func(c *Call) object {
		tasks := k.board(c).all()
		if i := slices.IndexFunc(tasks, func(t *task) bool { return t.id == c.Params["taskId"] }); i >= 0 {
			return serve(c, tasks[i])
		}
		return c.Fail(CodeInvalidParams, NoSuchTask)
	}
}

func (b *taskBoard) all() []*task {
	b.Lock()
	defer b.Unlock()
	return slices.Clone(b.tasks)
}

func awaitTask(c *Call, t *task) object {
	select {
	case t.wanted <- c.Send:
	default:
	}
	select {
	case <-t.ended:
	case <-c.Ctx.Done():
		return nil
	}
	response := Clone(t.response)
	if result, succeeded := response["result"].(object); succeeded {
		t.tag(result)
		return c.Result(result)
	}
	return object{"jsonrpc": "2.0", "id": c.ID, "error": response["error"]}
}

func cancelTask(c *Call, t *task) object {
	if !t.end("cancelled", Failure(nil, CodeInvalidParams, "The task was cancelled")) {
		return c.Fail(CodeInvalidParams, TaskHasEnded)
	}
	return c.Result(t.describe())
}

// list gives two tasks a page. A cursor is the id of the first task of its page.
func (k *taskDesk) list(c *Call) object {
	tasks := k.board(c).all()
	if cursor, given := c.Params["cursor"]; given {
		i := slices.IndexFunc(tasks, func(t *task) bool { return t.id == cursor })
		if i < 0 {
			return c.Fail(CodeInvalidParams, NoSuchTaskCursor)
		}
		tasks = tasks[i:]
	}
	page, result := []any{}, object{}
	for i, t := range tasks {
		if i == 2 {
			result["nextCursor"] = t.id
			break
		}
		page = append(page, t.describe())
	}
	result["tasks"] = page
	return c.Result(result)
}
