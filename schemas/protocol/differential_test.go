package protocol_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/customschema"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Where only we reject a message, each violation reads "REVISION METHOD PATH wants WHAT".
var stricter = map[string]string{
	`wants (base64|a URI)`: "The official formats are annotations, and byte is not even a standard one.",
	`^2025-11-25 notifications/cancelled params\.requestId wants $`: "The member is optional in the type, but its comment demands it of every request that may be cancelled this way.",
	`^2025-11-25 tasks/result result\.`:                             "The official result is any object; the text makes it that of the tool call.",
	`requestedSchema\.properties\.[^.]+\.(enum|enumNames|oneOf)\b`:  "A broken field of one kind passes officially as another, open kind.",
}

// Where only the official file rejects a message, the mutation reads "REVISION METHOD PATH = VALUE".
var laxer = map[string]string{
	`\.(size|total|maxTokens|ttl|pollInterval) = -?\d\.5$`:                                                                                    "schema.ts, the source of truth, has number, which the generator narrows to integer.",
	`(elicitation/create result|inputResponses\.[^.]+)\.content\.[^.]+ = -?\d\.5$`:                                                            "A form may ask for a number, and schema.ts allows one in the answer.",
	`^2026-07-28 .*\.(extensions|experimental|metadata|logging|completions|sampling|elicitation)\b.* = (null|-?\d\.5|\[null\]|\{"a":null\})$`: "The generated JSONValue has lost null and fractions.",
}

const deleted = "(deleted)"

var replacements = []any{
	deleted, nil, true, json.Number("-1"), json.Number("0.5"), json.Number("2"), "no such value",
	[]any{}, []any{nil}, slices.Repeat([]any{"a"}, 101), object{}, object{"a": nil},
}

// mutate returns a copy of a value with something else at a path.
func mutate(value any, path []string, replacement any) any {
	if len(path) == 0 {
		return replacement
	}
	isLast := len(path) == 1 && replacement == any(deleted)
	if items, isArray := value.([]any); isArray {
		i, _ := strconv.Atoi(path[0])
		if items = slices.Clone(items); isLast {
			return slices.Delete(items, i, i+1)
		}
		items[i] = mutate(items[i], path[1:], replacement)
		return items
	}
	members := maps.Clone(value.(object))
	if members[path[0]] = mutate(members[path[0]], path[1:], replacement); isLast {
		delete(members, path[0])
	}
	return members
}

// paths lists the places inside a sample, apart from an error's code and message, which are the envelope's.
func (s sample) paths() (all [][]string) {
	var visit func(v transcript.Value, path []string)
	visit = func(v transcript.Value, path []string) {
		if len(path) > 0 && (s.member != "error" || path[0] == "data") {
			all = append(all, slices.Clone(path))
		}
		for key, member := range v.Members() {
			visit(member, append(path, key))
		}
		for i, item := range v.Items() {
			visit(item, append(path, strconv.Itoa(i)))
		}
	}
	visit(parse(s.body), nil)
	return all
}

// comparison holds our schemas and an official file against the same messages.
type comparison struct {
	revision    spec.Revision
	official    *customschema.File
	verdicts    map[bool]int // how often both accepted, and both rejected
	unexplained []string
	used        map[string]bool
}

func (c *comparison) explain(reasons map[string]string, difference string) {
	for pattern := range reasons {
		if regexp.MustCompile(pattern).MatchString(difference) {
			c.used[pattern] = true
			return
		}
	}
	c.unexplained = append(c.unexplained, difference)
}

