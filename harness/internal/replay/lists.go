package replay

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

var seed = maphash.MakeSeed()

// collectPage follows a list as far as the client does.
func (c *connection) collectPage(answer *transcript.Event) {
	method := answer.Method()
	if !spec.MethodNamed(method).IsFeatureList() || !answer.Message.IsResult() || answer.Excused || answer.Revision != c.group.server.Revision {
		return
	}
	pages, size := c.lists[method], len(answer.Raw)
	for _, page := range pages {
		size += len(page.Answer.Raw)
	}
	cursor := answer.Request.Message.Params().Get("cursor")
	if len(pages) > 0 && (size > c.judge.meter.Message || len(pages) == maxOpen || !cursor.Equal(pages[len(pages)-1].Result().Get("nextCursor"))) {
		c.judgeList(method)
	}
	if c.lists == nil {
		c.lists = map[string][]*transcript.Reply{}
	}
	c.lists[method] = append(c.lists[method], &transcript.Reply{Message: answer.Message, Request: answer.Request, Answer: answer})
	if !answer.Message.Result().Get("nextCursor").IsString() {
		c.judgeList(method)
	}
}

// judgeLists takes those that the client has not read to their end.
func (c *connection) judgeLists() {
	for _, method := range slices.Sorted(maps.Keys(c.lists)) {
		c.judgeList(method)
	}
}

// judgeList skips a list that another connection has had.
func (c *connection) judgeList(method string) {
	g, pages := c.group, c.lists[method]
	delete(c.lists, method)
	var digest maphash.Hash
	digest.SetSeed(seed)
	for _, page := range pages {
		items, _ := text.JSON(page.Result().Get(spec.MethodNamed(method).ListMember)) // parsed JSON always encodes
		_, _ = digest.Write(append(items, method...))
	}
	if g.lists[digest.Sum64()] {
		return
	}
	if len(g.lists) < maxOpen {
		g.lists[digest.Sum64()] = true
	}
	c.judge.JudgeList(g.plan, pages, func(r *judge.Requirement, v judge.Verdict) {
		if c.review(r, &v, pages[0].Answer) {
			g.tally.Add(r, v)
		}
	})
}
