// Package hostile holds the tests that run the built command against servers which try to hang it, exhaust it or make it leak.
package hostile
