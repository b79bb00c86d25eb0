# The file tools' side on a remote machine: OPERATION PATH ARGUMENT...
export LC_ALL=C
shopt -s dotglob nullglob
operation=$1 path=$2
shift 2

fail() { printf '%s' "$*" >&2; exit 1; }

# The host cannot see links here, so it judged the path as it is spelled.
refuse_link() {
  [[ -L $1 ]] || return 0
  fail "${PWD%/}/${1#./} is a symlink, so this is not the path that was approved; call the tool with the real path, $(readlink -f "$path")"
}

# enter FOLDER [make] goes down one name at a time, and stays in the last folder that exists.
enter() {
  local rest=${1#/}/ name want
  cd /
  while [[ ${rest%/} ]]; do
    name=${rest%%/*} rest=${rest#*/}
    want=${PWD%/}/$name
    refuse_link "./$name"
    if [[ ! -e ./$name ]]; then
      [[ $2 ]] || return 1
      mkdir "./$name" || exit
      created=1
    fi
    cd -P "./$name" 2>/dev/null || fail "$want is not a folder that can be entered"
    [[ $PWD = "$want" ]] || fail "$want was replaced; call the tool again"
  done
}

file=./${path##*/}

need_regular() {
  [[ ! -d $file ]] || fail "$path is a folder; list it with search_files and target \"files\""
  [[ -f $file ]] || fail "$path is a pipe, socket or device, not a regular file"
}

# Prints the size and the content, or "missing".
read_file() {
  enter "${path%/*}" && refuse_link "$file" && [[ -e $file ]] || { echo missing; return; }
  need_regular
  [[ -r $file ]] || fail "$path: permission denied"
  exec <"$file"
  refuse_link "$file"
  wc -c <"$file" || exit
  exec cat
}

digest() { if type -P sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi; }

# save SIZE OLD_SHA256 TEMP_NAME takes the content from stdin. There is no digest for a new file.
save() {
  local size=$1 old=$2 links=1
  temp=./$3
  enter "${path%/*}" make
  refuse_link "$file"
  trap 'rm -f "$temp"' EXIT
  if [[ $old ]]; then
    need_regular
    [[ -w $file ]] || fail "$path: permission denied"
    [[ -w . ]] || temp=${TMPDIR:-/tmp}/$3
    (umask 077; set -C; : >"$temp") || exit
    cp -p "$file" "$temp" 2>/dev/null # for the mode, and the owner if this user may
    read -r _ links _ < <(ls -ld "$file")
  fi
  head -c "$size" >"$temp" || exit
  (($(wc -c <"$temp") == size)) || fail "the content did not arrive whole, so nothing was written"
  sync "$temp" 2>/dev/null
  refuse_link "$file"
  if [[ $old ]]; then [[ $(digest <"$file") = "$old"* ]]; else [[ ! -e $file ]]; fi ||
    fail "another program changed it just now; read it again"
  trap '' TERM
  # Hard links and mount points need the same inode. The temporary file outlives a failure midway.
  if ((links > 1)) || [[ $temp != ./* ]] || ! mv -f "$temp" "$file" 2>/dev/null; then
    trap - EXIT
    cat "$temp" >"$file" || fail "the new content is in $temp"
    rm -f "$temp"
  fi
  echo "${created:-0}"
}

# Credentials are known by identity, so that another spelling or a link does not reveal one.
learn_credentials() {
  local name
  for name; do [[ ! -e $name ]] || credentials+=("$name"); done
}

hidden() {
  local name
  for name in "${credentials[@]}"; do [[ ! $1 -ef $name ]] || return 0; done
  return 1
}

covered() {
  local name=$1
  while [[ $name ]]; do
    ! hidden "$name" || return 0
    name=${name%/*}
  done
  return 1
}

# From here on, answers are records: a letter, a text and NUL.

# similar CREDENTIAL... names the nearest folder that exists, and what is in it.
similar() {
  local name
  learn_credentials "$@"
  enter "${path%/*}"
  covered "$PWD" && return
  printf 'p%s\0' "$PWD"
  for name in *; do hidden "$name" || printf 'f%s\0' "$name"; done
}

ignore_file() { [[ -f $2 && ! -L $2 ]] && printf '%s%s\0' "$1" "$(head -c 1048576 "$2")"; } 2>/dev/null

ignore_files() {
  if [[ -e $1/.git ]]; then ignore_file g "$1/.git/info/exclude" || printf 'g\0'; fi
  ignore_file i "$1/.gitignore"
}

list() {
  local name
  cd -P "$1" 2>/dev/null && [[ $PWD = "$1" && -r . ]] || { printf 'u\0'; return; }
  ignore_files .
  for name in *; do
    if [[ -L $name || $name = .git ]] || hidden "$name"; then :
    elif [[ -d $name ]]; then printf 'd%s\0' "$name"
    elif [[ -f $name ]]; then printf 'f%s\0' "$name"
    fi
  done
}

# Prints a file's name, then its numbered candidate lines, then an empty line.
candidates() {
  local head
  IFS= read -r -d '' -n 8000 head <"$1" && ((${#head} < 8000)) && return # a NUL: binary
  printf 'f%s\0' "$1"
  grep -anF "${options[@]}" "$1"
  echo
}

sift() {
  local name
  ((${#batch[@]})) || return
  while IFS= read -r name; do candidates "$name"; done < <(grep -lF "${options[@]}" "${batch[@]}")
  batch=()
}

# search CREDENTIAL... says what the path is, and then answers orders.
search() {
  local order
  learn_credentials "$@"
  enter "${path%/*}" && refuse_link "$file" && [[ -e $file ]] || { printf 'm\0'; return; }
  ! covered "$path" || fail "$path holds credentials, which are never searched"
  if [[ -d $file ]]; then printf 'd\0'; else need_regular; printf 'f\0'; fi
  while IFS= read -r -d '' order; do
    case $order in
      a*) ignore_files "${order:1}"; printf '.\0' ;;
      l*) list "${order:1}"; printf '.\0' ;;
      o*) options+=("${order:1}") ;;
      f*$'\n'*) sift; candidates "${order:1}" ;;
      f*) if [[ -r ${order:1} ]]; then batch+=("${order:1}"); else printf 'u\0'; fi; ((${#batch[@]} < 200)) || sift ;;
      .) sift; printf '.\0' ;;
    esac
  done
}

"$operation" "$@"
exit 0
