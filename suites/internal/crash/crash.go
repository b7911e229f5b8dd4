// Package crash tells a handler's crash from its refusal, by the words in which SDKs and runtimes report one.
package crash

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

func anyOf(patterns ...string) string { return "(?:" + strings.Join(patterns, "|") + ")" }

var (
	// pythonPrefix is what fastmcp and the Python SDK put before an exception that a handler lets out.
	pythonPrefix = regexp.MustCompile(`^(?:(?:Error (?:calling tool|executing tool|reading resource|rendering prompt) \S+?|Error creating resource from template):(?: |$))+`)
	// plainPrefix is what other SDKs, and handlers that catch everything, put there.
	plainPrefix = regexp.MustCompile(`^(?:MCP error -?\d+: |(?:Internal (?:server )?e|Unexpected e|E)rror: )+`)

	// brokeOutput is how SDKs say that a tool's result broke its outputSchema: TypeScript and Python, go-sdk, mcp-go, and Python again.
	brokeOutput = regexp.MustCompile("^" + anyOf(`Output validation error: `, `validating tool output: `, `output schema validation failed`,
		`\d+ validation errors? for \w+Output\n`, `structured_content must be a dict`))

	// bugs are the words of errors that no code raises on purpose. They count anywhere in a message.
	bugs = regexp.MustCompile(anyOf(
		// JavaScript
		`Cannot (?:read|set) propert(?:y|ies) .{0,80}(?:undefined|null)`, `Cannot destructure `, `Cannot convert undefined or null to object`, `\S is not (?:a function|iterable|a constructor)(?:$| or its return| \(cannot read)`,
		`Cannot access '\w+' before initialization`, `Assignment to constant variable`, `Maximum call stack size exceeded`, `Converting circular structure`,
		`Do not know how to serialize a BigInt`, `Reduce of empty array`, `Cannot mix BigInt`, `Cannot use 'in' operator`, `\n\s+at .+:\d+:\d+\)?(?:\n|$)`,
		// The TypeScript SDK, of a result that breaks the protocol's schema
		`Invalid tools/call result: `,
		// Python
		`' object (?:has no attribute|is not (?:subscriptable|iterable|callable|a mapping)|does not support|cannot be interpreted|can't be)`, `unsupported operand type`,
		`not supported between instances of`, `(?:list|tuple|string) index out of range`, `can't (?:compare|subtract) offset-naive`, `can't compare datetime`, `is not JSON serializable`,
		`Traceback \(most recent call last\)`, `maximum recursion depth`, `(?:dictionary|Set) changed size during iteration`, `cannot access local variable`, `name '\w+' is not defined`,
		`object of type '\w+' has no len`, `argument of type '\w+' is not`, `can only concatenate`, `unhashable type`, `(?:not enough|too many) values to unpack`, `cannot unpack non-iterable`,
		`got an unexpected keyword argument`, `missing \d+ required positional argument`, `unsupported format string passed`, `indices must be integers`, `coroutine raised StopIteration`,
		`sequence item \d+: expected str`, `Unable to serialize unknown type`, `Could not serialize structured content`, `must be (?:str|a string|real number)[^,]*, not '?NoneType`,
		// Go, Java, C# and Rust
		`runtime error: `, `panic recovered`, `\bpanic: `, `assignment to entry in nil map`, `interface conversion: `, `json: unsupported (?:value|type)`, `marshaling output: `,
		`java\.lang\.\w+Exception`, `Cannot invoke ".+" because`, `Object reference not set to an instance`, `Index was (?:outside the bounds|out of range)`, "called `(?:Option|Result)::unwrap",
	))

	// thrown are the errors of JavaScript's own functions. A handler may catch and quote one, so they count only on their own.
	thrown = regexp.MustCompile("^" + anyOf(
		`(?:Type|Range|Reference|Syntax|URI|Key|Index|Attribute|ZeroDivision|Overflow)Error\b`, `Invalid time value$`, `Invalid (?:array|string) length$`, `Invalid count value`,
		`URI malformed$`, `Invalid regular expression: /`, `Invalid time zone specified: `, `Incorrect locale information`, `Invalid (?:language tag|currency code) ?: `, `[\w$]+ is not defined$`,
		`Unexpected (?:token .+ JSON|end of JSON input)`, `\w+\(\) (?:digits )?argument must be between`, `Invalid character$`, `Invalid code point`, `The number .+ cannot be converted to a BigInt`,
		`The "\w+" argument must be of type`, `The value of "\w+" is out of range`, `Cannot convert .+ to a (?:BigInt|ByteString)`,
	))

	// raised are the errors of Python's own functions. They count only right after pythonPrefix.
	raised = regexp.MustCompile("^" + anyOf(
		`$`, `(?:'[^']*'|-?\d+|None|\(.*\)|<.+>|datetime\.\w+\(.*\))$`, // a KeyError shows only its key
		`(?:float |integer )?(?:division|modulo|division or modulo|floor division) by zero$`, `invalid literal for int\(\)`, `could not convert string to float`, `Invalid isoformat string`,
		`time data .+ does not match format`, `unconverted data remains`, `date value out of range`, `day (?:is out of range|\d+ must be in range)`, `(?:year -?\d+ is out of range|year must be in)`,
		`(?:month|hour|minute|second) must be in \d`, `'[\w-]+' codec can't`, `\w+\(\) (?:arg is an empty sequence|iterable argument is empty|arg 3 must not be zero|argument must be)`,
		`'No time zone found with key`, `ZoneInfo keys `, `pop from (?:an )?empty`, `(?:list|\w+)\.(?:remove|index)\(x\)`, `.{1,80} is not in list$`, `substring not found$`, `math (?:domain|range) error`,
		`(?:Python )?int too large`, `cannot convert float`, `days=-?\d+; must have magnitude`, `Expecting (?:value|property name|',' delimiter).*: line \d`, `(?:missing \), unterminated subpattern|unterminated character set|nothing to repeat|multiple repeat|unbalanced parenthesis|bad (?:escape|character range)).* at position \d`,
		`Single '[{}]' encountered`, `Replacement index`, `expected '}' before end`, `(?:mean|median|variance) requires at least`, `no median for empty`, `Out of range float values`,
		`slice step cannot be zero`, `negative (?:count|dimensions)`, `embedded null`, `unsupported format character`, `not (?:enough|all) arguments`, `\[Errno \d+\] (?:Is a directory|File name too long)`,
	))

	// model is pydantic refusing an object that the handler has built. Its refusals of a call's arguments have other names.
	model     = regexp.MustCompile(`^\d+ validation errors? for (\S+)\n`)
	arguments = regexp.MustCompile(`^call\[|Arguments$`)

	// masked is all that some SDKs say of an exception.
	masked = regexp.MustCompile(`^(?:Error (?:calling tool|reading resource|rendering prompt) \S+[^:]|An error occurred(?: invoking '.+')?\.|(?i:internal (?:server )?error\.?))$`)
	// vague is how error -32603 reads where it is no refusal. Some SDKs give that code to a handler's every error.
	vague = regexp.MustCompile(`(?i)^$|^error\.?$|\binternal (?:server )?error|unexpected error|unhandled|uncaught|exception\b|something went wrong`)
	// aboutOurText is a refusal that only reads like a runtime's error.
	aboutOurText = regexp.MustCompile(`\bsample\w*['"]? is not `)
)

