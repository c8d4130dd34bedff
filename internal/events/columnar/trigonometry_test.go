package columnar

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTrigonometryAgreesWithPackageMath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(6)-3))
		sin, cos := sincos(x)
		if !(math.Abs(sin-math.Sin(x)) < 4e-16 && math.Abs(cos-math.Cos(x)) < 4e-16) {
			t.Fatalf("sincos(%v) = %v, %v, want %v, %v", x, sin, cos, math.Sin(x), math.Cos(x))
		}
		if got, want := sinh(x), math.Sinh(x); !(math.Abs(got-want) <= 2e-15*math.Abs(want)) {
			t.Fatalf("sinh(%v) = %v, want %v", x, got, want)
		}
	}
	if sin, _ := sincos(math.NaN()); !math.IsNaN(sin) || !math.IsNaN(sinh(math.NaN())) {
		t.Error("a missing angle has a value")
	}
}
