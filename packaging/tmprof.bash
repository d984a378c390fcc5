# shellcheck shell=bash
# Bash completion for tmprof. Commands and options come from the program's --help, so they match its version.

_tmprof() {
  local program=${1/#\~/$HOME} word=$2 command=()
  ((COMP_CWORD > 1)) && command=("${COMP_WORDS[1]}")

  local choices
  if [[ $word == -* ]]; then
    # "  -o,--output DIR             Folder for the report"
    choices=$("$program" "${command[@]}" --help 2>/dev/null | sed -nE 's/^ {2,10}(-[[:alnum:]], *)?(--[[:alnum:]-]+).*/\2/p')
  elif ((COMP_CWORD == 1)); then
    # "  report                      Diagnose one incident"
    choices=$("$program" --help 2>/dev/null | sed -nE '/^Commands:/,/^$/s/^  ([a-z-]+) .*/\1/p')
  else
    return 0 # bash goes on to file names
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -o bashdefault -F _tmprof tmprof