// compare reports whether both accept the sample.
func (c *comparison) compare(s sample, change string) bool {
	ours, err := s.validate(c.revision)
	message, request := s.messages()
	theirs, theirErr := c.official.Validate(transcript.Message{Value: parse(message)}, transcript.Message{Value: parse(request)})
	if s.member == "error" && errors.Is(err, protocol.ErrNoSchema) {
		return false // the code has no data of its own
	}
	if err != nil || theirErr != nil {
		Expect(err).To(MatchError(protocol.ErrNoSchema), "%s %s", s.method, change)
		Expect(theirErr).To(MatchError(customschema.ErrUndefined), "%s %s", s.method, change)
		return false
	}
	switch {
	case len(ours) > 0 && len(theirs) == 0:
		for _, v := range ours {
			c.explain(stricter, fmt.Sprintf("%s %s %s wants %s", c.revision, s.method, strings.Join(v.Path, "."), v.Want))
		}
	case len(ours) == 0 && len(theirs) > 0:
		c.explain(laxer, fmt.Sprintf("%s %s %s", c.revision, s.method, change))
	default:
		c.verdicts[len(ours) == 0]++
	}
	return len(ours)+len(theirs) == 0
}

func (c *comparison) compareMutant(s sample, path []string, replacement any) {
	shown, _ := json.Marshal(replacement)
	c.compare(sample{s.method, s.member, mutate(s.body, path, replacement)}, fmt.Sprintf("%s.%s = %s", s.member, strings.Join(path, "."), shown))
}

var _ = Describe("our schemas, beside the official ones", Label("differential"), func() {
	It("accept the official examples", func() {
		var rejected []string
		for name, example := range officialSamples() {
			isWhole := strings.Contains(name, "Result") && example.member == "result" && !slices.Contains([]string{"sampling/createMessage", "elicitation/create", "roots/list"}, example.method)
			if !isWhole {
				example = example.in(spec.V20260728)
			}
			violations, err := example.validate(spec.V20260728)
			if example.member != "error" {
				Expect(err).NotTo(HaveOccurred(), name)
			}
			for _, violation := range violations {
				rejected = append(rejected, name+" "+strings.Join(violation.Path, "."))
			}
		}
		// This one lacks its caching hints, which the official union of results hides.
		const faulty = "ReadResourceResultResponse/read-resource-result-response.json"
		Expect(rejected).To(ConsistOf(faulty+" result.ttlMs", faulty+" result.cacheScope"))
	})

	It("give the same verdict on examples and their mutations, apart from the listed differences", func() {
		examples, used := officialSamples(), map[string]bool{}
		var unexplained []string
		for _, revision := range spec.Revisions() {
			raw, err := os.ReadFile(filepath.Join(officialDir(revision), "schema.json"))
			Expect(err).NotTo(HaveOccurred())
			official, err := customschema.Read(raw)
			Expect(err).NotTo(HaveOccurred())
			c := &comparison{revision: revision, official: official, verdicts: map[bool]int{}, used: used}

			for _, s := range ownSamples() {
				if s = s.in(revision); c.compare(s, "as it is") {
					for _, path := range s.paths() {
						for _, replacement := range replacements {
							c.compareMutant(s, path, replacement)
						}
					}
				}
			}
			random := rand.New(rand.NewPCG(1, 2))
			for _, name := range slices.Sorted(maps.Keys(examples)) {
				s := examples[name].in(revision)
				if paths := s.paths(); c.compare(s, name) && len(paths) > 0 {
					for range 20 {
						c.compareMutant(s, paths[random.IntN(len(paths))], replacements[random.IntN(len(replacements))])
					}
				}
			}
			AddReportEntry(string(revision), fmt.Sprintf("both accept %d and both reject %d", c.verdicts[true], c.verdicts[false]))
			Expect(min(c.verdicts[true], c.verdicts[false])).To(BeNumerically(">", 1000), "too little was compared in %s", revision)
			unexplained = append(unexplained, c.unexplained...)
		}
		slices.Sort(unexplained)
		if len(unexplained) > 0 {
			Fail("These differences are not listed:\n" + strings.Join(slices.Compact(unexplained), "\n"))
		}
		Expect(slices.Collect(maps.Keys(used))).To(ConsistOf(slices.AppendSeq(slices.Collect(maps.Keys(stricter)), maps.Keys(laxer))), "a listed difference no longer shows")
	})
})
