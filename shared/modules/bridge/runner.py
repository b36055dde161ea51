# The host's side of a Python module. It suits Python 3.6 and later.
#
# `once` reads a request from standard input and runs it. `serve` imports the base pack, detaches, and forks per
# request. A request is one line of JSON: the names of two packs, the module's name and its arguments.
#
# A server has two FIFOs. The client writes `?` to `requests` and waits for `ready` on `replies`; a server that is gone
# gives end of file instead, and nothing has run. The client then sends the request, its environment and its folder
# (each ended by NUL, and all by one more), and reads one line of JSON with the exit status and both streams.
import atexit, gc, importlib, json, os, runpy, select, signal, site, sys, tempfile, time, traceback, zlib

IDLE_SECONDS = 30
RUNNER = os.path.abspath(__file__)
HOME = os.path.dirname(RUNNER)


def link_missing(source, target):
    # Compiled files stay apart: two trees may hold different modules of one name.
    for name in set(os.listdir(source)) - {"__pycache__"}:
        shared, own = os.path.join(source, name), os.path.join(target, name)
        if not os.path.exists(own):
            os.symlink(shared, own)
        elif os.path.isdir(own):
            link_missing(shared, own)


def unpack(packs):
    """A folder with the files of the last pack, and links to those of the others."""
    tree = os.path.join(HOME, "tree-" + "-".join(packs))
    if not os.path.isdir(tree):
        draft = tempfile.mkdtemp(dir=HOME)
        with open(os.path.join(HOME, packs[-1]), "rb") as packed:
            files = json.loads(zlib.decompress(packed.read()).decode())
        for name, text in files.items():
            path = os.path.join(draft, name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(text.encode("latin-1"))
        if packs[:-1]:
            link_missing(unpack(packs[:-1]), draft)
        os.rename(draft, tree)
    return tree


def run_module(request):
    tree = unpack(request["packs"])
    sys.path.insert(0, tree)
    for name, module in list(sys.modules.items()):
        if name.split(".")[0] == "ansible" and "__path__" in vars(module) and module.__path__:
            module.__path__ = [os.path.join(tree, *name.split("."))]
    importlib.invalidate_caches()
    del sys.argv[1:]
    try:
        from ansible.module_utils import basic

        basic._ANSIBLE_ARGS = request["arguments"].encode()
        basic._ANSIBLE_PROFILE = "legacy"
        # A module that starts itself again under another Python looks for these.
        marks = {"_module_fqn": request["module"], "_modlib_path": tree}
        runpy.run_module(request["module"], marks, "__main__", alter_sys=True)
    except Exception as error:
        cause = "Task failed: Module failed: " + (str(error) or type(error).__name__)
        print("\n" + json.dumps({"failed": True, "msg": cause, "exception": traceback.format_exc()}))
        sys.exit(1)


def parse_environment(entries):
    return dict(entry.split(b"=", 1) for entry in entries if entry.find(b"=") > 0)


class Server:
    def __init__(self, folder, interpreter):
        self.folder = folder
        self.interpreter = interpreter
        with open("/proc/self/environ", "rb") as file:
            first = parse_environment(file.read().split(b"\0"))
        self.added = {name: value for name, value in os.environb.items() if name not in first}
        self.start = self.start_conditions(first)
        self.installed = self.installation()

    def start_conditions(self, environment):
        names = (b"PYTHON", b"LD_", b"LANG", b"LC_", b"HOME")
        if len(self.interpreter) > 1 or not os.path.isabs(self.interpreter[0]):
            names += (b"PATH",)
        return {name: value for name, value in environment.items() if name.startswith(names)}

    def installation(self):
        folders = getattr(site, "getsitepackages", list)() + [site.USER_SITE or "", sys.executable]
        return [os.path.exists(path) and os.stat(path).st_mtime_ns for path in folders]

    def listen(self):
        os.makedirs(self.folder, exist_ok=True)
        requests, replies = (os.path.join(self.folder, name) for name in ("requests", "replies"))
        for path in requests, replies:
            if os.path.exists(path):
                os.unlink(path)
            os.mkfifo(path, 0o600)
        self.requests = os.open(requests, os.O_RDWR)
        opener = os.open(replies, os.O_RDWR)
        self.replies = os.open(replies, os.O_WRONLY)
        os.close(opener)

    def detach(self):
        if os.fork():
            os._exit(0)
        os.setsid()
        os.chdir("/")
        self.wakeups, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.set_wakeup_fd(alarm)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.descriptors = self.requests, self.replies, self.wakeups, alarm

    def await_client(self):
        for _ in range(IDLE_SECONDS):
            if select.select([self.requests], [], [], 1)[0]:
                return os.read(self.requests, 1) == b"?"
            if not os.path.isdir(self.folder):
                break
        return False

    def await_readable(self, descriptor):
        """False if the client has gone."""
        poll = select.poll()
        poll.register(descriptor, select.POLLIN)
        poll.register(self.replies, 0)
        return all(ready != self.replies for ready, _ in poll.poll())

    def receive(self):
        data = bytearray()
        while not data.endswith(b"\0\0"):
            if not self.await_readable(self.requests):
                os._exit(0)
            data += os.read(self.requests, 65536)
        line, rest = bytes(data[:-2]).split(b"\n", 1)
        *entries, folder = rest.split(b"\0")
        return line, parse_environment(entries), folder

    def send(self, data):
        while data:
            data = data[os.write(self.replies, data):]

    def become_task(self, line, environment, folder, outputs):
        os.setpgid(0, 0)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for descriptor in self.descriptors:
            os.close(descriptor)
        for number, output in enumerate(outputs, 1):
            os.dup2(output.fileno(), number)
            output.close()
        os.chdir(folder)
        if self.start_conditions(environment) != self.start:
            with tempfile.TemporaryFile(dir=HOME) as request:
                request.write(line)
                request.seek(0)
                os.dup2(request.fileno(), 0)
            os.execvpe(self.interpreter[0], self.interpreter + [RUNNER, "once"], environment)
        os.environb.clear()
        os.environb.update(self.added)
        os.environb.update(environment)
        time.tzset()

    def await_task(self, task):
        while self.await_readable(self.wakeups):
            os.read(self.wakeups, 512)
            ended, status = os.waitpid(task, os.WNOHANG)
            if ended:
                return os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
        # The task's timeout killed the client.
        os.killpg(task, signal.SIGKILL)
        os._exit(0)

    def serve(self):
        """Returns only in a forked task, with its request."""
        # A package installed since the start may need a fresh interpreter to be seen.
        while self.await_client() and self.installation() == self.installed:
            self.send(b"ready\n")
            line, environment, folder = self.receive()
            outputs = [tempfile.TemporaryFile(dir=HOME) for _ in range(2)]
            task = os.fork()
            if task == 0:
                self.become_task(line, environment, folder, outputs)
                return line
            reply = [self.await_task(task)]
            for output in outputs:
                with output:
                    output.seek(0)
                    reply.append(output.read().decode("latin-1"))
            self.send(json.dumps(reply).encode() + b"\n")
        os._exit(0)


def spare_at_exit(modules):
    """Python then ends a task by clearing only what the task made. Clearing the rest would copy the server's memory."""
    def forget():
        for name in set(modules) - {"sys", "builtins", "__main__"}:
            sys.modules.pop(name, None)

    # A frozen cycle is never collected.
    modules["cycle"] = modules
    atexit.register(forget)
    getattr(gc, "freeze", list)()


def warm_request(folder, base, *interpreter):
    os.closerange(3, 256)
    sys.path.insert(0, unpack([base]))
    importlib.import_module("ansible.module_utils.basic")
    del sys.path[0]
    server = Server(folder, list(interpreter))
    server.listen()
    server.detach()
    spare_at_exit(dict(sys.modules))
    return server.serve()


if sys.path and os.path.realpath(sys.path[0]) == os.path.realpath(HOME):
    del sys.path[0]
run_module(json.loads(warm_request(*sys.argv[2:]) if sys.argv[1] == "serve" else sys.stdin.buffer.read()))
