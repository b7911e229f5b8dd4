package explore_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/jsontree"
	"github.com/mcp-conform/mcp-conform/internal/variables"
	"github.com/mcp-conform/mcp-conform/suites/internal/explore"
)

type object = map[string]any

func decoded(text string) any {
	value, err := jsontree.Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	return value
}

func encoded(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// server is some tools without a protocol. A handler returns a result's text, or one that starts with "!" to refuse, or "crash".
type server struct {
	tour    explore.Tour
	calls   []string // as "name arguments"
	crashes []explore.Attempt
}

func (s *server) add(name, properties string, required []string, handle func(object) string) *explore.Operation {
	left := 150
	o := &explore.Operation{
		Name: name, IsTool: true, Explored: true, ReadOnly: strings.HasPrefix(name, "get") || strings.HasPrefix(name, "list"),
		Schema:    decoded(fmt.Sprintf(`{"type":"object","properties":{%s},"required":%s}`, properties, encoded(append([]string{}, required...)))),
		CallsLeft: func() int { return left },
		Send: func(attempt explore.Attempt) explore.Outcome {
			left--
			s.calls = append(s.calls, name+" "+encoded(attempt.Arguments))
			said := handle(attempt.Arguments)
			if said == "crash" {
				return explore.Outcome{Fault: &explore.Fault{Report: func() { s.crashes = append(s.crashes, attempt) }}}
			} else if reason, refuses := strings.CutPrefix(said, "!"); refuses {
				return explore.Outcome{Said: reason}
			}
			return explore.Outcome{Status: explore.Succeeded, Result: object{"content": []any{object{"type": "text", "text": said}}}}
		},
	}
	s.tour.Operations = append(s.tour.Operations, o)
	return o
}

func (s *server) run() []string {
	s.tour.Time, s.tour.TimeEach = time.Hour, time.Hour
	s.tour.Run()
	return s.calls
}

func succeed(object) string { return "Done." }

func TestCoversTheSchema(t *testing.T) {
	s := &server{}
	s.add("list_things", `"query":{"type":"string"},"sort":{"enum":["new","old","top"]},"all":{"type":"boolean"},"limit":{"type":"integer","minimum":5,"maximum":50},
		"filter":{"type":"object","properties":{"tags":{"type":"array","items":{"type":"string"}},"owner":{"type":["string","null"]}}},
		"page":{"oneOf":[{"type":"object","required":["first"],"properties":{"first":{"const":1}}},{"type":"object","required":["last"],"properties":{"last":{"const":2}}}]}`,
		[]string{"query"}, succeed)
	calls := s.run()
	g := NewWithT(t)
	g.Expect(calls[0]).To(Equal(`list_things {"query":"sample"}`))
	for _, member := range []string{
		`"sort":"new"`, `"sort":"old"`, `"sort":"top"`, `"all":true`, `"all":false`, `"limit":5`, `"limit":50`, `"filter":{}`,
		`"filter":{"tags":[]}`, `"filter":{"owner":null}`, `"page":{"first":1}`, `"page":{"last":2}`,
	} {
		alone := object{"query": "sample"}
		for name, value := range decoded("{" + member + "}").(object) {
			alone[name] = value
		}
		g.Expect(calls).To(ContainElement("list_things "+encoded(alone)), member)
	}
	g.Expect(calls).To(ContainElements(`list_things {"query":""}`, ContainSubstring("日本語"), ContainSubstring(`\n`), ContainSubstring(`\"`)))
	g.Expect(calls).To(ContainElement(Satisfy(func(call string) bool { return len(call) > 1<<16 })))
	g.Expect(calls).NotTo(ContainElement(Or(ContainSubstring(`"limit":4,`), ContainSubstring(`"limit":1000`))))
}

func TestFindsAFirstCall(t *testing.T) {
	for name, c := range map[string]struct{ property, wants, refusal string }{
		"a zone":                {`"timezone":{"type":"string"}`, `"UTC"`, "No."},
		"a date":                {`"when":{"type":"string","description":"As YYYY-MM-DD."}`, `"2035-01-08"`, "No."},
		"a time without a zone": {`"start_time":{"type":"string"}`, `"2035-01-08T00:00:00"`, "start_time must be local."},
		"a duration":            {`"ttl":{"type":"string","format":"duration"}`, `"PT1H"`, "No."},
		"an example":            {`"unit":{"type":"string","description":"A unit, e.g. 'furlong'."}`, `"furlong"`, "No."},
		"an offer":              {`"unit":{"type":"string"}`, `"mile"`, "Unknown unit. Must be one of: km, mile."},
	} {
		t.Run(name, func(t *testing.T) {
			s, succeeded := &server{}, false
			member, _, _ := strings.Cut(c.property[1:], `"`)
			s.add("get_it", c.property, []string{member}, func(arguments object) string {
				if encoded(arguments[member]) != c.wants {
					return "!" + c.refusal
				}
				succeeded = true
				return "Done."
			})
			NewWithT(t).Expect(s.run()).To(Satisfy(func([]string) bool { return succeeded }))
		})
	}
}

func TestShrinksAFault(t *testing.T) {
	s := &server{}
	s.add("list_things", `"a":{"type":"integer"},"b":{"type":"integer"},"c":{"type":"integer"},"d":{"type":"integer"}`, nil, func(arguments object) string {
		if arguments["b"] != nil && arguments["d"] != nil {
			return "crash"
		}
		return "Done."
	})
	s.run()
	NewWithT(t).Expect(encoded(s.crashes[0].Arguments)).To(Equal(`{"b":1,"d":1}`))
}

func TestSendsNoRealAddress(t *testing.T) {
	s := &server{}
	s.add("list_pages", "", nil, func(object) string { return `[{"url":"https://example.com/a","host":"example.com"}]` })
	s.add("get_page", `"url":{"type":["string","null"],"default":"https://example.com/"},"host":{"type":"string","description":"Such as 'example.org'."}`, nil, succeed)
	for _, call := range s.run() {
		if arguments, isGet := strings.CutPrefix(call, "get_page "); isGet {
			NewWithT(t).Expect(decoded(arguments)).To(And(HaveKey("url"), HaveEach(ContainSubstring(".invalid"))))
		}
	}
}

// tracker has issues and comments whose ids are small numbers, and two of each that are older than the run.
type tracker struct {
	server
	issues, comments []string // their texts, or "gone"
	touchedOld       []string
}

func newTracker(describe func(kind string, id int) string) *tracker {
	s := &tracker{issues: []string{"old", "old"}, comments: []string{"old", "old"}}
	const issueID, text = `"issue_id":{"type":"integer","minimum":1,"examples":[1]}`, `"text":{"type":"string"}`
	on := func(list *[]string, member string, writes bool, act func(arguments object, text *string) string) func(object) string {
		return func(arguments object) string {
			id, _ := arguments[member].(json.Number).Int64()
			if id < 1 || int(id) > len(*list) || (*list)[id-1] == "gone" {
				return "!Not found. Valid ids are: 1, 2"
			} else if writes && id <= 2 {
				s.touchedOld = append(s.touchedOld, s.calls[len(s.calls)-1])
			}
			return act(arguments, &(*list)[id-1])
		}
	}
	remove := func(_ object, text *string) string { *text = "gone"; return "Deleted." }
	s.add("delete_issue", issueID, []string{"issue_id"}, on(&s.issues, "issue_id", true, remove))
	s.add("delete_comment", `"id":{"type":"integer"}`, []string{"id"}, on(&s.comments, "id", true, remove))
	s.add("add_comment", issueID+","+text, []string{"issue_id", "text"}, on(&s.issues, "issue_id", true, func(arguments object, _ *string) string {
		s.comments = append(s.comments, arguments["text"].(string))
		return describe("comment", len(s.comments))
	}))
	s.add("get_comment", `"comment_id":{"type":"integer"}`, []string{"comment_id"}, on(&s.comments, "comment_id", false, func(_ object, text *string) string {
		if *text == "" {
			return "crash"
		}
		return "A comment."
	}))
	s.add("list_issues", "", nil, func(object) string { return `{"issues":[{"id":1}]}` })
	s.add("create_issue", text, []string{"text"}, func(arguments object) string {
		s.issues = append(s.issues, arguments["text"].(string))
		return describe("issue", len(s.issues))
	})
	return s
}

var descriptions = map[string]func(kind string, id int) string{
	"as JSON":             func(_ string, id int) string { return fmt.Sprintf(`{"id":%d,"owner_id":%d}`, id, id%2+1) },
	"beside an older one": func(kind string, id int) string { return fmt.Sprintf(`{"%ss":[{"id":%d},{"id":2}]}`, kind, id) },
	"in a sentence":       func(kind string, id int) string { return fmt.Sprintf("Created %s #%d for 2 people.", kind, id) },
	"after a sentence as JSON": func(kind string, id int) string {
		return fmt.Sprintf("Created:\n```json\n{\"%s_id\":%d}\n```", kind, id)
	},
}

func TestChainsIDs(t *testing.T) {
	for name, describe := range descriptions {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), newTracker(describe)
			calls := s.run()
			g.Expect(s.touchedOld).To(BeEmpty())
			g.Expect(s.issues).To(ContainElement("gone"))
			g.Expect(s.comments).To(ContainElement("gone"))
			firstOf := func(name string) int {
				return slices.IndexFunc(calls, func(call string) bool { return strings.HasPrefix(call, name) })
			}
			g.Expect(firstOf("list_issues")).To(BeNumerically("<", firstOf("create_issue")))
			g.Expect(firstOf("add_comment")).To(BeNumerically("<", firstOf("delete_")))
			g.Expect(newTracker(describe).run()).To(Equal(calls), "the same on every run")

			// The calls of the finding repeat it on a server that has just started.
			repeat := s.crashes[0].Calls
			g.Expect(repeat).To(HaveExactElements(HaveField("Name", "create_issue"), HaveField("Name", "add_comment"), HaveField("Name", "get_comment")))
			again, saved := newTracker(describe), variables.Values{}
			var outcome explore.Outcome
			for _, call := range repeat {
				o := again.tour.Operations[slices.IndexFunc(again.tour.Operations, func(o *explore.Operation) bool { return o.Name == call.Name })]
				outcome = o.Send(explore.Attempt{Arguments: saved.FillObject(decoded(string(call.Arguments)).(object))})
				for name, written := range call.Save {
					path, _ := variables.ParsePath(written)
					saved[name], _ = path.In(object{"result": outcome.Result})
				}
			}
			g.Expect(outcome.Fault).NotTo(BeNil())
		})
	}
}

