package jsontree

import (
	"bytes"
	"unicode/utf8"
)

// What the parts of a tree take, in bytes, with the handles that a check makes of a long list's items.
const (
	objectWeight = 340 // with room for its first members
	roomyMembers = 8
	memberWeight = 24
	arrayWeight  = 40
	itemWeight   = 128 // also of a further member
	// batchWeight is that of an item at the top, which may become an event.
	batchWeight = 640
)

// Weigh estimates the bytes that [Parse] would allocate for a text, and finds how deep it nests. It stops past maxDepth.
func Weigh(raw []byte, maxDepth int) (weight, depth int) {
	if start := bytes.TrimLeft(raw, " \t\r\n"); len(start) == 0 || !bytes.ContainsAny(start[:1], `{["`) {
		return 0, 0
	}
	// For each open object, the members that it has room for. An array has none.
	room := make([]int, 0, 16)
	for i := 0; i < len(raw) && depth <= maxDepth; i++ {
		switch last := len(room) - 1; {
		case raw[i] == '"':
			content := stringAt(raw[i+1:])
			weight, i = weight+stringWeight(content), i+len(content)+1
		case raw[i] == '{':
			weight, room = weight+objectWeight, append(room, roomyMembers)
		case raw[i] == '[':
			weight, room = weight+arrayWeight, append(room, 0)
		case last < 0:
		case raw[i] == '}', raw[i] == ']':
			room = room[:last]
		case raw[i] == ',' && room[last] > 1:
			weight, room[last] = weight+memberWeight, room[last]-1
		case raw[i] == ',' && last == 0 && room[0] == 0:
			weight += batchWeight
		case raw[i] == ',':
			weight += itemWeight
		case raw[i] >= '0' && raw[i] <= '9':
			weight++
		}
		depth = max(depth, len(room))
	}
	return weight, depth
}

// stringAt returns what comes before the closing quote.
func stringAt(rest []byte) []byte {
	for end := 0; ; end++ {
		next := bytes.IndexByte(rest[end:], '"')
		if next < 0 {
			return rest
		}
		end += next
		backslashes := 0
		for backslashes < end && rest[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return rest[:end]
		}
	}
}

func stringWeight(content []byte) int {
	switch {
	case !utf8.Valid(content):
		return len(content) * utf8.UTFMax // each bad byte is replaced by three
	case len(content) >= sharedFrom && isLiteral(content):
		return 0
	}
	return len(content)
}
