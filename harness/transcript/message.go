package transcript

import "strings"

// Message is a JSON-RPC message, well-formed or not.
type Message struct {
	Value
	// Batch is the array that the message came in, if any.
	Batch Value
}

// Method returns the method of a request or notification.
func (m Message) Method() string {
	object, _ := m.data.(map[string]any)
	method, _ := object["method"].(string)
	return method
}

// ID returns the id member.
func (m Message) ID() Value { return m.Get("id") }

// Params returns the params member.
func (m Message) Params() Value { return m.Get("params") }

// Result returns the result member.
func (m Message) Result() Value { return m.Get("result") }

// Err returns the error member.
func (m Message) Err() Value { return m.Get("error") }

// IsResponse reports whether the message has a result or an error, or else no method.
func (m Message) IsResponse() bool {
	return m.IsObject() && (m.Has("result") || m.Has("error") || !m.Has("method"))
}

// IsRequest reports whether the message has a method and an id, even a null one.
func (m Message) IsRequest() bool { return !m.IsResponse() && m.Has("method") && m.Has("id") }

// IsNotification reports whether the message has a method and no id.
func (m Message) IsNotification() bool { return !m.IsResponse() && m.Has("method") && !m.Has("id") }

// IsError reports whether the message has an error other than null.
func (m Message) IsError() bool { return m.Has("error") && !m.Err().IsNull() }

// IsResult reports whether the message has a result and no error other than null.
func (m Message) IsResult() bool { return m.Has("result") && !m.IsError() }

// IsCompleteToolResult tells a tool's result from a request for input, or a task.
func (m Message) IsCompleteToolResult() bool {
	result := m.Result()
	kind := result.Get("resultType")
	return m.IsResult() && result.IsObject() && (!kind.Exists() || kind.Text() == "complete") &&
		(result.Get("content").Exists() || !result.Get("task").Exists())
}

// ReadsAsToolError reports whether a tool's result has isError, or opens as handlers do that catch an error and leave the flag out.
func (m Message) ReadsAsToolError() bool {
	return m.Result().Get("isError").IsTrue() || strings.HasPrefix(m.Result().Get("content").Index(0).Get("text").Text(), "Error: ")
}
