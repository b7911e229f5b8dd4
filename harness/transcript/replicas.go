package transcript

// Replicas shows whether a session is known wherever a load balancer sends its requests.
type Replicas struct {
	// Served is the head of the last response that took the session. It is nil where that was not tried, or not settled.
	Served *Event
	// Refused is the head of an earlier response that turned the same message away, or nil.
	Refused *Event
}
