# Looks, from a second shell, at what a change has printed so far. The change's own shell does nothing for this.

# Arguments: log, where the change's part starts, the log's length, bytes seen, most bytes, a word if none may be left out.
_d_excerpt() {
  _d_n=$(($3 - $2 - $4)) _d_x=$4
  [ $_d_n -le $5 ] || { [ -n "$6" ] || _d_x=$(($4 + _d_n - $5)); _d_n=$5; }
  echo $_d_x
  [ $_d_n -le 0 ] || tail -c +$(($2 + _d_x + 1)) "$1" | head -c $_d_n
}
# Arguments: entry, bytes seen of its output and of its errors, then the last two of _d_excerpt.
_d_peek() {
  _d_l=
  [ ! -s "$_d_j/logs" ] || while read -r _d_x; do case $_d_x in *" $1") _d_l=$_d_x; esac; done <"$_d_j/logs"
  [ -n "$_d_l" ] || { _d_end absent; return; }
  # shellcheck disable=SC2046 # Each of the two lines has nine words, and the fifth is the length.
  set -- $2 $3 $4 "$5" $_d_l $(cd "$_d_j" && LC_ALL=C BLOCK_SIZE=1 LS_BLOCK_SIZE=1 TIME_STYLE=locale exec ls -ln ${_d_l%% *}.err ${_d_l%% *}.out)
  [ $# = 26 ] || { _d_end absent; return; }
  _d_begin
  _d_excerpt "$_d_j/$5.out" $6 ${22} $1 $3 $4
  _d_end stderr
  _d_excerpt "$_d_j/$5.err" $7 ${13} $2 $3 $4
  _d_end 'done 0'
}
# The same of a job. Arguments: the files of its output and of its errors, bytes seen of each, most bytes.
_d_peek_files() {
  _d_l=$({ wc -c <"$1" && wc -c <"$2"; } 2>/dev/null) || { _d_end absent; return; }
  # shellcheck disable=SC2086 # Two numbers.
  set -- "$@" $_d_l
  _d_begin
  _d_excerpt "$1" 0 $6 $3 $5 ''
  _d_end stderr
  _d_excerpt "$2" 0 $7 $4 $5 ''
  _d_end 'done 0'
}
