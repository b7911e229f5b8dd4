package compare

import (
	"cmp"
	"encoding/json"
	"math/big"
	"strconv"
	"strings"
)

// maxSafeInteger is the largest that every JSON parser keeps exact. Some generators write it as the bound of any integer, so it counts as none.
const maxSafeInteger = 1<<53 - 1

// numbers is the range of a shape of numbers. Each of its parts may be missing.
type numbers struct {
	low, high bound
	step      *big.Rat
}

// bound is one end of a range.
type bound struct {
	at        *big.Rat
	exclusive bool
}

// The ends of a range, as the sign of a step inwards.
const (
	lower = 1
	upper = -1
)

// exact reads a number, and returns nil for any other value.
func exact(value any) *big.Rat {
	number, isNumber := value.(json.Number)
	if !isNumber {
		return nil
	}
	digits, exponent, _ := strings.Cut(strings.ToLower(string(number)), "e")
	if power, _ := strconv.Atoi(exponent); len(digits) > 400 || power > 400 || power < -400 { // Atoi gives the nearest int on overflow
		panic(giveUp("it holds a number of more than 400 digits"))
	}
	parsed, _ := new(big.Rat).SetString(string(number))
	return parsed
}

func numbersOf(n *node, isInteger bool) (r numbers) {
	read := func(inclusive, exclusive string, end int) bound {
		// Draft 4 has a flag beside the bound.
		b := bound{exact(n.get(inclusive)), n.get(exclusive) == true}.tighter(bound{exact(n.get(exclusive)), true}, end)
		if b.at == nil || b.at.Cmp(big.NewRat(int64(-end)*maxSafeInteger, 1))*end <= 0 {
			return bound{}
		}
		return b
	}
	r.low, r.high = read("minimum", "exclusiveMinimum", lower), read("maximum", "exclusiveMaximum", upper)
	if step := exact(n.get("multipleOf")); step != nil && step.Sign() > 0 {
		r.step = step
	}
	if isInteger {
		r.step = commonMultiple(r.step, big.NewRat(1, 1))
	}
	return r
}

// within reports whether the bound lets no more through than the other does.
func (b bound) within(other bound, end int) bool {
	if b.at == nil || other.at == nil {
		return other.at == nil
	}
	order := b.at.Cmp(other.at) * end
	return order > 0 || (order == 0 && (b.exclusive || !other.exclusive))
}

func (b bound) tighter(other bound, end int) bound {
	if b.within(other, end) {
		return b
	}
	return other
}

// onStep moves a bound inwards to the first multiple that it lets through.
func (b bound) onStep(step *big.Rat, end int) bound {
	if b.at == nil || step == nil {
		return b
	}
	steps := new(big.Rat).Quo(b.at, step)
	nearest := bound{at: new(big.Rat).SetInt(new(big.Int).Quo(steps.Num(), steps.Denom()))}
	if nearest.at.Mul(nearest.at, step); !nearest.within(b, end) {
		nearest.at.Add(nearest.at, new(big.Rat).Mul(step, big.NewRat(int64(end), 1)))
	}
	return nearest
}

func (b bound) String() string {
	switch {
	case b.at == nil:
		return unset
	case b.exclusive:
		return decimal(b.at) + " (exclusive)"
	}
	return decimal(b.at)
}

func decimal(number *big.Rat) string {
	if number == nil {
		return unset
	}
	digits, _ := number.FloatPrec() // every number here was written in decimals
	return number.FloatString(digits)
}

func commonMultiple(a, b *big.Rat) *big.Rat {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	multiple := new(big.Rat).Mul(a, new(big.Rat).SetInt(new(big.Rat).Quo(a, b).Denom()))
	if multiple.Num().BitLen() > 4000 {
		panic(tooLarge)
	}
	return multiple
}

func isMultiple(number, step *big.Rat) bool {
	return step == nil || (number != nil && new(big.Rat).Quo(number, step).IsInt())
}

func (r numbers) and(other numbers) numbers {
	return numbers{r.low.tighter(other.low, lower), r.high.tighter(other.high, upper), commonMultiple(r.step, other.step)}
}

func (r numbers) ends() (low, high bound) {
	return r.low.onStep(r.step, lower), r.high.onStep(r.step, upper)
}

func (r numbers) isEmpty() bool {
	low, high := r.ends()
	if low.at == nil || high.at == nil {
		return false
	}
	order := low.at.Cmp(high.at)
	return order > 0 || (order == 0 && (low.exclusive || high.exclusive))
}

func (r numbers) isInteger() bool { return r.step != nil && r.step.IsInt() }

func (r numbers) includes(number *big.Rat) bool {
	return bound{at: number}.within(r.low, lower) && bound{at: number}.within(r.high, upper) && isMultiple(number, r.step)
}

// enumerate lists the numbers of a range that has at most limit of them, and returns nil for any other.
func (r numbers) enumerate(limit int) map[string]any {
	low, high := r.ends()
	if low.at == nil || high.at == nil || (r.step == nil && low.at.Cmp(high.at) != 0) {
		return nil
	}
	values := map[string]any{}
	for number := new(big.Rat).Set(low.at); number.Cmp(high.at) <= 0; number.Add(number, cmp.Or(r.step, big.NewRat(1, 1))) {
		if len(values) == limit {
			return nil
		}
		values[decimal(number)] = json.Number(decimal(number))
	}
	return values
}

func coverNumbers(x, y *shape) (found []difference) {
	switch {
	case y.isInteger() && !x.isInteger():
		found = append(found, difference{kind: tighterLimit, what: "type", a: "number", b: "integer"})
	case !isMultiple(x.step, y.step):
		found = append(found, difference{kind: tighterLimit, what: "multipleOf", a: decimal(x.step), b: decimal(y.step)})
	}
	low, high := x.ends()
	if !low.within(y.low, lower) {
		found = append(found, difference{kind: tighterLimit, what: "minimum", a: x.low.String(), b: y.low.String()})
	}
	if !high.within(y.high, upper) {
		found = append(found, difference{kind: tighterLimit, what: "maximum", a: x.high.String(), b: y.high.String()})
	}
	return found
}
