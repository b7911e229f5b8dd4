#!/usr/bin/env bash
# Puts the mcp-conform of the Action's ref into $RUNNER_TEMP/mcp-conform-bin. macOS runs this with Bash 3.2.
#
#   install.sh find        keeps the binary of an earlier step, or downloads the release's; else it outputs a cache key
#   install.sh build KEY   builds the binary from the Action's checkout
set -euo pipefail

bin=$RUNNER_TEMP/mcp-conform-bin

# The runner unpacks an action in _actions/OWNER/REPOSITORY/REF. Inside another action, github.action_ref is the outer one's.
repository='' ref=''
if [[ ${GITHUB_ACTION_PATH//\\//} =~ /_actions/([^/]+/[^/]+)/([A-Za-z0-9._-]+)$ ]]; then
  repository=${BASH_REMATCH[1]} ref=${BASH_REMATCH[2]}
fi

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)
sum() { "${sha256[@]}" | cut -d ' ' -f 1; }

give_up() {
  echo "::error title=mcp-conform::$1"
  exit 3
}

# A branch moves, so the key goes by the files. With `uses: ./` the folder also has some that Go does not read.
sum_of_checkout() {
  cd "$GITHUB_ACTION_PATH" &&
    find . \( -name '.?*' -o -name node_modules -o -name testdata \) -prune -o -type f -exec "${sha256[@]}" {} + | LC_ALL=C sort | sum
}

fetch() { curl --fail --silent --show-error --location --retry 2 --connect-timeout 20 --max-time 300 --output "$2" "$1/$2"; }

# It leaves $bin empty where the ref has no release, or the release is out of reach.
download() {
  [[ $ref =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]] || return 0
  case $RUNNER_ARCH in
  X64) arch=amd64 ;;
  ARM64) arch=arm64 ;;
  *) return 0 ;;
  esac
  case $RUNNER_OS in
  Linux) archive=mcp-conform_linux_$arch.tar.gz binary=mcp-conform unpack=(tar -xzf) ;;
  macOS) archive=mcp-conform_darwin_$arch.tar.gz binary=mcp-conform unpack=(tar -xzf) ;;
  *) archive=mcp-conform_windows_$arch.zip binary=mcp-conform.exe unpack=(unzip -q) ;;
  esac
  cd "$(mktemp -d "$RUNNER_TEMP/mcp-conform-release-XXXXXX")"
  release=$GITHUB_SERVER_URL/$repository/releases/download/$ref
  if ! { fetch "$release" checksums.txt && fetch "$release" "$archive"; }; then
    echo "$release has no binary to download, so mcp-conform comes from the cache or is built."
    return
  fi
  grep -Fqx "$(sum <"$archive")  $archive" checksums.txt || give_up "$release/$archive does not match its sum in checksums.txt, so it was not run."
  "${unpack[@]}" "$archive" "$binary" || give_up "$archive could not be unpacked."
  mv "$binary" "$bin/"
  echo "$key" >"$bin/key"
}

find_binary() {
  files=$(sum_of_checkout) || give_up "The Action's files could not be summed. It needs find, sort, and sha256sum or shasum."
  key=mcp-conform-$RUNNER_OS-$RUNNER_ARCH-$ref-$files
  has_binary && return
  rm -rf "$bin"
  mkdir "$bin"
  download
  has_binary || echo "key=$key" >>"$GITHUB_OUTPUT"
}

has_binary() { grep -Fqsx "$key" "$bin/key"; }

build() {
  # actions/setup-go would change the PATH of the server and of all later steps, so this takes a Go that is there already.
  # The runner's cache comes first: it has one where the PATH has none, and often a newer one.
  go=$(command -v go || true)
  for cached in "${RUNNER_TOOL_CACHE:-}"/go/1.{2[1-9],[3-9][0-9]}.*/*/bin/go{,.exe}; do
    if [ -x "$cached" ]; then go=$cached; fi
  done
  [ -n "$go" ] || give_up "This runner has no Go to build mcp-conform with. Add actions/setup-go before this step."

  # The job's settings for Go are meant for the job's own code. With GOTOOLCHAIN=auto, an older Go fetches what go.mod asks for.
  echo "::group::Build mcp-conform"
  built=true
  env -u GOROOT -u GOOS -u GOARCH -u GOEXPERIMENT GO111MODULE=on GOFLAGS=-mod=readonly GOWORK=off GOTOOLCHAIN=auto CGO_ENABLED=0 \
    "$go" build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -o "$bin/" \
    -ldflags "-s -w -X github.com/mcp-conform/mcp-conform/internal/buildinfo.stamped=$ref" ./cmd/mcp-conform || built=false
  echo "::endgroup::"
  $built || give_up "mcp-conform could not be built. It needs Go 1.21 or later, and access to a Go module proxy."
  echo "$1" >"$bin/key"
}

case $1 in
find) find_binary ;;
build) build "$2" ;;
esac
