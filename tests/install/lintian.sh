# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# For tests/install/run, which sets PACKAGE_DIRECTORY.

test_packages_have_no_errors() {
	set -o pipefail
	lintian --fail-on error "$PACKAGE_DIRECTORY"/*.deb 2>&1 | sed 's/^/# /'
}
