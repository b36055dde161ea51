# Turns a run's events into the calls that Ansible makes. Ansible's own code chooses, loads and calls the plugins.
import collections, contextlib, os, sys
from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.executor.stats import AggregateStats
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.playbook.included_file import IncludedFile
from ansible.playbook.play_context import PlayContext
from ansible.plugins.loader import callback_loader
from ansible.utils.context_objects import CLIArgs
from ansible.utils.display import Display
from drover_callback_objects import RunPlaybook, make_play, make_result, make_task, picture
from drover_callback_variables import RunInventory, RunVariables
from drover_callbacks import Stop, Unsupported
from drover_exchange import add_folders, for_ansible, new_loader

RESULT_CALLS = {'ok': 'ok', 'changed': 'ok', 'skipped': 'skipped', 'failed': 'failed', 'unreachable': 'unreachable'}
STATS = {'ok': 'ok', 'changed': 'changed', 'unreachable': 'dark', 'failures': 'failures', 'skipped': 'skipped',
         'rescued': 'rescued', 'ignored': 'ignored'}
# The parts of Ansible that Drover replaces, so that a patch to them would do nothing.
REPLACED = tuple('ansible.' + name for name in (
    'executor.task_executor', 'executor.play_iterator', 'executor.playbook_executor', 'executor.module_common',
    'plugins.strategy', 'plugins.action', 'plugins.connection', 'plugins.become', 'plugins.lookup', 'vars.', 'template'))


class Guarded:
    """Something that Drover does not read back, so that a plugin must leave it as it is."""

    def __init__(self, what, look):
        self.what, self.look, self.before = what, look, look()

    def check(self):
        now = self.look()
        if now != self.before:
            names = sorted(str(name) for name in {*now, *self.before} if now.get(name, self) != self.before.get(name, self))
            raise Unsupported('changes %s (%s)' % (self.what, ', '.join(names)))


def file_of(plugin):
    return plugin._original_path


def patched_by(files):
    """The name of a function of the replaced parts that one of the files has put its own in place of."""
    for name, module in list(sys.modules.items()):
        if name.startswith(REPLACED):
            for owner in [module] + [member for member in vars(module).values() if isinstance(member, type)]:
                for key, member in vars(owner).items():
                    file = getattr(getattr(member, '__code__', None), 'co_filename', None)
                    if file in files and getattr(owner, '__module__', name).startswith(REPLACED):
                        return file, '%s.%s' % (owner.__name__, key)


