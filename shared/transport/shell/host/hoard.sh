# Takes in large input, in pieces that are removed as they are read, so that the copy needs hardly more room than
# the file. Arguments: bytes, bytes in a piece, the folder that it is bound for.
_d_hoard() {
  _d_x=$3
  while [ ! -d "$_d_x" -a "$_d_x" != "${_d_x%/*}" ]; do _d_x=${_d_x%/*}; done
  [ -d "$_d_x" ] && _d_held=$(mktemp -d "$_d_x/.drover-XXXXXXXXXXXXXXXX") || _d_held=$(_d_scratch "$_d_j/tmp") ||
    _d_quit cramped
  _d_pieces= _d_n=$1
  while [ $_d_n -gt 0 ]; do
    _d_take $((_d_n < $2 ? _d_n : $2)) >"$_d_held/$_d_n" || _d_quit cramped
    _d_pieces="$_d_pieces $_d_n" _d_n=$((_d_n - $2))
  done
  _d_whole
  true >"$_d_w.pid"
}
_d_unhoard() {
  for _d_n in $_d_pieces; do
    # The script must not take a part of its input for all of it.
    [ -s "$_d_held/$_d_n" ] || { read -r _d_p <"$_d_w.pid" || { sleep 1; read -r _d_p <"$_d_w.pid"; }; kill -KILL $_d_p; }
    cat "$_d_held/$_d_n" && rm -f "$_d_held/$_d_n" || break
  done
  rm -rf "$_d_held"
}
