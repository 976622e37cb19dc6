# shellcheck shell=bash
# A small stand-in for Kaldi's parse_options.sh: `--some-name value` sets a declared $some_name.
while [[ ${1:-} == --* ]]; do
  option=${1#--}
  option=${option//-/_}
  if [ $# -lt 2 ] || ! declare -p "$option" > /dev/null 2>&1; then
    echo "$0: invalid option $1" >&2
    exit 1
  fi
  printf -v "$option" %s "$2"
  shift 2
done
