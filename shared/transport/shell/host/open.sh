# Arguments: name, epoch, the user's choice of folder, whether to create that. The home folder comes late, as tasks
# often manage all of it.
_d_open() {
  # shellcheck disable=SC2088 # It looks for a tilde that nobody has expanded.
  case $3 in '~' | '~/'*) set -- "$1" $2 "$HOME${3#?}" $4; esac
  [ -z "$3" -o -z "$4" -o -d "$3" ] || mkdir -p "$3"
  _d_x=$3
  while [ ! -e "$_d_x" -a "$_d_x" != "${_d_x%/*}" ]; do _d_x=${_d_x%/*}; done
  for _d_x in "$_d_x" /var/lib /var/tmp "$HOME" /tmp /dev/shm; do
    [ -d "$_d_x" -a -w "$_d_x" ] || continue
    case $_d_x in /*) ;; *) _d_x=$PWD/$_d_x; esac
    _d_j=$_d_x/$1
    mkdir -m 700 "$_d_j" "$_d_j/tmp" && echo $2 >"$_d_j/epochs" &&
      { [ "$_d_x" != /var/tmp ] || { chmod u+x "$_d_j/epochs" && [ -x "$_d_j/epochs" ]; }; } ||
      { rm -rf "$_d_j"; continue; }
    set --
    for _d_e in "$_d_x"/.drover-????????????????; do
      [ "$_d_e" = "$_d_j" -o ! -O "$_d_e" -o -L "$_d_e" ] || set -- "$@" "$_d_e"
    done
    # Older than the 7 days that a run may last.
    [ $# = 0 ] || find "$@" -prune -mtime +7 -exec rm -rf {} + >/dev/null
    _d_end 'done 0' "$_d_boot$_d_nl$_d_j"
    return
  done
  _d_end homeless
}
