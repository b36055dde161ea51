# Connects host.py to the standard streams of a process. What a plugin prints goes to standard error.
import atexit, gc, os, signal, socket, sys
import drover_host

sys.dont_write_bytecode = True
forks = set()


def leave(*_):
    """Without Drover nothing more may happen, not even in a plugin's `finally`. Ansible removes its folder at exit."""
    for pid in list(forks):
        end_fork(None, pid)
    if os.getpid() == first_pid:
        atexit._run_exitfuncs()
    os._exit(0)


def serve_streams(requests, replies):
    def write_line(line):
        try:
            replies.write(line + '\n')
            replies.flush()
        except OSError:
            leave()

    def read_line():
        try:
            return requests.readline() or leave()
        except OSError:
            leave()

    drover_host.serve(read_line, write_line)


def fork(request, address):
    """Starts a copy of this interpreter, which serves the Unix socket at `address`."""
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(address)
        # The collector would touch every object, and so make the system copy all memory.
        gc.freeze()
        pid = os.fork()
        if pid == 0:
            try:
                forks.clear()
                for stream in streams:
                    os.close(stream.fileno())
                serve_streams(link.makefile('r'), link.makefile('w'))
            finally:
                os._exit(1)
    forks.add(pid)
    return pid


def end_fork(request, pid):
    """Gives its exit code, or the negated signal. Until now nobody has waited for it, so its id is still its own."""
    forks.remove(pid)
    os.kill(pid, signal.SIGKILL)
    status = os.waitpid(pid, 0)[1]
    return os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)


first_pid = os.getpid()
# Ctrl-C reaches every process of the terminal, but it is for Drover to say what ends.
signal.signal(signal.SIGINT, lambda *_: None)
signal.signal(signal.SIGTERM, leave)
streams = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), 'w')
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
serve_streams(*streams)
