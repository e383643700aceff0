# shellcheck shell=bash
# The words come from the program itself, so they are always those that it takes.
_imgcheck() {
  local current=$2 words
  case $3 in
    --target) words=$("$1" targets | awk 'NF && !/^(GPU|instance type) / { print tolower($1) }') ;;
    --format) words="text json junit sarif markdown html" ;;
    --fail-on) words="error warning never" ;;
    --probe) words="off quick full" ;;
    explain) words=$("$1" explain | cut -d : -f 1) ;;
    *)
      if [[ $current == -* ]]; then
        words=$("$1" --help | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')
      elif ((COMP_CWORD == 1)); then
        words=$("$1" --help | sed -nE 's/^  imgcheck \[?([a-z]+).*/\1/p' | uniq)
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$current")
}
complete -o default -F _imgcheck imgcheck
