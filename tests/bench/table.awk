# SPDX-License-Identifier: GPL-2.0
# Usage: awk -v guest=KVM|emulated -v plot=FILE -f table.awk ROWS SAMPLES
# Prints the table, and writes the ratios for the plot.

function sort(values, count,    i, j, value) {
	for (i = 2; i <= count; i++) {
		value = values[i]
		for (j = i; j > 1 && values[j - 1] > value; j--)
			values[j] = values[j - 1]
		values[j] = value
	}
}

function get_median(values, count) {
	sort(values, count)
	return (values[int((count + 1) / 2)] + values[int(count / 2) + 1]) / 2
}

# Noise can make a difference of two timings negative.
function clamp_positive(value) {
	return value > 0.01 ? value : 0.01
}

function get_sample_median(key,    values, i) {
	for (i = 1; i <= count[key]; i++)
		values[i] = sample[key, i]
	return clamp_positive(get_median(values, count[key]))
}

function format_value(value, unit) {
	value /= unit == "MB" ? 1e6 : 1
	return sprintf(value >= 100 ? "%.0f %s" : "%.3g %s", value, unit)
}

# Each round timed bloom and its peer, back to back, so ratios are taken within a round.
function print_row(row,    field, cell, name, bloom_key, peer_key, cells, sum, peer_sum, ratio_sum, rounds,
		   round, ratios, round_sum, common_round_count, ratio, min_ratio) {
	split(row, field, "|")
	# A row over several groups would be mislabelled if only some of them were timed.
	for (cell = split(field[3], name, " "); cell; cell--)
		if (!(name[cell] in timed_groups))
			return
	for (cell in seen) {
		split(cell, name, SUBSEP)
		bloom_key = cell SUBSEP field[4] SUBSEP field[6]
		peer_key = cell SUBSEP field[5] SUBSEP field[6]
		if (!index(" " field[3] " ", " " name[1] " ") || !(bloom_key in count) || (field[5] && !(peer_key in count)))
			continue
		cells++
		sum += log(get_sample_median(bloom_key))
		if (!field[5])
			continue
		peer_sum += log(get_sample_median(peer_key))
		rounds = count[bloom_key]
		for (round = 1; round <= rounds; round++) {
			ratios[round] = clamp_positive(sample[peer_key, round]) / clamp_positive(sample[bloom_key, round])
			round_sum[round] += log(ratios[round])
		}
		common_round_count = !common_round_count || rounds < common_round_count ? rounds : common_round_count
		ratio = get_median(ratios, rounds)
		ratio_sum += log(ratio)
		min_ratio = !min_ratio || ratio < min_ratio ? ratio : min_ratio
	}
	if (!cells)
		return

	printf "| %s | %s | %s | %s |", field[1], !field[1] ? "" : field[3] ~ /cells|packets|blocks|process/ ? "native" : guest,
	       field[6], format_value(exp(sum / cells), field[8])
	if (!field[5]) {
		print " | | | | | |"
		return
	}
	ratio = exp(ratio_sum / cells)
	sort(round_sum, common_round_count)
	printf " %s | %s | **%.3g** | %.3g–%.3g | %s | %s |\n", field[2], format_value(exp(peer_sum / cells), field[8]), ratio,
	       exp(round_sum[1] / cells), exp(round_sum[common_round_count] / cells),
	       (cells > 1 ? sprintf("%.3g", min_ratio) : ""), field[7] (ratio < field[7] ? ", missed" : "")

	interface = field[1] && field[1] !~ /^…/ ? field[1] : interface
	peer = field[2] ? field[2] : peer
	gsub(/`/, "", interface)
	gsub(/`/, "", peer)
	detail = field[1] ~ /^…/ ? " " field[1] : field[1] ? "" : detail
	if (field[7] && detail !~ /27/)
		printf "%s%s, %s (%s)\t%f\t%s\n", interface, detail, field[6], peer, ratio, field[7] >plot
}

FNR == NR {
	if (!/^#/)
		rows[++row_count] = $0
	next
}

{
	seen[$1, $2]
	timed_groups[$1]
	key = $1 SUBSEP $2 SUBSEP $3 SUBSEP $4
	sample[key, ++count[key]] = $5
}

END {
	print "| Interface | Run | | bloom | Peer | Peer's figure | Ratio | Spread | Worst cell | Target |"
	print "|---|---|---|--:|---|--:|--:|--:|--:|--:|"
	for (i = 1; i <= row_count; i++)
		print_row(rows[i])
}
