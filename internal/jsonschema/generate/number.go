package generate

import (
	"encoding/json"
	"math/big"
)

// limit is one end of a range. Without a value, that end is open.
type limit struct {
	value     *big.Rat
	exclusive bool
}

// number drafts the allowed number nearest to 1, and on later turns its neighbours.
func number(s parts, whole bool, turn int) (any, error) {
	low, high := s.limit("minimum", "exclusiveMinimum", 1), s.limit("maximum", "exclusiveMaximum", -1)
	step := s.step(whole)
	if step != nil {
		return multipleWithin(step, low, high, turn)
	}
	// Any number will do, so ever finer steps are tried.
	step = big.NewRat(1, 10)
	for range 30 {
		if made, err := multipleWithin(step, low, high, turn); err == nil {
			return made, nil
		}
		step.Quo(step, big.NewRat(10, 1))
	}
	return nil, errImpossible
}

// step is what every allowed number is a multiple of, or nil.
func (s parts) step(whole bool) (step *big.Rat) {
	if whole {
		step = big.NewRat(1, 1)
	}
	for _, value := range s.all("multipleOf") {
		if factor := exact(value); factor != nil && factor.Sign() > 0 {
			step = commonMultiple(step, factor)
		}
	}
	return step
}

func multipleWithin(step *big.Rat, low, high limit, turn int) (any, error) {
	first, last := low.steps(step, 1), high.steps(step, -1)
	if first != nil && last != nil && first.Cmp(last) > 0 {
		return nil, errImpossible
	}
	n := limit{value: big.NewRat(1, 1)}.steps(step, 1)
	if first != nil && n.Cmp(first) < 0 {
		n.Set(first)
	}
	if last != nil && n.Cmp(last) > 0 {
		n.Set(last)
	}
	// Up from there while the range lasts, and then down.
	offset := big.NewInt(int64(turn))
	if n.Add(n, offset); last != nil && n.Cmp(last) > 0 {
		if n.Sub(last, offset); first != nil && n.Cmp(first) < 0 {
			n.Set(first)
		}
	}
	return multiple(step, n), nil
}

func multiple(step *big.Rat, n *big.Int) json.Number {
	made := new(big.Rat).Mul(step, new(big.Rat).SetInt(n))
	digits, _ := made.FloatPrec() // a multiple of a decimal is a decimal
	return json.Number(made.FloatString(digits))
}

// admits reports whether a number lies on the limit's inner side.
func (l limit) admits(number *big.Rat, inward int) bool {
	return l.value == nil || number.Cmp(l.value) == inward || (!l.exclusive && number.Cmp(l.value) == 0)
}

// steps returns the multiple of step that is nearest to the limit on its inner side, which is 1 for above and -1 for below.
func (l limit) steps(step *big.Rat, inward int) *big.Int {
	if l.value == nil {
		return nil
	}
	ratio := new(big.Rat).Quo(l.value, step)
	n := new(big.Int).Div(ratio.Num(), ratio.Denom()) // rounded down
	if (ratio.IsInt() && l.exclusive) || (!ratio.IsInt() && inward > 0) {
		n.Add(n, big.NewInt(int64(inward)))
	}
	return n
}

// limit returns the tightest bound on one side.
func (s parts) limit(inclusive, exclusive string, inward int) (tightest limit) {
	for _, part := range s {
		// In draft-04 the exclusive keyword is a flag on the other.
		for _, l := range []limit{{exact(part[inclusive]), as[bool](part[exclusive])}, {exact(part[exclusive]), true}} {
			if l.value == nil {
				continue
			}
			if tightest.value == nil || l.value.Cmp(tightest.value) == inward || (l.exclusive && l.value.Cmp(tightest.value) == 0) {
				tightest = l
			}
		}
	}
	return tightest
}

// exact reads a number, unless it is so long, large or small that arithmetic on it would be slow.
func exact(value any) *big.Rat {
	literal := as[json.Number](value)
	nearest, err := literal.Float64()
	if err != nil || len(literal) > 400 {
		return nil
	}
	if nearest == 0 {
		return new(big.Rat)
	}
	number, _ := new(big.Rat).SetString(literal.String())
	return number
}

func commonMultiple(a, b *big.Rat) *big.Rat {
	if a == nil {
		return b
	}
	if a.Num().BitLen() > 2048 {
		return a // no further factor can make it useful
	}
	return new(big.Rat).Mul(a, new(big.Rat).SetInt(new(big.Rat).Quo(a, b).Denom()))
}
