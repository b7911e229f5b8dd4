package harness

// Conceal keeps values out of the report and, from now on, out of the trace.
func (c *Conn) Conceal(secrets ...string) {
	for _, secret := range secrets {
		c.try.run.secrets.Add(secret)
	}
}
