#!/usr/bin/env bash
# The GitHub Action's one step. action.yml gives it its inputs as variables.
set -euo pipefail

cli="$GITHUB_ACTION_PATH/dist/cli.js"
if [ ! -f "$cli" ]; then
  if ! node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 1000 + +b < 20019 ? 1 : 0)'; then
    echo '::error::Stillholds needs Node 20.19 or later. Put this step before one that sets up an older Node.'
    exit 2
  fi
  echo "::group::Build stillholds"
  (
    cd "$GITHUB_ACTION_PATH"
    # The bundler's binary is an optional package, which a job's own npm settings may leave out.
    npm ci --ignore-scripts --include=dev --include=optional --no-audit --no-fund
    npm run build -- --filter cli
  )
  echo "::endgroup::"
fi

case "${STILLHOLDS_STRICT:-false}" in
  true) flags=(--strict) ;;
  false) flags=() ;;
  *)
    echo '::error::The input "strict" takes "true" or "false".'
    exit 2
    ;;
esac

if [ -n "${STILLHOLDS_BASE:-}" ]; then
  if ! base=$(git rev-parse --quiet --verify --end-of-options "$STILLHOLDS_BASE^{commit}"); then
    # The default checkout has one commit. One more is enough to compare with.
    depth=()
    if [ "$(git rev-parse --is-shallow-repository)" = true ]; then depth=(--depth=1); fi
    if ! git fetch --quiet --no-tags ${depth[@]+"${depth[@]}"} -- origin "$STILLHOLDS_BASE"; then
      echo '::error::The base could not be fetched. Check out with fetch-depth: 0, or set "base" to "".'
      exit 2
    fi
    base=$(git rev-parse FETCH_HEAD)
  fi
  flags+=(--base "$base")
fi

stillholds() { node "$cli" "$@" ${flags[@]+"${flags[@]}"}; }

status=0
stillholds scan-rules --check --format github || status=$?
if [ -n "${STILLHOLDS_SARIF_FILE:-}" ]; then
  stillholds scan-rules --check --format sarif >"$STILLHOLDS_SARIF_FILE" || status=$?
fi
if [ -d "$(git rev-parse --show-toplevel)/.stillholds" ]; then
  stillholds check --no-write --format github || status=$?
fi
exit "$status"