func TestGivesAWriteOnlyWhatWasMadeOrSaved(t *testing.T) {
	for name, c := range map[string]struct {
		saved  object
		booked bool
	}{"without a saved id": {nil, false}, "with one": {object{"room_id": "r-1"}, true}} {
		t.Run(name, func(t *testing.T) {
			s := &server{tour: explore.Tour{Saved: c.saved}}
			s.add("list_rooms", "", nil, func(object) string { return `[{"id":"r-1"}]` })
			s.add("open_room", "", nil, func(object) string { return `{"id":"r-2"}` }) // the same old one each time
			book := s.add("book_slot", `"room_id":{"type":"string","description":"Such as 'r-3'.","default":"r-4"}`, []string{"room_id"}, func(object) string { return "!No such room. Try r-5." })
			calls := strings.Join(s.run(), "\n")
			g := NewWithT(t)
			g.Expect(calls).NotTo(MatchRegexp(`r-[2345]`))
			g.Expect(strings.Contains(calls, "r-1")).To(Equal(c.booked))
			g.Expect(book.Lacks).To(Equal(map[bool]string{false: "room_id"}[c.booked]))
		})
	}
}

func TestKeepsWritesOffOlderThings(t *testing.T) {
	for name, c := range map[string]struct{ tool, property, refusal, unsafe string }{
		"an id that is any number":  {"delete_todo", `"id":{"type":"number"}`, "No.", `:-?\d{1,4}[.}]`},
		"a process":                 {"kill_process", `"pid":{"type":"integer"}`, "No.", `:-?\d{1,4}}`},
		"one of few ids":            {"delete_slot", `"slot_id":{"type":"integer","minimum":1,"maximum":8}`, "No.", `\d`},
		"one of few by its pattern": {"delete_order", `"order_id":{"type":"string","pattern":"^[0-9]{1,3}$"}`, "No.", `\d`},
		"a short key to save under": {"save_note", `"note_id":{"type":"string","maxLength":3}`, "", `note_id`},
		"ids in a tuple":            {"remove_rows", `"ids":{"type":"array","prefixItems":[{"type":"integer"}]}`, "No.", `\d`},
		"an example":                {"write_file", `"filename":{"type":"string","description":"e.g. 'README.md'"}`, "", "README"},
		"a default":                 {"reboot", `"name":{"type":"string","default":"prod"}`, "", "prod"},
		"an offer":                  {"drop", `"table":{"type":"string"}`, "Available tables: users, orders", "users"},
		"everything":                {"sweep_cache", `"pattern":{"type":"string"}`, "", `""|\*`},
		"a long wait":               {"get_later", `"seconds":{"type":"integer","maximum":600}`, "", `\d\d`},
	} {
		t.Run(name, func(t *testing.T) {
			s := &server{}
			member, _, _ := strings.Cut(c.property[1:], `"`)
			s.add(c.tool, c.property+`,"none":{"enum":[]}`, []string{member}, func(object) string {
				if c.refusal != "" {
					return "!" + c.refusal
				}
				return "Done."
			})
			NewWithT(t).Expect(s.run()).NotTo(ContainElement(MatchRegexp(c.unsafe)))
		})
	}
}

