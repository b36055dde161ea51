# What "drover unlock" runs, after lock.sh. Only root and their owner can remove marks.
read -r _d_boot </proc/sys/kernel/random/boot_id
_d_marks
_d_survey - - && { echo 'Not locked.'; exit 0; }
set -- $_d_rivals
rm -f "$_d_k",* || sudo -n rm -f "$@"
for _d_x; do
  case $_d_x in *,hold,*) ;; *) continue; esac
  [ ! -e "$_d_x" ] || { echo 'Another account made the lock. Use --become, or log in as that account.'; exit 1; }
  _d_run=${_d_x#*+}
done
_d_run=${_d_run%%,*}
echo "Removed the lock of run ${_d_run%+*} (started by ${_d_run#*+})."
