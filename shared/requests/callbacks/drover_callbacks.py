# What Drover calls to run callback plugins. Ansible is imported only once its output has somewhere to go.
import atexit, gc, io, os, signal, sys, tempfile, threading
from drover_ansible import has_ansible
from drover_host import settings


class Stop(BaseException):
    """Ends the run. Neither Ansible nor a plugin takes it for a fault that may be passed over."""

    def __init__(self, message, exit_code=1):
        super().__init__(message, exit_code)


class Unsupported(BaseException):
    """What a plugin has attempted, in words that follow its name."""


class Capture:
    """Collects what is written to a file descriptor, also by a plugin's child processes."""

    def __init__(self, descriptor):
        self.file = tempfile.TemporaryFile('a+b', buffering=0)
        self.taken = 0
        # Drover would take the end of the stream for trouble.
        self.original = os.dup(descriptor)
        os.dup2(self.file.fileno(), descriptor)

    def take(self):
        size = os.fstat(self.file.fileno()).st_size
        written = os.pread(self.file.fileno(), size - self.taken, self.taken)
        self.taken += len(written)
        return written


captures = []
state = {'calls': None}


def prepare(request, cwd, argv):
    """Whether there is an Ansible."""
    os.chdir(cwd)
    sys.argv = argv
    settings['keeps_display'] = True
    captures.extend([Capture(1), Capture(2)])
    return has_ansible


def load(given):
    from drover_callback_calls import Calls
    state['calls'] = Calls(given)
    loaded = state['calls'].load()
    # Drover gets the terminal's signals too, and decides what they mean for the run.
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda *_: None)
    return loaded


def finish():
    """Does what the end of the interpreter would: plugins count on it to send and to write what they hold."""
    for thread in threading.enumerate():
        if thread is not threading.current_thread() and not thread.daemon:
            thread.join(30)
    atexit._run_exitfuncs()
    for kept in gc.get_objects():
        if type(kept) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            try:
                kept.flush()
            except (OSError, ValueError):
                pass
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def serve(request, name, *arguments):
    """Gives the answer, what was printed to each stream meanwhile, and why the run must stop, if it must."""
    from drover_exchange import serving
    value = stop = None
    try:
        with serving(request):
            value = ({'load': load, 'finish': finish}.get(name) or getattr(state['calls'], name))(*arguments)
    except Stop as error:
        stop = list(error.args)
    sys.stdout.flush()
    sys.stderr.flush()
    return [value] + [capture.take() for capture in captures] + [stop]
