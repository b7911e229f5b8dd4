package features

// The reasons that several requirements share.
const (
	NoChange    = "A client cannot make the change happen, or know when it did, without a tool that is known to cause it."
	NoFailure   = "A client cannot bring about an internal failure, or tell one from any other error."
	NoAccess    = "Only the server's owner knows what is sensitive, and who is entitled to it."
	NoThreshold = "No rate is given, so a burst that is not throttled proves nothing, and sending one would load the server."
	NoAttack    = "Testing it takes attack payloads, which are never sent."
	NoMeasure   = "It is a matter of judgement, with nothing to measure."
	NoSchemaIn  = "No request hands a schema to a server, so how it reads one cannot be provoked."
)

// NeedsTwoUsers is why a requirement about other users is not checked.
const NeedsTwoUsers = "It takes the credentials of two users, and a run has one."
