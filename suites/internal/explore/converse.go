package explore

// converse hands an operation's caller some arguments to vary the conversation with.
func (t *Tour) converse(o *Operation) {
	const wanted = 4
	if t.restore(); t.NoVariations || o.Converse == nil || o.base == nil || !o.Explored || o.stopped || o.spent >= t.share {
		return
	}
	if o.consumes {
		(&coverage{Tour: t, op: o}).renew()
	}
	var sets []Object
	for i := range wanted {
		if _, arguments := t.drawing(o, request{input: o.base, prefer: o.things}).arguments(); arguments != nil && (i == 0 || o.writes()) {
			sets = append(sets, arguments)
		}
	}
	if len(sets) > 0 {
		o.Converse(append(sets, o.distinct[:min(len(o.distinct), wanted-1)]...))
	}
}
