package picture

import "math"

// FitTAN fits a tangent-plane position to a picture. The function sky gives
// the ICRS right ascension and declination, in degrees, of the pixel in column
// x and row y, both from 0 and with row 0 at the top of the picture. FitTAN
// also returns the largest distance of the fit from sky, in pixels.
func FitTAN(width, height int, sky func(x, y float64) (ra, dec float64)) (a AVM, misfit float64) {
	midX, midY := float64(width-1)/2, float64(height-1)/2
	ra0, dec0 := sky(midX, midY)
	dec0 = min(dec0, 90-1e-9) // at the pole itself, FITS turns the picture by 180 degrees
	sin0, cos0 := math.Sincos(dec0 * degree)

	// On a grid that is symmetric about the centre, the least-squares terms separate.
	const half = 8
	type sample struct{ right, up, xi, eta float64 }
	var samples []sample
	var meanXi, meanEta, right2, up2 float64
	var cd [4]float64
	for j := -half; j <= half; j++ {
		for i := -half; i <= half; i++ {
			s := sample{right: float64(i*width) / (2 * half), up: float64(j*height) / (2 * half)}
			ra, dec := sky(midX+s.right, midY-s.up)
			sinRA, cosRA := math.Sincos((ra - ra0) * degree)
			sin, cos := math.Sincos(dec * degree)
			depth := (sin*sin0 + cos*cos0*cosRA) * degree
			s.xi, s.eta = cos*sinRA/depth, (sin*cos0-cos*sin0*cosRA)/depth
			samples = append(samples, s)
			meanXi, meanEta = meanXi+s.xi, meanEta+s.eta
			right2, up2 = right2+s.right*s.right, up2+s.up*s.up
			cd = [4]float64{cd[0] + s.xi*s.right, cd[1] + s.xi*s.up, cd[2] + s.eta*s.right, cd[3] + s.eta*s.up}
		}
	}
	cd = [4]float64{cd[0] / right2, cd[1] / up2, cd[2] / right2, cd[3] / up2}
	meanXi, meanEta = meanXi/float64(len(samples)), meanEta/float64(len(samples))

	det := cd[0]*cd[3] - cd[1]*cd[2]
	offset := func(xi, eta float64) (right, up float64) {
		xi, eta = xi-meanXi, eta-meanEta
		return (cd[3]*xi - cd[1]*eta) / det, (cd[0]*eta - cd[2]*xi) / det
	}
	for _, s := range samples {
		right, up := offset(s.xi, s.eta)
		misfit = max(misfit, math.Hypot(right-s.right, up-s.up))
	}
	right, up := offset(0, 0)
	return AVM{
		Frame: "ICRS", Equinox: 2000, Projection: "TAN", Width: width, Height: height,
		Value: [2]float64{ra0, dec0}, Pixel: [2]float64{midX + 1 + right, midY + 1 + up}, CD: cd,
	}, misfit
}
