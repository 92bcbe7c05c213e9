# shellcheck shell=bash
# Asks the program for its words, so that this stays right.
_fuselens() {
    local words='' before=''
    case $3 in
    --target) words='onnx ort-cpu ort-cuda ort-directml tensorrt' ;;
    --to) words='float16 int8 int4' ;;
    --weights) words='auto inside beside' ;;
    --check) words='matches model' ;;
    --fold) words='repeats modules' ;;
    --show | --hide)
        words='names shapes weights attributes shape-arithmetic quantisers'
        before=${2%"${2##*,}"}
        ;;
    --only | --skip | --with)
        words=$("$1" fusions | grep -o '^[a-z-]\+')
        before=${2%"${2##*,}"}
        ;;
    *)
        if [[ $2 == -* ]]; then
            words=$("$1" "${COMP_WORDS[@]:1:COMP_CWORD>1}" --help | grep -oE '^ +(-., +)?--[a-z-]+' | grep -oE -e '--[a-z-]+')
        elif ((COMP_CWORD == 1)); then
            words=$("$1" --help | sed -n '/^SUBCOMMANDS/,$ s/^  \([a-z]\+\) .*/\1/p')
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -P "$before" -W "$words" -- "${2#"$before"}")
}
complete -o default -F _fuselens fuselens
