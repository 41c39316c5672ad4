# SPDX-License-Identifier: GPL-2.0
# The variable "ratios" names the file that table.awk wrote.
set terminal svg size 1100,1120 font "sans,12" background "white" noenhanced
set datafile separator tab
set title "Times as fast as the peer, or as small"
set logscale x
set xrange [0.5:500]
set lmargin at screen 0.52
set xtics (1, 2, 5, 10, 20, 50, 100, 200)
set yrange [*:*] reverse noextend
set offsets 0, 0, 0.7, 0.7
set ytics scale 0
set grid x
set key top right
set style fill solid noborder
plot ratios using 2:0:(1):2:($0 - 0.35):($0 + 0.35):ytic(1) with boxxyerror lc "#4878a8" title "measured", \
     ratios using 3:0 with points pt 13 ps 0.7 lc "black" title "target"
