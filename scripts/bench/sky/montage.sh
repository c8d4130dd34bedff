#!/usr/bin/env bash
# Montage's usual chain, with its fast projector and background matching: montage.sh FRAMES OUTDIR
set -euo pipefail
frames=$(realpath "$1")
mkdir -p "$2"/{projected,differences,corrected}
cd "$2"
mImgtbl "$frames" frames.tbl
mMakeHdr frames.tbl mosaic.hdr
mProjExec -q -p "$frames" frames.tbl mosaic.hdr projected stats.tbl
mImgtbl projected projected.tbl
mOverlaps projected.tbl overlaps.tbl
mDiffFitExec -p projected overlaps.tbl mosaic.hdr differences fits.tbl
mBgModel projected.tbl fits.tbl corrections.tbl
mBgExec -p projected projected.tbl corrections.tbl corrected
mImgtbl corrected corrected.tbl
mAdd -p corrected corrected.tbl mosaic.hdr mosaic.fits
test -s mosaic.fits
