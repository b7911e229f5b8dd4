package protocol_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
)

type object = map[string]any

// sample is the params, result or error of a message.
type sample struct {
	method, member string
	body           any
}

func parse(value any) transcript.Value {
	raw, isText := value.(string)
	if !isText {
		encoded, err := json.Marshal(value)
		Expect(err).NotTo(HaveOccurred())
		raw = string(encoded)
	}
	parsed, err := transcript.Parse([]byte(raw))
	Expect(err).NotTo(HaveOccurred())
	return parsed
}

func parseFile(path string) transcript.Value {
	GinkgoHelper()
	raw, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return parse(string(raw))
}

// messages returns the whole message and, for a response, a request that it could answer.
func (s sample) messages() (message, request object) {
	message = object{"jsonrpc": "2.0", s.member: s.body}
	if !strings.HasPrefix(s.method, "notifications/") {
		message["id"] = "1"
	}
	if s.member == "params" {
		message["method"] = s.method
		return message, nil
	}
	return message, object{"method": s.method, "params": object{"task": object{}}}
}

// validate takes the sample for the server's or else for the client's.
func (s sample) validate(revision spec.Revision) ([]protocol.Violation, error) {
	message, request := s.messages()
	violations, err := protocol.Validate(revision, protocol.Server, message, request)
	if errors.Is(err, protocol.ErrNoSchema) {
		return protocol.Validate(revision, protocol.Client, message, request)
	}
	return violations, err
}

// in fits a sample into a stateless revision, where it needs further members or another place.
func (s sample) in(revision spec.Revision) sample {
	if !revision.IsStateless() {
		return s
	}
	var needed object
	switch isQuestion := s.method == "sampling/createMessage" || s.method == "elicitation/create" || s.method == "roots/list"; {
	case isQuestion && s.member == "params":
		asked := object{"q": object{"method": s.method, "params": s.body}}
		return sample{"tools/call", "result", object{"resultType": "input_required", "inputRequests": asked}}
	case isQuestion:
		return sample{"tools/call", "params", object{"name": "t", "inputResponses": object{"a": s.body}}}.in(revision)
	case s.member == "result":
		needed = object{"resultType": "complete", "ttlMs": json.Number("0"), "cacheScope": "private"}
	case s.member == "params" && !strings.HasPrefix(s.method, "notifications/"):
		needed = object{"_meta": object{"io.modelcontextprotocol/protocolVersion": "v", "io.modelcontextprotocol/clientCapabilities": object{}}}
	default:
		return s
	}
	maps.Copy(needed, s.body.(object))
	return sample{s.method, s.member, needed}
}

// ownSamples show each member of each message of any revision.
func ownSamples() (samples []sample) {
	for member, methods := range parseFile("testdata/messages.json").Members() {
		for method, bodies := range methods.Members() {
			for _, body := range bodies.Items() {
				samples = append(samples, sample{method, member, body.Data()})
			}
		}
	}
	return samples
}

// examplePlaces puts the official examples of each type into a message: a method, a member, and that member with %s for the example.
var examplePlaces = map[string]string{
	"AudioContent ImageContent TextContent EmbeddedResource ResourceLink": `tools/call result {"content": [%s]}`,
	"BlobResourceContents TextResourceContents":                           `resources/read result {"contents": [%s]}`,
	"BooleanSchema NumberSchema StringSchema TitledMultiSelectEnumSchema TitledSingleSelectEnumSchema UntitledMultiSelectEnumSchema " +
		"UntitledSingleSelectEnumSchema": `elicitation/create params {"message": "m", "requestedSchema": {"type": "object", "properties": {"p": %s}}}`,
	"ToolUseContent ToolResultContent": `sampling/createMessage params {"maxTokens": 1, "messages": [{"role": "user", "content": %s}]}`,
	"SamplingMessage":                  `sampling/createMessage params {"maxTokens": 1, "messages": [%s]}`,
	"ModelPreferences":                 `sampling/createMessage params {"maxTokens": 1, "messages": [], "modelPreferences": %s}`,
	"ClientCapabilities":               `tools/call error {"code": -32021, "message": "m", "data": {"requiredCapabilities": %s}}`,
	"ServerCapabilities":               `server/discover result {"supportedVersions": [], "capabilities": %s}`,
	"InputRequests":                    `tools/call result {"resultType": "input_required", "inputRequests": %s}`,
	"InputResponses":                   `tools/call params {"name": "t", "inputResponses": %s}`,
	"Resource":                         `resources/list result {"resources": [%s]}`,
	"Root":                             `roots/list result {"roots": [%s]}`,
	"Tool":                             `tools/list result {"tools": [%s]}`,
	"PaginatedRequestParams":           `tools/list params %s`,
}

