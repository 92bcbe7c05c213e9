#!/usr/bin/env bash
# lint.sh BUILD_FOLDER ENVIRONMENT CACHE_FOLDER: checks all code. Called by ./run lint, with a build folder
# that compiles each file alone.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
export build=$1 environment=$2 clean=$3
mkdir -p "$clean"

# Runs clang-tidy on one file, unless it was clean with the same flags, checks and project headers.
tidy() {
    set -euo pipefail
    local entry object key
    entry=$(grep -F -e "-c $PWD/$1\"" -e "-c \\\"$PWD/$1\\\"" "$build/compile_commands.json") || {
        echo "$1 is in no build target" >&2
        return 1
    }
    object=$(sed -E 's/.* -o ([^ ]+) .*/\1/; q' <<<"$entry")
    key=$({
        echo "${entry//"$PWD"/}"
        cat .clang-tidy tests/.clang-tidy "$1"
        awk -F '\t' -v object="$object" '$1 == object { print $2 }' "$build/headers" | sort -u | xargs -r -d '\n' cat
    } | sha256sum | head -c 64)
    [[ -f $clean/$key ]] && return
    echo "clang-tidy $1"
    clang-tidy --quiet -p "$build" --extra-arg="-isystem$environment/include" "$1" 2> >(grep -v 'warnings\? generated' >&2) || return 1
    touch "$clean/$key"
}
export -f tidy

find app core docs ui tests \( -name '*.cpp' -o -name '*.h' \) -exec clang-format --dry-run --Werror {} +
find run .ci/run packaging tests -type f \( -name run -o -name '*sh' \) -exec shellcheck --external-sources {} +
ruff check --no-cache --quiet core packaging python tests
ruff format --no-cache --quiet --check core packaging python tests
mypy --cache-dir "$clean/mypy" --no-error-summary core/run/runtime core/run/inputs packaging/scripts tests/benchmarks
mypy --cache-dir "$clean/mypy" --no-error-summary --strict --python-executable "$FUSELENS_PYTHON" --python-version 3.10 python/fuselens

# Each object with each of the project's files that it reads. In Make's format, a space in a path has a backslash.
# The scan fails for sources that only a build generates. If it does for one of ours, so will clang-tidy.
{ clang-scan-deps -j "$(nproc)" -compilation-database "$build/compile_commands.json" 2>/dev/null || true; } |
    sed 's/\\ /\x01/g' | awk -v root="${PWD// /$'\x01'}/" '
        /^[^ ]/ { object = substr($1, 1, length($1) - 1) }
        { for (i = 1; i <= NF; ++i) if (index($i, root) == 1 && $i !~ /\.moc$/) print object "\t" $i }' |
    tr '\001' ' ' >"$build/headers"
# shellcheck disable=SC2016  # $1 belongs to the inner shell
find app core docs ui tests -name '*.cpp' | sort | xargs -P "$(nproc)" -n 1 bash -c 'tidy "$1"' tidy
echo "Lint is clean."
