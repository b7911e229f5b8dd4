package text

// Excerpts cuts two texts to about limit bytes each, around the first place where they differ.
func Excerpts(a, b string, limit int) (string, string) {
	var same int
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if start := Boundary(a, max(same-limit/4, 0)); start > 0 && max(len(a), len(b)) > limit {
		a, b = "…"+a[start:], "…"+b[start:]
	}
	return Clip(a, limit), Clip(b, limit)
}