// Said returns the words of an error, or of a tool's result.
func Said(reply *transcript.Reply) string {
	said := reply.Err().Get("message").Text() + reply.Result().Get("content").Index(0).Get("text").Text()
	return strings.TrimSpace(said[:min(len(said), 4000)])
}

func withoutPrefix(said string) string {
	return pythonPrefix.ReplaceAllString(plainPrefix.ReplaceAllString(said, ""), "")
}

// BrokeOutput reports whether the server says that its own result broke the tool's outputSchema.
func BrokeOutput(said string) bool { return brokeOutput.MatchString(withoutPrefix(said)) }

// IsException reports whether an error's words are those of an uncaught exception.
func IsException(said string) bool {
	rest := withoutPrefix(said)
	if name := model.FindStringSubmatch(rest); name != nil {
		return !arguments.MatchString(name[1])
	}
	if aboutOurText.MatchString(rest) {
		return false
	}
	return bugs.MatchString(rest) || thrown.MatchString(rest) || (pythonPrefix.MatchString(said) && raised.MatchString(rest))
}

// In reports whether the reply to valid input shows a crash. An error that gives no reason is one only where the server
// cannot have meant it as a refusal: for a tool, which refuses with a result, or where the input is sure to be acceptable.
func In(reply *transcript.Reply, isSure bool) bool {
	if !reply.IsError() && !reply.ReadsAsToolError() {
		return reply.Answer == nil && reply.Status == http.StatusInternalServerError
	}
	return IsException(Said(reply)) || (GivesNoReason(reply) && (isSure || reply.What() == "tools/call"))
}

// GivesNoReason reports whether an error says no more than that something went wrong inside the server.
func GivesNoReason(reply *transcript.Reply) bool {
	return masked.MatchString(Said(reply)) || (reply.Code() == spec.CodeInternalError && vague.MatchString(withoutPrefix(Said(reply))))
}

// Shown returns arguments as JSON for a sentence, with long texts cut.
func Shown(arguments map[string]any) string {
	encoded, _ := text.JSON(shortened(arguments)) // they were sent as JSON
	return text.ClipBytes(encoded, 400)
}

func shortened(value any) any {
	switch value := value.(type) {
	case string:
		if len(value) > 80 {
			return fmt.Sprintf("%s (%d characters)", text.Clip(value, 24), utf8.RuneCountInString(value))
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = shortened(item)
		}
		return items
	case map[string]any:
		members := map[string]any{}
		for name, member := range value {
			members[name] = shortened(member)
		}
		return members
	}
	return value
}

// Describe says what came of a request that crashed, as the object of a sentence.
func Describe(reply *transcript.Reply) string {
	if reply.IsResult() {
		return fmt.Sprintf("the error %q", text.Clip(Said(reply), 300))
	}
	return reply.String()
}
