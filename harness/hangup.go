package harness

// HangUp closes the HTTP response, as a lost connection would. It does nothing on stdio.
func (p *Pending) HangUp() { p.pending.HangUp() }
