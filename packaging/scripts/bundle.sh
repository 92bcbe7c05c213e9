#!/usr/bin/env bash
# bundle.sh BUILD_FOLDER ENVIRONMENT PREFIX: installs Fuselens with all that it needs but the C library.
set -euo pipefail

packaging=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build=$1 environment=$(readlink -f "$2")
mkdir -p "$3"
prefix=$(readlink -f "$3")
own=$prefix/lib/fuselens
licences=$prefix/share/doc/fuselens/licences
plugins=(platforms/libq{xcb,wayland,offscreen}.so iconengines/libqsvgicon.so imageformats/libq{svg,jpeg,webp,gif}.so
    platforminputcontexts/lib{compose,ibus}platforminputcontextplugin.so platformthemes/libqxdgdesktopportal.so
    wayland-decoration-client/libbradient.so wayland-shell-integration/libxdg-shell.so)

# Prints the environment's files that the program needs, relative to it.
needed_files() {
    printf 'lib/qt6/plugins/%s\n' "${plugins[@]}"
    ldd "$build/bin/fuselens" "$build"/lib/fuselens/fuselens-{checker,runner,media} "${plugins[@]/#/$environment/lib/qt6/plugins/}" |
        sed -n 's/.* => \(.*\) (0x.*/\1/p' | xargs -d '\n' realpath --no-symlinks --relative-base="$environment" |
        grep -v '^/' | sort -u
    echo fonts/DejaVuSans.ttf
}

# field RECORD NAME: a string from the record of an installed package.
field() { sed -n "s/^ *\"$2\": \"\(.*\)\",\?\$/\1/p" "$1" | head -n 1; }

# texts_of RECORD: the folder of a package's licences.
texts_of() { echo "$(field "$1" extracted_package_dir)/info/licenses"; }

# copy_licence RECORD
copy_licence() {
    local name texts
    name=$(field "$1" name)
    texts=$(texts_of "$1")
    # These packages leave the text to another.
    case $name in
    libfreetype6) texts=$(texts_of "$environment"/conda-meta/freetype-[0-9]*.json) ;;
    libgcc | libgomp | libstdcxx) texts=$environment/share/licenses/gcc-libs ;;
    esac
    echo "$name $(field "$1" version): $(field "$1" license)" >>"$licences/README"
    if [[ -d $texts ]]; then
        cp -r "$texts" "$licences/$name"
    else
        echo "Warning: the package $name came without the text of its licence." >&2
    fi
}

# The program's own help, as a manual page.
manual_page() {
    local program=$prefix/bin/fuselens command
    printf '.TH FUSELENS 1 "" "%s"\n.SH NAME\nfuselens \\- inspect and fuse ONNX graphs\n' "$("$program" --version)"
    for command in '' $("$program" --help | sed -n '/^SUBCOMMANDS/,$ s/^  \([a-z]\+\) .*/\1/p'); do
        printf '.SH "%s"\n.nf\n' "${command:+FUSELENS }$(tr '[:lower:]' '[:upper:]' <<<"${command:-DESCRIPTION}")"
        "$program" ${command:+"$command"} --help | sed "s|$program|fuselens|; s/-/\\\\-/g; s/^/\\\\\&/"
        echo .fi
    done
}

rm -rf "$own" "$licences"
cmake --install "$build" --prefix "$prefix" --strip >/dev/null
for file in "$prefix/bin/fuselens" "$own"/*fuselens*; do
    cmake -DFILE="$file" -P "$packaging/scripts/relative_rpath.cmake" >/dev/null
done
mkdir -p "$licences" "$prefix/share/man/man1"
cp "$packaging/fonts.conf" "$own"
mapfile -t files < <(needed_files)
# The copies keep their places relative to lib/, which is how they find each other.
for file in "${files[@]}"; do
    install -D -m 644 "$environment/$file" "$own/${file#lib/}"
done
for file in "$own"/libonnx{,_proto}.so*; do
    cmake -DFILE="$file" -P "$packaging/scripts/relative_rpath.cmake" >/dev/null
done
cp -r "$environment"/share/added-licences/* "$licences"
# These belong to packages too: the headers that are compiled in, and the file behind another package's link.
others=(include/CLI/CLI.hpp include/nlohmann/json.hpp include/inja/inja.hpp include/utf8.h lib/libgomp.so.1.0.0)
wanted=$(printf '"%s"\n' "${files[@]}" "${others[@]}" | grep -v libonnx)
grep -lF "$wanted" "$environment"/conda-meta/*.json | while read -r record; do copy_licence "$record"; done
# Qt's LGPL and GCC's runtime exception both add to the GPL, whose text neither package has.
cp "$(texts_of "$environment"/conda-meta/ld_impl_*.json)/COPYING3" "$licences/GPL-3.0.txt" ||
    echo "Warning: the text of the GPL is missing." >&2
manual_page | gzip -9n >"$prefix/share/man/man1/fuselens.1.gz"
echo "Installed $prefix/bin/fuselens, with $(du -sm --apparent-size "$own" | cut -f 1) MB of libraries." >&2
