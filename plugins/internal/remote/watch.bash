# Runs one program on the other machine, and ends all that it started when the
# link goes. The caller defines $tag, $silence, $dir, $program and become().
# Nothing here is newer than bash 3.2.
#
# stdin has one order a line, and after "d" that many bytes of input;
# stdout and stderr are the program's own, with
# events between its output: \1, the tag, a space, words, a newline.
exec 4>&1 5>&2 >/dev/null 2>&1

event() { printf '\1%s %s\n' "$tag" "$*" >&5; }
# An event on both streams arrives after all output that came before it.
barrier() { event "$@" 5>&4; event "$@"; }
pause() { sleep "$1" || sleep 1; }

# The tag is kept in the limit on file locks, which Linux shows but does not
# enforce. Children inherit it through setsid, double forks and env -i.
tagged=
(ulimit -S -x "$tag" && grep -q "^Max file locks  *$tag " /proc/self/limits) && tagged=1

alive() {
  local stat threads=("/proc/$1/task"/*)
  read -r -d '' stat <"/proc/$1/stat"
  [[ $stat && (${stat##*) } != [ZX]* || ${#threads[@]} -gt 1) ]]
}

# Sets $found to what kill should be given, and fails if nothing is left.
members() {
  local file pid
  found=
  if [[ $tagged ]]; then
    for file in $(grep -ls "^Max file locks  *$tag " /proc/[0-9]*/limits); do
      pid=${file//[!0-9]/}
      alive "$pid" && found="$found $pid"
    done
  elif [[ $group ]] && kill -0 -- "-$group"; then
    found=-$group
  fi
  [[ $found ]]
}

# stop SIGNAL GRACE, in steps of 50 ms
stop() {
  local step
  members || return
  kill "-$1" -- $found
  kill -CONT -- $found
  for ((step = 0; step < $2 + 100; step++)); do
    pause 0.05
    members || return
    ((step + 1 < $2)) || kill -KILL -- $found
  done
}

# Whatever can block is done in the background, so that the end of stdin is always seen.
watch() {
  local LC_ALL=C order data count=-N
  ((BASH_VERSINFO[0] >= 5)) || count=-n # which reads a byte at a time
  trap '' HUP INT TERM PIPE
  while IFS= read -r -t "$silence" order; do
    case $order in
      d*)
        IFS= read -r -t "$silence" "$count" "${order:1}" data || break
        { printf %b "$data"; event taken; } &
        ;;
      e) exec >/dev/null ;;
      h) event here >/dev/null & ;;
      g*) group=${order:1}; echo ;;
      s*) stop ${order:1} >/dev/null & ;;
    esac
  done
  stop TERM 5
  wait
}

group=
program=$(type -P "$program") || { barrier refused program; exit; }
cd -- "$dir" || { barrier refused dir; exit; }
exec 6< <(watch)
watcher=$!
set -m
(
  [[ ! $tagged ]] || ulimit -S -x "$tag"
  read -r go || exit
  for name in $(compgen -A function); do export -fn "$name"; done
  become "$program"
) <&6 6<&- &
group=$!
set +m
exec 6<&-
barrier ready "$group"
wait "$group"
code=$?
if members && pause 0.03 && members; then
  set -- $found
  barrier exited "$code" "${1#-}"
  while members; do
    set -- $found
    pause 0.05
    while [[ $tagged ]] && alive "$1"; do pause 0.2; done
  done
fi
barrier gone "$code"
wait "$watcher" # a container may have no init to collect it
