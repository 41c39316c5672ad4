/* SPDX-License-Identifier: MIT */
#ifndef BLOOMCTL_METRICS_H
#define BLOOMCTL_METRICS_H

/* Print the filters of the namespace in Prometheus' text format. */
void metrics_print(void);

#endif /* BLOOMCTL_METRICS_H */