class Calls:
    def __init__(self, given):
        self.given, self.plugins = given, []
        context.CLIARGS = CLIArgs(given['commandLine'])
        display = Display()
        display.verbosity, display.columns = context.CLIARGS['verbosity'], given['width']
        self.loader = new_loader(given['cwd'])
        self.inventory = RunInventory(self.loader, given['sources'], context.CLIARGS['subset'])
        self.variables = RunVariables(self.loader, self.inventory, for_ansible(given['extraVars']))
        self.book = self.play = self.play_index = self.last_task = None
        self.tasks, self.identities, self.unannounced = {}, {}, {}
        self.occurrences, self.retries = collections.Counter(), collections.Counter()
        self.guarded = {
            'environment': Guarded('the environment', lambda: dict(os.environ)),
            'options': Guarded("the command line's options", lambda: picture(dict(context.CLIARGS))),
            'extra': Guarded('the extra variables', lambda: picture(self.variables.extra_vars)),
        }

    @contextlib.contextmanager
    def blaming(self, files):
        subject = 'The callback plugin ' + ' or '.join(files) if files else 'A callback plugin'
        try:
            yield
        except Unsupported as error:
            raise Stop('%s %s. Drover cannot honour that, so the run stops.' % (subject, error))
        except SystemExit as error:
            code, words = (error.code or 0, '.') if isinstance(error.code or 0, int) else (1, ': %s' % error.code)
            raise Stop('%s has stopped the run%s' % (subject, words), code)
        except (AssertionError, KeyboardInterrupt, AnsibleError) as error:
            raise Stop('%s has stopped the run: %s' % (subject, str(error) or type(error).__name__))

    def check(self, is_thorough=False):
        for name, guarded in self.guarded.items():
            if is_thorough or name != 'playbook':
                guarded.check()

    def load(self):
        """Gives the files of the plugins that Ansible would call, and whether one is the stdout callback."""
        given = self.given
        sys.stdin = NoInput()
        add_folders(given['folders'])
        constants.CALLBACKS_ENABLED = given['enabled']
        with self.blaming(given['files']):
            has_output = bool(given.get('stdout')) and callback_loader.has_plugin(given['stdout'])
            constants.DEFAULT_STDOUT_CALLBACK = given['stdout'] if has_output else 'default'
            self.manager = TaskQueueManager(self.inventory.manager, self.variables, self.loader, {})
            self.manager.load_callbacks()
            self.check()
        # Before 2.19 the stdout callback is kept apart.
        self.apart = getattr(self.manager, '_stdout_callback', None)
        plugins = ([self.apart] if self.apart else []) + self.manager._callback_plugins
        self.plugins = plugins if has_output else plugins[1:]
        if self.apart:
            self.manager._stdout_callback = collections.namedtuple('Silent', 'disabled')(True)
        self.refuse_patches()
        return [[file_of(plugin) for plugin in self.plugins], has_output]

    def refuse_patches(self):
        patch = patched_by({*self.given['files'], *map(file_of, self.plugins)})
        if patch:
            with self.blaming([patch[0]]):
                raise Unsupported("replaces Ansible's %s" % patch[1])

    def send(self, name, *arguments, **keywords):
        """What a plugin does when something starts is looked at right away, so that the right one is named."""
        is_start = name.startswith('v2_playbook_on') and name.endswith('start')
        for plugin in self.plugins:
            self.manager._callback_plugins = [plugin]
            with self.blaming([file_of(plugin)]):
                self.manager.send_callback(name, *arguments, **keywords)
                if is_start:
                    self.check(is_thorough='task' not in name)

    def changes(self):
        with self.blaming([file_of(plugin) for plugin in self.plugins]):
            self.check()
            return self.variables.changes()

    def refuse_changes(self):
        for _, name, *_ in self.changes():
            with self.blaming([file_of(plugin) for plugin in self.plugins]):
                raise Unsupported('sets variables of %s while the run does not wait for it' % name)

    def playbook(self, index):
        def guard(plays):
            self.guarded['playbook'] = Guarded('the playbook', lambda: {
                '%s of play %d' % (name, number): part
                for number, play in enumerate(plays, 1) for name, part in picture(play).items()})

        names = self.given['playbooks'] or ['__adhoc_playbook__']
        self.book = RunPlaybook(names[index], self.loader, self.variables)
        self.book.on_load = guard
        self.loader.set_basedir(self.book._basedir)
        self.send('v2_playbook_on_start', self.book)

    def event(self, event):
        getattr(self, 'on_' + event['kind'], lambda event: None)(event)

    def on_play(self, event):
        details = event['details']
        self.inventory.update(details['inventory'], details['batch'])
        play = make_play(event, self.book)
        # Each `serial` batch has the same play and the same tasks.
        if details['index'] != self.play_index:
            self.play_index, self.identities = details['index'], {}
        play._uuid = self.identities.setdefault('play', play._uuid)
        self.play, self.is_free, self.tasks = play, event['free'], {}
        self.occurrences.clear()
        self.guarded['play'] = Guarded('the play', lambda: picture(play))
        if details['batch']:
            play_context = PlayContext(play=play)
            for plugin in self.plugins:
                plugin.set_play_context(play_context)
        self.send('v2_playbook_on_play_start', play)
        self.refuse_patches()
        if not details['batch']:
            self.send('v2_playbook_on_no_hosts_matched')

    def on_task(self, event):
        info, hosts = event['task'], event['details']['hosts']
        task = make_task(info, event['details'], self.play)
        place = task.get_path(), info['action']
        counted = place, hosts[0] if self.is_free else None
        self.occurrences[counted] += 1
        task._uuid = self.identities.setdefault((place, self.occurrences[counted]), task._uuid)
        self.tasks[info['id']] = task
        if info.get('optional'):
            self.unannounced[info['id']] = info, hosts
        else:
            self.announce(task, info, hosts)

    def announce(self, task, info, names):
        hosts = [self.inventory.host(name) for name in names]
        self.guarded['task'] = Guarded('the task at ' + task.get_path(), lambda: picture(task))
        if info.get('handler'):
            for host in hosts:
                self.send('v2_playbook_on_notify', task, host)
            self.send('v2_playbook_on_handler_task_start', task)
        else:
            self.send('v2_playbook_on_task_start', task, is_conditional=False)
        if task.action.split('.')[-1] != 'meta':
            for host in hosts:
                self.send('v2_runner_on_start', host, task)

    def result_of(self, event, shown):
        self.last_task = task = self.tasks[event['task']]
        if event['task'] in self.unannounced:
            self.announce(task, *self.unannounced.pop(event['task']))
        return make_result(self.inventory.host(event['host']), task, shown, self.given['factModules'])

    def send_diff(self, shown, result):
        if RESULT_CALLS[shown['status']] == 'ok' and 'diff' in shown['result'] and not shown.get('hidesDiff'):
            self.send('v2_on_file_diff', result)

    def on_progress(self, event):
        progress, key = event['progress'], (event['task'], event['host'])
        if progress['kind'] == 'retry':
            self.retries[key] += 1
            counts = {'attempts': self.retries[key], 'retries': self.retries[key] + int(progress['retriesLeft'])}
            return self.send('v2_runner_retry', self.result_of(event, {'status': 'ok', 'result': counts}))
        self.retries.pop(key, None)
        result = self.result_of(event, progress)
        self.send_diff(progress, result)
        self.send('v2_runner_item_on_' + RESULT_CALLS[progress['status']].replace('unreachable', 'failed'), result)

    def on_result(self, event):
        self.retries.pop((event['task'], event['host']), None)
        result, outcome = self.result_of(event, event), RESULT_CALLS[event['status']]
        if self.last_task.async_val and self.last_task.poll != 0 and event['result'].get('finished'):
            self.send('v2_runner_on_async_' + ('ok' if outcome == 'ok' else 'failed'), result)
        self.send_diff(event, result)
        ignoring = {'ignore_errors': event.get('ignored', self.last_task.ignore_errors and False)} if outcome == 'failed' else {}
        self.send('v2_runner_on_' + outcome, result, **ignoring)

    def on_included(self, event):
        label = {'_ansible_item_label': for_ansible(event['label'])} if 'label' in event else {}
        is_role = self.last_task is not None and self.last_task.action.endswith('include_role')
        included = IncludedFile(event['target'], {}, label, self.last_task, is_role)
        included._hosts = [self.inventory.host(name) for name in event['hosts']]
        self.send('v2_playbook_on_include', included)

    def on_noHostsLeft(self, event):
        self.send('v2_playbook_on_no_hosts_remaining')

    def on_end(self, event):
        # Ansible has no recap for a run that an error ends.
        if not event['end'].get('error'):
            self.stats(event['stats'], event['customStats'])

    def stats(self, counts, custom):
        stats = AggregateStats()
        for host, of_host in counts.items():
            stats.processed[host] = 1
            for ours, theirs in STATS.items():
                if of_host[ours]:
                    getattr(stats, theirs)[host] = int(of_host[ours])
        stats.custom = for_ansible(custom)
        self.send('v2_playbook_on_stats', stats)


class NoInput:
    """Stands for standard input. Ansible would pass over an error here, and with it a plugin's "Are you sure?"."""

    encoding = 'utf-8'
    buffer = property(lambda self: self)

    def isatty(self):
        return False

    def fileno(self):
        return 0

    def close(self):
        pass

    def read(self, *size):
        raise Unsupported('asks the user a question')

    readline = readlines = __iter__ = read
