package jsontree_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/jsontree"
)

func TestLongListsAreSharedOnlyIfEqual(t *testing.T) {
	g := NewWithT(t)
	listIn := func(id int, last string) []any {
		value, err := jsontree.Parse(fmt.Appendf(nil, `{"id":%d,"result":{"tools":[%s%q]}}`, id, strings.Repeat(`{"name":"same"},`, 5000), last))
		g.Expect(err).NotTo(HaveOccurred())
		return value.(map[string]any)["result"].(map[string]any)["tools"].([]any)
	}
	first, again, changed := listIn(1, "a"), listIn(2, "a"), listIn(3, "b")
	g.Expect(&again[0]).To(BeIdenticalTo(&first[0]))
	g.Expect(again).To(HaveLen(5001))
	g.Expect(first[5000]).To(Equal("a"))
	g.Expect(changed[5000]).To(Equal("b"))
}
