// Package methods knows the protocol's methods that a report treats apart.
package methods

// IsFeatureList reports whether a method lists the tools, resources or prompts. Where it is an untested subject, any of those may hide a failure.
func IsFeatureList(method string) bool {
	return method == "tools/list" || method == "resources/list" || method == "prompts/list"
}

// MayTakeLong reports whether silence after a request shows only that the work goes on.
func MayTakeLong(method string) bool {
	return method == "tools/call" || method == "tasks/result" || method == "subscriptions/listen"
}
