# shellcheck shell=bash
# Creates the conda-forge environment that Fuselens builds in. Sourced by ./run.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/fuselens
micromamba_release=${FUSELENS_MICROMAMBA_RELEASE:-https://github.com/mamba-org/micromamba-releases/releases/latest/download}

say() { printf '==> %s\n' "$*" >&2; }

fail() {
    printf 'run: %s\n' "$*" >&2
    exit 1
}

# download URL FILE
download() {
    if command -v curl >/dev/null; then
        curl --fail --location --progress-bar --output "$2" "$1"
    elif command -v wget >/dev/null; then
        wget --quiet --show-progress --output-document "$2" "$1"
    else
        fail "downloading micromamba needs curl or wget; on Debian: apt install curl ca-certificates"
    fi || fail "cannot download $1"
}

# download_micromamba FILE
download_micromamba() {
    local platform published actual
    case $(uname -sm) in
    "Linux x86_64") platform=linux-64 ;;
    "Linux aarch64") platform=linux-aarch64 ;;
    *) fail "only Linux on x86-64 or AArch64 is supported, and this is $(uname -sm)" ;;
    esac
    say "Downloading micromamba"
    download "$micromamba_release/micromamba-$platform" "$1.part"
    download "$micromamba_release/micromamba-$platform.sha256" "$1.sha256"
    published=$(head -c 64 "$1.sha256")
    actual=$(sha256sum <"$1.part" | head -c 64)
    rm "$1.sha256"
    if [[ $actual != "$published" ]]; then
        rm "$1.part"
        fail "the downloaded micromamba does not have its published checksum, so it was discarded"
    fi
    chmod +x "$1.part"
    mv "$1.part" "$1"
}

# Prints the path of a program that can create the environment.
find_installer() {
    type -P micromamba || type -P mamba || type -P conda || {
        [[ -x $cache/micromamba ]] || download_micromamba "$cache/micromamba"
        echo "$cache/micromamba"
    }
}

# ensure_environment FILE [SCRIPT SETTINGS]: prints the folder of FILE's environment, which it creates the first time.
# SCRIPT then completes it, given that folder and the file SETTINGS.
ensure_environment() (
    set -e
    prefix=$cache/env-$(cat "$@" | sha256sum | head -c 16)
    mkdir -p "$cache"
    exec 9>"$cache/lock"
    flock 9
    # The mark is set last, so an interrupted set-up starts again.
    if [[ ! -f $prefix/.complete ]]; then
        installer=$(find_installer) || exit
        say "Installing the compiler and libraries in $prefix"
        rm -rf "$prefix"
        MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache/mamba} CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
            "$installer" env create --prefix "$prefix" --file "$1" >&2 || fail "$installer could not create $prefix"
        if (($# > 1)); then
            "$2" "$prefix" "$3" >&2 || fail "$2 could not complete $prefix"
        fi
        touch "$prefix/.complete"
    fi
    echo "$prefix"
)
