package harness

import (
	"fmt"
	"hash/maphash"
	"iter"
	"path"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/mcp-conform/mcp-conform/harness/internal/link"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/methods"
)

// Listing is a list that was followed through its pages.
type Listing struct {
	Items []transcript.Value
	// Pages holds each reply. The last may be a refusal.
	Pages []*Reply
	// Endless is set where a page came twice with the same cursor. The listing stopped there, without that page's items.
	Endless bool
}

func (l *Listing) last() *Reply { return l.Pages[len(l.Pages)-1] }

const (
	codeMethodNotFound    = -32601
	codeInternalError     = -32603
	codeMissingCapability = -32021
	codeURLElicitation    = -32042
)

// listShapes gives the member of each result that holds the items, and the member that tells items apart.
var listShapes = map[string]struct{ member, key string }{
	"tools/list":               {"tools", "name"},
	"resources/list":           {"resources", "uri"},
	"resources/templates/list": {"resourceTemplates", "uriTemplate"},
	"prompts/list":             {"prompts", "name"},
	"tasks/list":               {"tasks", "taskId"},
}

type listingKey struct {
	method string
	client *Client
}

type sharedListing struct {
	sync.Mutex
	listing *Listing
}

// List returns what a list method, such as tools/list, gives this client. It is fetched once for
// all scenarios, and stops the scenario if the first page is refused.
func (c *Conn) List(method string) *Listing {
	listing := c.TryList(method)
	c.Given(listing.Pages[0]).To(BeAResult())
	return listing
}

// Listed yields the items of [Conn.List], for lengthy work on each. It stops the scenario if the run is cut short.
func (c *Conn) Listed(method string) iter.Seq[transcript.Value] {
	return func(yield func(transcript.Value) bool) {
		for _, item := range c.List(method).Items {
			if c.attempt.stopIfCutShort(); !yield(item) {
				return
			}
		}
	}
}

// TryList is [Conn.List] for a list that the server may refuse.
func (c *Conn) TryList(method string) *Listing {
	stored, _ := c.attempt.run.listings.LoadOrStore(listingKey{method, c.session.client}, &sharedListing{})
	shared := stored.(*sharedListing)
	shared.Lock()
	defer shared.Unlock()
	// A retry lists again, since what the watchers found on the first try is dropped with it.
	if shared.listing != nil && (!c.attempt.alone || c.attempt.listed[method]) {
		return shared.listing
	}
	listing := c.ListAfresh(method)
	// A fault behind the server may pass, and a cursor may go out of date.
	if listing.last().Code() == codeInternalError || (len(listing.Pages) > 1 && listing.last().IsError()) {
		listing = c.ListAfresh(method)
	}
	last := listing.last()
	if methods.IsFeatureList(method) && c.Declares(path.Dir(method)) && !last.Request.Excused {
		c.attempt.run.unreadLists.Delete(method)
		if !last.IsResult() {
			wantsClient := last.Code() == codeMissingCapability || last.Code() == codeURLElicitation
			c.attempt.run.unreadLists.Store(method, unreadList{last.String(), wantsClient || last.lost || deniedHead(last) != nil})
		}
	}
	c.Given(last).To(BeAnswered())
	// What came after a breach is not passed on: the watchers have excused it, and would never judge the list.
	if !last.Request.Excused {
		shared.listing, c.attempt.listed[method] = listing, true
	}
	return listing
}

// ListAfresh asks for every page of a list, whatever the replies are.
func (c *Conn) ListAfresh(method string, options ...Option) *Listing {
	// A list that has passed a limit would only pass it again.
	longLists := &c.attempt.run.longLists
	if err, tooLong := longLists.Load(method); tooLong {
		c.attempt.stop(overLimit(err.(error)))
	}
	defer c.session.locked(func() {
		if err := c.session.overflow; err != nil && !isCrowding(err) {
			longLists.Store(method, err)
		}
	})
	listing, whole := c.follow(method, options...)
	if !whole {
		err := link.LimitError{Flags: "--max-pages or --max-message-size", What: fmt.Sprintf(
			"a %s of more than %d pages or %s", method, c.Options().MaxPages, humanize.IBytes(uint64(c.Options().MaxMessageSize)))}
		longLists.Store(method, err)
		c.attempt.engine.problem(overLimit(err).reason)
		c.attempt.stop(overLimit(err))
	}
	if method == "tools/list" {
		last := listing.last()
		hasNone := !c.Declares("tools") && len(listing.Pages) == 1 && last.Code() == codeMethodNotFound
		isRead := !listing.Endless && !slices.ContainsFunc(listing.Pages, func(page *Reply) bool { return !page.Result().Get("tools").IsArray() })
		c.attempt.run.tools.add(listing.Items, c.Options().Calls, isRead || hasNone)
	}
	return listing
}

// follow asks for page after page, and reports whether that ended within the limits.
func (c *Conn) follow(method string, options ...Option) (listing *Listing, whole bool) {
	listing = &Listing{}
	seed, seen, size := maphash.MakeSeed(), map[uint64]bool{}, 0
	var params Object
	for limits := c.Options(); ; {
		page := c.Call(method, params, options...)
		listing.Pages = append(listing.Pages, page)
		items, cursor := page.Result().Get(listShapes[method].member).Items(), page.Result().Get("nextCursor")
		// A cursor alone may repeat, where the server keeps the position itself.
		var digest maphash.Hash
		digest.SetSeed(seed)
		maphash.WriteComparable(&digest, cursor.Text())
		for _, item := range items {
			maphash.WriteComparable(&digest, item.Get(listShapes[method].key).Text())
		}
		if listing.Endless = cursor.IsString() && seen[digest.Sum64()]; listing.Endless {
			return listing, true
		}
		listing.Items = append(listing.Items, items...)
		if !cursor.IsString() {
			return listing, true
		}
		if size += len(page.Answer.Raw); len(listing.Pages) >= limits.MaxPages || size > limits.MaxMessageSize {
			return nil, false
		}
		seen[digest.Sum64()], params = true, Object{"cursor": cursor.Text()}
	}
}