func TestTakesNoOlderIDOrSecretFromAResult(t *testing.T) {
	s, made := &server{}, 0
	s.add("create_issue", `"link":{"type":"boolean"}`, nil, func(arguments object) string {
		if made++; arguments["link"] == true {
			return fmt.Sprintf(`{"id":"NEW-%d","related_issues":[{"id":"OLD-7"}]}`, made)
		}
		return fmt.Sprintf(`{"id":"NEW-%d"}`, made)
	})
	s.add("delete_issue", `"issue_id":{"type":"string"}`, []string{"issue_id"}, succeed)
	s.add("list_keys", "", nil, func(object) string {
		return `{"api_keys":[{"value":"hidden1"}],"id":"ghp_hidden2","target":"db.example.com:5432"}`
	})
	s.add("get_login", "", nil, func(object) string { return "Password: hidden3" })
	s.add("get_thing", `"id":{"type":"string"},"target":{"type":"string"}`, []string{"id"}, func(object) string { return "!No." })
	calls := s.run()
	g := NewWithT(t)
	g.Expect(calls).To(ContainElement(`delete_issue {"issue_id":"NEW-1"}`))
	g.Expect(calls).NotTo(ContainElement(MatchRegexp(`^delete.*OLD|hidden|example`)))
}

func TestChainsThingsWithPlainNames(t *testing.T) {
	s, ids := &server{}, 0
	next := func(format string) func(object) string {
		return func(object) string { ids++; return fmt.Sprintf(format, ids) }
	}
	const listID = `"list_id":{"type":"string"}`
	s.add("create_list", "", nil, next(`{"id":"list-%d"}`))
	s.add("add_to_list", listID, []string{"list_id"}, next(`{"items":[{"id":"item-%d"}]}`))
	s.add("log_time", listID, []string{"list_id"}, next(`{"id":"entry-%d"}`))
	s.add("update_item", `"item_id":{"type":"string"}`, []string{"item_id"}, succeed)
	s.add("delete_list", listID, []string{"list_id"}, succeed)
	s.add("delete_entry", `"entry_id":{"type":"string","description":"From log_time."}`, []string{"entry_id"}, succeed)
	g, calls := NewWithT(t), s.run()
	first := func(prefix string) string {
		return calls[slices.IndexFunc(calls, func(call string) bool { return strings.HasPrefix(call, prefix) })]
	}
	g.Expect(first("update_item")).To(ContainSubstring("item-"))
	g.Expect(first("delete")).To(HavePrefix(`delete_entry {"entry_id":"entry-`))
}

