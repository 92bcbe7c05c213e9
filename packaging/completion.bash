# shellcheck shell=bash
# Asks the program for its words, so that this stays right.
_fuselens() {
    local words='' before=''
    case $3 in
    --target) words='onnx openvino ort-coreml ort-cpu ort-cuda ort-directml ort-qnn ort-webgpu tensorrt' ;;
    --only | --skip | --with)
        words=$("$1" fusions | grep -o '^[a-z-]\+')
        before=${2%"${2##*,}"}
        ;;
    *)
        if [[ $2 == -* ]]; then
            words=$("$1" "${COMP_WORDS[@]:1:COMP_CWORD>1}" --help | grep -oE '^ +(-., +)?--[a-z-]+' | grep -oE -e '--[a-z-]+')
        elif [[ $3 == --* ]]; then
            words=$("$1" "${COMP_WORDS[1]}" --help | sed -n "s/^ *$3 [^ ]*{\(.*\)}.*/\1/p" | tr , ' ')
            before=${2%"${2##*,}"}
        elif ((COMP_CWORD == 1)); then
            words=$("$1" --help | sed -n '/^SUBCOMMANDS/,$ s/^  \([a-z]\+\) .*/\1/p')
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -P "$before" -W "$words" -- "${2#"$before"}")
}
complete -o default -F _fuselens fuselens
