package harness

import (
	"fmt"
	"hash/maphash"
	"iter"
	"path"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/spec"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// Listing is a list that was followed through its pages.
type Listing struct {
	Items []transcript.Value
	// Pages holds each reply. The last may be a refusal.
	Pages []*transcript.Reply
	// Endless is set where a page came twice with the same cursor. The listing stopped there, without that page's items.
	Endless bool
}

// Last returns the reply to the last page that was asked for.
func (l *Listing) Last() *transcript.Reply { return l.Pages[len(l.Pages)-1] }

// listCache holds what the scenarios of one revision share about lists.
type listCache struct {
	listings sync.Map // *sharedListing, by listingKey
	tooLong  sync.Map // the limit that a list passed, by method
	costly   sync.Map // the methods that have had a page of more than costlyPage
}

const costlyPage = 512 << 10

func (l *listCache) note(e *transcript.Event) {
	if len(e.Raw) > costlyPage && e.IsAnswer() && spec.MethodNamed(e.Method()).IsList() {
		l.costly.Store(e.Method(), true)
	}
}

// IsCostly reports whether a list has had a very large page. A scenario that needs just any request should then take another.
func (c *Conn) IsCostly(method string) bool {
	_, costly := c.try.run.lists.costly.Load(method)
	return costly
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
			if c.recorded == nil {
				c.try.abortOn(client.CutShort(c.try.run.ctx))
			}
			if !yield(item) {
				return
			}
		}
	}
}

// TryList is [Conn.List] for a list that the server may refuse.
func (c *Conn) TryList(method string) *Listing {
	if c.recorded != nil {
		return c.recorded
	}
	stored, _ := c.try.run.lists.listings.LoadOrStore(listingKey{method, c.conn.client}, &sharedListing{})
	shared := stored.(*sharedListing)
	shared.Lock()
	defer shared.Unlock()
	// A retry lists again, since what the watchers found on the first try is dropped with it.
	if shared.listing != nil && (!c.try.owner.LastTry || c.try.listed[method]) {
		return shared.listing
	}
	listing := c.ListAfresh(method)
	// A fault behind the server may pass, and a cursor may go out of date.
	if listing.Last().Code() == spec.CodeInternalError || (len(listing.Pages) > 1 && listing.Last().IsError()) {
		listing = c.ListAfresh(method)
	}
	last := listing.Last()
	if spec.MethodNamed(method).IsFeatureList() && c.Declares(path.Dir(method)) && !last.Request.Excused {
		c.try.run.plan.NoteList(method, last)
	}
	c.Given(last).To(BeAnswered())
	// What came after a breach is not passed on: the watchers have excused it, and would never judge the list.
	if !last.Request.Excused {
		shared.listing, c.try.listed[method] = listing, true
	}
	return listing
}

// ListAfresh asks for every page of a list, whatever the replies are.
func (c *Conn) ListAfresh(method string, options ...Option) *Listing {
	// A list that has passed a limit would only pass it again.
	tooLong := &c.try.run.lists.tooLong
	if err, found := tooLong.Load(method); found {
		c.try.abortOn(client.OverLimit(err.(error)))
	}
	defer func() {
		if err := c.conn.PassedLimit(); err != nil {
			tooLong.Store(method, err)
		}
	}()
	listing, whole := c.follow(method, options...)
	if !whole {
		err := limits.Error{Flags: "--max-pages or --max-message-size", What: fmt.Sprintf(
			"a %s of more than %d pages or %s", method, c.Options().MaxPages, limits.Size(c.Options().MaxMessageSize))}
		tooLong.Store(method, err)
		c.try.run.noVerdict(client.OverLimit(err).Reason)
		c.try.abortOn(client.OverLimit(err))
	}
	if method == "tools/list" {
		last := listing.Last()
		hasNone := !c.Declares("tools") && len(listing.Pages) == 1 && last.Code() == spec.CodeMethodNotFound
		isRead := !listing.Endless && !slices.ContainsFunc(listing.Pages, func(page *transcript.Reply) bool { return !page.Result().Get("tools").IsArray() })
		c.try.run.tools.Add(listing.Items, isRead || hasNone)
	}
	return listing
}

// follow asks for page after page, and reports whether that ended within the limits.
func (c *Conn) follow(method string, options ...Option) (listing *Listing, whole bool) {
	listing = &Listing{}
	seed, seen, size := maphash.MakeSeed(), map[uint64]bool{}, 0
	var params Object
	for list := spec.MethodNamed(method); ; {
		page := c.Call(method, params, options...)
		listing.Pages = append(listing.Pages, page)
		items, cursor := page.Result().Get(list.ListMember).Items(), page.Result().Get("nextCursor")
		// A cursor alone may repeat, where the server keeps the position itself.
		var digest maphash.Hash
		digest.SetSeed(seed)
		maphash.WriteComparable(&digest, cursor.Text())
		for _, item := range items {
			maphash.WriteComparable(&digest, item.Get(list.ListKey).Text())
		}
		if listing.Endless = cursor.IsString() && seen[digest.Sum64()]; listing.Endless {
			return listing, true
		}
		listing.Items = append(listing.Items, items...)
		if !cursor.IsString() {
			return listing, true
		}
		if size += len(page.Answer.Raw); len(listing.Pages) >= c.Options().MaxPages || size > c.Options().MaxMessageSize {
			return nil, false
		}
		seen[digest.Sum64()], params = true, Object{"cursor": cursor.Text()}
	}
}
