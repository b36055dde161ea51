# Notices when a plugin acts on the controller, and gives each task the fresh process that Ansible would.
import contextlib, os, sys

WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
OUTSIDE = frozenset('os.exec os.fork os.posix_spawn os.system subprocess.Popen socket.connect socket.sendto'.split())
# For each event, which of its arguments are the paths that it changes, and which names a folder that they are in.
CHANGES = {
    'open': ((0,), None),
    'os.chmod': ((0,), 2),
    'os.chown': ((0,), 3),
    'os.link': ((1,), 3),
    'os.mkdir': ((0,), 2),
    'os.remove': ((0,), 1),
    'os.rename': ((0, 1), 3),
    'os.rmdir': ((0,), 1),
    'os.symlink': ((1,), 2),
    'os.truncate': ((0,), None),
    'shutil.rmtree': ((0,), 1),
    'sqlite3.connect': ((0,), None),
}


class Watch:
    """Calls `announce` before the first thing that a plugin does outside its own temporary files."""

    current = None

    def __init__(self, announce, scratch):
        self.announce, self.scratch = announce, [os.devnull, '/dev/stdout', '/dev/stderr', *scratch]

    def is_scratch(self, path):
        path = os.path.abspath(os.fsdecode(path))
        return '__pycache__' in path or any(path == own or path.startswith(own + os.sep) for own in self.scratch)

    def is_effect(self, event, arguments):
        if event in OUTSIDE:
            return True
        if event.startswith('tempfile.'):
            self.scratch.append(os.path.abspath(os.fsdecode(arguments[0])))
            return False
        places, folder = CHANGES[event]
        # What is open already was judged then, and `rmtree` has named its folder.
        if isinstance(arguments[0], int) or (folder is not None and arguments[folder:] not in ((), (-1,), (None,))):
            return False
        if event == 'open' and not arguments[2] & WRITES:
            return False
        if event in ('open', 'os.mkdir') and os.path.isdir(arguments[0]):
            return False
        return not all(self.is_scratch(arguments[place]) for place in places)


WATCHED = OUTSIDE | set(CHANGES) | {'tempfile.mkstemp', 'tempfile.mkdtemp'}


def audit(event, arguments):
    watch = event in WATCHED and Watch.current
    if watch and watch.is_effect(event, arguments) and watch.announce:
        announce, watch.announce = watch.announce, None
        announce()


@contextlib.contextmanager
def watching(announce, scratch):
    Watch.current = Watch(announce, scratch)
    try:
        yield
    finally:
        Watch.current = None


@contextlib.contextmanager
def leaving_no_trace(pristine):
    environment, folder, mask = dict(os.environ), os.getcwd(), os.umask(0o077)
    os.umask(mask)
    try:
        yield
    finally:
        pristine.restore()
        if os.environ != environment:
            os.environ.clear()
            os.environ.update(environment)
        os.chdir(folder)
        os.umask(mask)


sys.addaudithook(audit)
