// SIDES spreads the two doubles in X10 over before and after, as floats.
#define SIDES(before, after) \
	VCVTPD2PSX   X10, X10 \
	VBROADCASTSS X10, before \
	VMOVSHDUP    X10, X10 \
	VBROADCASTSS X10, after

// LERP moves from towards to, which it spoils.
#define LERP(by, to, from) \
	VSUBPS from, to, to \
	VMULPS by, to, to \
	VADDPS to, from, from
