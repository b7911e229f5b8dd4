// Package traces tests the recorder, and the judging of traces on both sides.
package traces