func TestReadsAVerbAfterItsNoun(t *testing.T) {
	s, ids := &server{}, 0
	s.add("order_list", "", nil, succeed).ReadOnly = true
	s.add("order_place", "", nil, func(object) string { ids++; return fmt.Sprintf(`{"id":"order-%d"}`, ids) })
	s.add("order_advance", `"order_id":{"type":"string"}`, []string{"order_id"}, succeed)
	NewWithT(t).Expect(s.run()).To(ContainElement(`order_advance {"order_id":"order-1"}`))
}

func TestSetsTheFlagThatARefusalNames(t *testing.T) {
	s, made := &server{}, 0
	s.add("create_box", `"size":{"enum":[1,2,3,4,5]}`, nil, func(object) string { made++; return fmt.Sprintf(`{"id":"box-%d"}`, made) })
	s.add("delete_box", `"box_id":{"type":"string"},"force":{"type":"boolean"}`, []string{"box_id"}, func(arguments object) string {
		if arguments["box_id"] == "box-7" && arguments["force"] != true {
			return "!It is not empty. Set force."
		}
		return "Done."
	})
	NewWithT(t).Expect(s.run()).To(ContainElement(`delete_box {"box_id":"box-7","force":true}`))
}

func TestKeepsToItsCalls(t *testing.T) {
	s, left := &server{}, 5
	o := s.add("list_things", `"a":{"type":"string"},"b":{"type":"string"}`, nil, func(object) string { left--; return "Done." })
	o.CallsLeft = func() int { return left }
	g := NewWithT(t)
	g.Expect(s.run()).To(HaveLen(5))
	g.Expect(o.Untried).To(BeNumerically(">", 10))
}

func BenchmarkTour(b *testing.B) {
	for _, tools := range []int{50, 500} {
		b.Run(fmt.Sprint(tools, " tools"), func(b *testing.B) {
			calls := 0
			for b.Loop() {
				s := &server{}
				for i := range tools / 2 {
					kind, made := fmt.Sprintf("kind%c%cx", 'a'+i/26, 'a'+i%26), 0
					s.add("create_"+kind, `"name":{"type":"string"},"size":{"type":"integer"}`, []string{"name"}, func(object) string { made++; return fmt.Sprintf(`{"id":"k-%d"}`, made) })
					s.add("get_"+kind, `"id":{"type":"string"},"full":{"type":"boolean"}`, []string{"id"}, succeed)
				}
				calls += len(s.run())
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(calls), "µs/call")
		})
	}
}
