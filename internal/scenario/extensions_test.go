package scenario

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

var stateless = harness.Options{Revisions: spec.Stateless()}

var _ = DescribeTable("needs", func(needs, quirk string, status reports.Status) {
	content := "needs: " + needs + "\n" + withSteps("{request: tools/list, expect: {result: {}}}")
	Expect(resultOf(content, testkit.Specimen(spec.HTTP, quirk), stateless).Status).To(Equal(status))
},
	Entry(nil, "io.modelcontextprotocol/skills", "skills", reports.Pass),
	Entry(nil, "extensions.io.modelcontextprotocol/skills", "skills", reports.Pass),
	Entry(nil, "io.modelcontextprotocol/skills.directoryRead", "skills", reports.Pass),
	Entry(nil, "io.modelcontextprotocol/skills.directoryRead", "skills-unusual", reports.Skip),
	Entry(nil, "com.example/tuning", "schema-free-settings", reports.Pass),
	Entry(nil, "com.example/tuning", "skills", reports.Skip),
)

var _ = It("leaves the traffic of a method that no revision has to the watchers", func() {
	watcher := &harness.Check{ID: "test/sees-draft", Level: spec.Must, Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if e.Method() == "draft/get" {
			w.Pass()
		}
	})}
	checks := append(loaded(saved("s.yaml", withSteps("{request: draft/get, headers: {Mcp-Name: one}, expect: {error: -32601}}"))), watcher)
	Expect(testkit.Result(testkit.Judge(harness.Parts(checks...), testkit.Specimen(spec.HTTP), stateless), watcher.ID).Status).To(Equal(reports.Pass))
})

var _ = It("names an extension that nothing judges, unless a scenario needs it", func() {
	notices := func(needs string) []string {
		checks := loaded(saved("s.yaml", "needs: "+needs+"\n"+withSteps("{request: tools/list, expect: {result: {}}}")))
		return testkit.Judge(harness.Parts(checks...), testkit.Specimen(spec.HTTP, "schema-free-settings", "skills"), stateless).Notices
	}
	Expect(notices("tools")).To(ConsistOf(`The server declares 1 extension that mcp-conform does not know, and did not judge: "com.example/tuning".`))
	Expect(notices("com.example/tuning")).To(BeEmpty())
})

var _ = Describe("a scenario that follows a task", func() {
	steeping := func(tries, minutes int) string {
		return "needs: io.modelcontextprotocol/tasks\nclient: {capabilities: {extensions: {io.modelcontextprotocol/tasks: {}}}}\n" + withSteps(
			fmt.Sprintf("{request: tools/call, params: {name: steep, arguments: {minutes: %d}}, save: {task: result.taskId}}", minutes),
			fmt.Sprintf(`{request: tasks/get, params: {taskId: "${task}"}, repeat: %d, every: 1ms, expect: {result: {status: completed}}}`, tries))
	}

	It("polls with Mcp-Name until its expectation holds", func() {
		Expect(resultOf(steeping(5, 3), testkit.Specimen(spec.HTTP, "tasks-extension"), stateless).Status).To(Equal(reports.Pass))
	})

	It("fails after its last try", func() {
		result := resultOf(strings.Replace(steeping(3, 3), "completed", "failed", 1), testkit.Specimen(spec.HTTP, "tasks-extension"), stateless)
		Expect(result.Message).To(HaveSuffix(`expected result.status to be "failed", but got "completed" on the last of 3 tries.`))
	})

	It("has the task's result held to the tool's outputSchema", func() {
		const id = "tools/output-matches-schema"
		checks := append(suites.All(), harness.Parts(loaded(saved("s.yaml", steeping(5, 5)))...)...)
		report := testkit.Judge(checks, testkit.Specimen(spec.HTTP, "ext-task-breaks-output-at-bound"), harness.Options{Revisions: spec.Stateless(), Only: spec.Selectors{id}})
		Expect(testkit.Result(report, id).Status).To(Equal(reports.Fail), testkit.Text(report))
	})
})
