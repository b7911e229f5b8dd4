#!/usr/bin/env bash
# Builds mcp-conform from the Action's own checkout, and hands over to the program in this folder.
# macOS runs this with Bash 3.2.
set -euo pipefail

give_up() {
  echo "::error title=mcp-conform::$1"
  echo verdict=error >>"$GITHUB_OUTPUT"
  exit 3
}

# actions/setup-go would change the PATH of the server and of all later steps, so this takes a Go that is there already.
# The runner's cache comes first: it has one where the PATH has none, and often a newer one.
go=$(command -v go || true)
for cached in "${RUNNER_TOOL_CACHE:-}"/go/1.{2[1-9],[3-9][0-9]}.*/*/bin/go{,.exe}; do
  if [ -x "$cached" ]; then go=$cached; fi
done
[ -n "$go" ] || give_up "This runner has no Go to build mcp-conform with. Add actions/setup-go before this step."

stamp='' ref=${MCP_CONFORM_ACTION_REF:-}
unset MCP_CONFORM_ACTION_REF
if [[ $ref =~ ^[A-Za-z0-9._-]+$ ]]; then
  stamp="-X github.com/mcp-conform/mcp-conform/internal/buildinfo.stamped=$ref"
fi

# The job's settings for Go are meant for the job's own code. With GOTOOLCHAIN=auto, an older Go fetches what go.mod asks for.
bin=$RUNNER_TEMP/mcp-conform-bin
echo "::group::Build mcp-conform"
built=true
env -u GOROOT -u GOOS -u GOARCH -u GOEXPERIMENT GO111MODULE=on GOFLAGS=-mod=readonly GOWORK=off GOTOOLCHAIN=auto CGO_ENABLED=0 \
  "$go" build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -ldflags "-s -w $stamp" -o "$bin/" ./cmd/mcp-conform ./internal/cli/action || built=false
echo "::endgroup::"
$built || give_up "mcp-conform could not be built. It needs Go 1.21 or later, and access to a Go module proxy."

exec "$bin/action"
