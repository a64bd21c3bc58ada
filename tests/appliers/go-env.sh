# shellcheck shell=bash
# The go command fetches this version of itself, as it does any module.
export GOTOOLCHAIN=go1.27.3 CGO_ENABLED=0
# Without optimisation the build is quicker, and the tests wait on the API server anyway.
export quickly='-gcflags=all=-N -l -dwarf=false'
