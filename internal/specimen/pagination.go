package specimen

import (
	"strconv"
	"strings"
)

const CursorPrefix = "from-"

// page answers a list request with the items that its cursor asks for.
func (c *Call) page(member string, items []object) object {
	start := 0
	if cursor, given := c.Params["cursor"]; given {
		position, isOurs := strings.CutPrefix(As[string](cursor), CursorPrefix)
		var err error
		if start, err = strconv.Atoi(position); !isOurs || err != nil || start < 0 || start > len(items) {
			return c.Fail(CodeInvalidParams, "Invalid cursor")
		}
	}
	rest := append([]object{}, items[start:]...)
	if size := c.Server.PageSizes[c.Method]; size > 0 && size < len(rest) {
		return c.Cacheable(object{member: rest[:size], "nextCursor": CursorPrefix + strconv.Itoa(start+size)})
	}
	return c.Cacheable(object{member: rest})
}