// exampleMethods gives the method of the types whose names start with these words.
var exampleMethods = map[string]string{
	"CallTool": "tools/call", "InputRequired": "tools/call", "Complete": "completion/complete", "CreateMessage": "sampling/createMessage",
	"Discover": "server/discover", "Elicit": "elicitation/create", "GetPrompt": "prompts/get", "ListPrompts": "prompts/list",
	"ListResourceTemplates": "resources/templates/list", "ListResources": "resources/list", "ListRoots": "roots/list", "ListTools": "tools/list",
	"ReadResource": "resources/read", "SubscriptionsListen": "subscriptions/listen", "Cancelled": "notifications/cancelled",
	"LoggingMessage": "notifications/message", "Progress": "notifications/progress", "ResourceUpdated": "notifications/resources/updated",
}

// officialSamples returns the specification's examples by file name.
func officialSamples() map[string]sample {
	GinkgoHelper()
	paths, err := filepath.Glob(filepath.Join(officialDir(spec.V20260728), "examples", "*", "*.json"))
	Expect(err).NotTo(HaveOccurred())
	Expect(paths).NotTo(BeEmpty())
	samples := map[string]sample{}
	for _, path := range paths {
		kind := filepath.Base(filepath.Dir(path))
		samples[kind+"/"+filepath.Base(path)] = place(kind, transcript.Message{Value: parseFile(path)})
	}
	return samples
}

func place(kind string, example transcript.Message) sample {
	for kinds, template := range examplePlaces {
		if parts := strings.SplitN(template, " ", 3); strings.Contains(" "+kinds+" ", " "+kind+" ") {
			raw, err := example.MarshalJSON()
			Expect(err).NotTo(HaveOccurred())
			return sample{parts[0], parts[1], parse(fmt.Sprintf(parts[2], raw)).Data()}
		}
	}
	var method string
	for start, named := range exampleMethods {
		if strings.HasPrefix(kind, start) {
			method = named
		}
	}
	switch {
	case example.Method() != "" && !example.Params().Exists():
		return sample{example.Method(), "params", object{}}
	case example.Method() != "":
		return sample{example.Method(), "params", example.Params().Data()}
	case example.IsError():
		return sample{"tools/call", "error", example.Err().Data()}
	case strings.HasSuffix(kind, "Error"):
		return sample{"tools/call", "error", example.Data()}
	}
	Expect(method).NotTo(BeEmpty(), "the examples of %s have no place in a message", kind)
	switch {
	case example.IsResult():
		return sample{method, "result", example.Result().Data()}
	case strings.HasSuffix(kind, "Params"):
		return sample{method, "params", example.Data()}
	}
	return sample{method, "result", example.Data()}
}

func officialDir(revision spec.Revision) string {
	if os.Getenv("MCP_SPEC_DIR") == "" {
		Skip("set MCP_SPEC_DIR to a checkout of the specification's repository, to compare our schemas with the official ones")
	}
	return filepath.Join(os.Getenv("MCP_SPEC_DIR"), "schema", string(revision))
}
