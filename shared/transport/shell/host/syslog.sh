# Writes _d_note to the host's own log, under the facility _d_facility. One logger serves a pair of collectors: it reads
# the FIFO ".5", which the first of them holds open, and so ends with that.
_d_tell() {
  [ -S /dev/log -o -S /var/run/syslog -o -S /var/run/log ] || return 0
  if [ "$_d_logging" != "$_d_log $_d_facility" ]; then
    _d_logging="$_d_log $_d_facility"
    (
      # shellcheck disable=SC2094 # Holding both ends keeps the opening from waiting.
      exec 7<>"$_d_j/$_d_log.5" <"$_d_j/$_d_log.5" >/dev/null 3<&- 4<&- 5<&- 6<&- 7>&- 8>&- 9>&-
      # A pipe that nobody empties would stop the shell in the end.
      logger -t drover -p $_d_facility.info || exec cat
    ) &
    _d_logger=$!
  fi
  printf '%s\n' "$_d_note" 1<>"$_d_j/$_d_log.5"
}
