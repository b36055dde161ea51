# Connects host.py to Pyodide, and stands in for the parts of a system that it lacks.
# `warm_up` runs before a snapshot is taken, so it may keep nothing of JavaScript. `serve` runs in each interpreter.
import collections, contextlib, importlib, os, random, socket, subprocess, sys, tempfile, threading, time, types
import drover_host
from drover_on_stack import settle_in

sys.dont_write_bytecode = True
REMEDY = 'Give the stack a pythonLayer, or run without --stack.'


def account_module(name, fields, file):
    """`pwd` or `grp`, read from its file."""
    prefix, number = fields[0][:2], fields[2][3:]
    Entry = collections.namedtuple('struct_' + os.path.basename(file), fields)

    def entries():
        with open(file) as lines:
            rows = [line.rstrip('\n').split(':') for line in lines]
        read = dict(pw_uid=int, pw_gid=int, gr_gid=int, gr_mem=lambda names: names.split(',') if names else [])
        return [Entry(*(read.get(f, str)(text) for f, text in zip(fields, row))) for row in rows if len(row) == len(fields)]

    def finder(function, index, what):
        def find(wanted):
            for entry in entries():
                if entry[index] == wanted:
                    return entry
            raise KeyError('%s(): %s not found: %r' % (function, what, wanted))
        return find

    module = sys.modules[name] = types.ModuleType(name)
    for suffix, index, what in ('nam', 0, 'name'), (number, 2, number):
        setattr(module, 'get' + prefix + suffix, finder('get' + prefix + suffix, index, what))
    vars(module).update({'get%sall' % prefix: entries, Entry.__name__: Entry})


def warm_up(modules):
    sys.path[:] = [folder for folder in sys.path if folder] + os.environ['PYTHONPATH'].split(':')
    account_module('pwd', 'pw_name pw_passwd pw_uid pw_gid pw_gecos pw_dir pw_shell'.split(), '/etc/passwd')
    account_module('grp', 'gr_name gr_passwd gr_gid gr_mem'.split(), '/etc/group')
    for name in modules:
        # Whoever needs the module reports its fault.
        with contextlib.suppress(Exception):
            importlib.import_module(name)


class Unavailable(BaseException):
    """Not an Exception: a plugin that took it for an error of the system would go on with a wrong answer."""


class Conversation(drover_host.Conversation):
    """A request that was refused something fails, and asks nothing more, even if the plugin catches everything."""

    refusals = []

    def call(self, number, *request):
        self.refusals.append(None)
        try:
            super().call(number, *request)
        except Unavailable as refusal:
            super().send('failed', number, str(refusal))
        finally:
            self.refusals.pop()

    def send(self, *message):
        if self.refusals[-1]:
            raise self.refusals[-1]
        super().send(*message)


def refuse(cause):
    Conversation.refusals[-1] = Unavailable('%s %s' % (cause, REMEDY))
    raise Conversation.refusals[-1]


def withhold(what, owner, *names):
    def refused(*arguments, **keywords):
        refuse("The plugin %s, which a stack's Pyodide cannot do." % what)

    for name in names:
        setattr(owner, name, refused)


def withhold_what_is_missing():
    withhold('starts a program', subprocess.Popen, '__init__')
    withhold('starts a program', os, 'system', 'fork', 'forkpty', 'execv', 'execve', 'posix_spawn', 'posix_spawnp')
    withhold('starts a thread', threading.Thread, 'start')
    withhold('uses the network', socket.socket, '__init__')
    lookups = 'getaddrinfo getnameinfo gethostbyname gethostbyname_ex gethostbyaddr'.split()
    withhold('uses the network', socket, *lookups)


def become_own_process(system):
    """Interpreters that come from one snapshot must not share its random numbers or its temporary folders."""
    pid, uid, gid, host = system.pid, system.uid, system.gid, system.host
    os.getpid = lambda: pid
    os.getuid = os.geteuid = lambda: uid
    os.getgid = os.getegid = lambda: gid
    socket.gethostname = lambda: host
    random.seed()
    tempfile._name_sequence = None
    if 'ansible.constants' in sys.modules:
        os.makedirs(sys.modules['ansible.constants'].DEFAULT_LOCAL_TMP, 0o700, exist_ok=True)

    def sleep(seconds):
        if seconds < 0:
            raise ValueError('sleep length must be non-negative')
        system.sleep(seconds)

    # Pyodide's own spins.
    time.sleep = sleep


def serve(system):
    become_own_process(system)
    withhold_what_is_missing()
    settle_in(refuse)
    drover_host.Conversation = Conversation
    drover_host.serve(system.readLine, system.writeLine)
