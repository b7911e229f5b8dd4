package tasksext

import "github.com/mcp-conform/mcp-conform/internal/specimen"

func structured(content object) object {
	return object{"content": []object{specimen.TextBlock(string(specimen.Encode(content)))}, "structuredContent": content}
}

func completed(result object) object { return object{"status": "completed", "result": result} }

func said(text string, isError bool) object {
	return object{"content": []object{specimen.TextBlock(text)}, "isError": isError}
}

func (st *store) tools() []specimen.Tool {
	cups := specimen.CallObjectSchema(object{"cups": object{"type": "integer"}}, "cups")
	brew := specimen.CallDefinition("brew", "Brews a cup, as a task if the client takes one.", true, object{})
	steep := specimen.CallDefinition("steep", "Steeps a cup, only as a task.", true, object{"minutes": object{"type": "integer", "minimum": 1, "maximum": 5}}, "minutes")
	brew["outputSchema"], steep["outputSchema"] = cups, cups
	// either gives the outcome to a call that gets a task, and the result to any other.
	either := func(outcome, result object) func(*specimen.Call, object) object {
		return func(c *specimen.Call, _ object) object {
			if st.grants(c) {
				return st.create(c, outcome)
			}
			return c.Result(result)
		}
	}
	dry := object{"status": "failed", "statusMessage": "The well is dry.", "error": object{"code": 1, "message": "The well is dry."}}
	return []specimen.Tool{
		{Definition: brew, Run: either(completed(structured(st.brewed)), structured(object{"cups": 1}))},
		{Definition: steep, Run: func(c *specimen.Call, arguments object) object {
			if !st.grants(c) {
				return lacksExtension(c)
			}
			return st.create(c, completed(structured(st.steeped(arguments["minutes"]))))
		}},
		{Definition: specimen.CallDefinition("interview", "Asks for two names, if it can.", true, object{}), Run: func(c *specimen.Call, _ object) object {
			if !st.grants(c) || specimen.Dig(c.Client, "elicitation") == nil {
				return c.ToolText("Nobody was asked.")
			}
			return st.create(c, completed(said("Thank you.", false)), st.keys...)
		}},
		{Definition: specimen.CallDefinition("burn", "Ends in a tool's error.", true, object{}), Run: either(completed(said("It burnt.", true)), said("It burnt.", true))},
		{Definition: specimen.CallDefinition("draw", "Fails as a task.", true, object{}), Run: either(dry, said("The well is dry.", true))},
	}
}
