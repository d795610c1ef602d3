# Completion for tpimport in bash, and in zsh after bashcompinit.
_tpimport() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
  local options='--inodes --kallsyms --arch --from --to --strict --threads --temp-dir --quiet --help'
  local tables='--top --section --fields --csv --json'
  case ${COMP_WORDS[1]} in
  query) options+=' --file' ;;
  report) options+=" $tables --thread --process --by-thread --html --folded --force" ;;
  diff) options+=" $tables --threshold" ;;
  dump) ;;
  *) options+=' --force --print-sample --version' ;;
  esac
  if [[ $word == -* ]]; then
    choices=$options
  elif [[ $previous == --arch ]]; then
    choices='x86_64 aarch64 arm x86 riscv64 ppc64le s390x'
  elif ((COMP_CWORD == 1)); then
    choices='report query diff dump'
  elif [[ ${COMP_WORDS[1]} == report && $COMP_CWORD == 3 && $previous != -* ]]; then
    choices='iowait tasks locks syscalls'
  fi
  mapfile -t COMPREPLY < <(
    compgen -W "$choices" -- "$word"
    ((COMP_CWORD == 1)) && compgen -f -- "$word"
  )
}
complete -o default -o filenames -F _tpimport tpimport
