# All by which Ansible's ActionBase reaches a host, answered by Drover.
import os, random, shlex, tempfile
from drover_ansible import ansible_loader
from drover_effects import Watch
from drover_exchange import as_literal, ask, for_ansible
from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError, AnsibleFileNotFound
from ansible.module_utils.common.text.converters import to_bytes, to_text
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ConnectionBase
from ansible.template import Templar

LARGEST_HELD_FILE = 8 * 2 ** 20
REAL = {name: getattr(ActionBase, name) for name in ('_fixup_perms2', '_remove_tmp_path', '_low_level_execute_command')}
# The modules with the trait `sendsSource`.
source_senders = set()


def ask_host(question, *arguments):
    is_reached, answer = ask(question, *arguments)
    if not is_reached:
        raise AnsibleConnectionFailure(answer)
    return answer


class Connection(ConnectionBase):
    """A temporary folder is made only when something on the host could see it. Most plugins fill one only to call copy."""

    has_pipelining = True
    transport = None

    def __init__(self, play_context, shell, options):
        self.transport = self._load_name = play_context.connection
        self.ansible_name = self._resolved_fqcn = 'ansible.builtin.' + self.transport
        self._redirected_names = self.ansible_aliases = [self.transport]
        self._remote_is_local = self.transport == 'local'
        super().__init__(play_context, None, shell=shell)
        self._shell, self._options, self._connected = shell, options, True
        # By folder: the steps that make and fill it. By path: the content and mode that a step will write.
        self.postponed, self.held = {}, {}

    def get_option(self, option, hostvars=None):
        if option in self._options:
            return self._options[option]
        # The others, such as `ssh_common_args`, are for a plugin that starts ssh itself.
        ansible_loader('connection').get(self.transport, class_only=True)
        definition = constants.config.get_configuration_definitions('connection', self.transport)[option]
        templar = Templar(self.loader, variables=self.variables)
        names = [entry['name'] for entry in definition.get('vars', ()) if entry['name'] in self.variables]
        given = {name: templar.template(self.variables[name]) for name in names}
        return constants.config.get_config_value(option, plugin_type='connection', plugin_name=self.transport, variables=given)

    def has_option(self, option):
        try:
            self.get_option(option)
        except KeyError:
            return False
        return True

    def set_option(self, option, value):
        if self._options.get(option) != value:
            raise AnsibleError("A plugin cannot change the connection's option %r under Drover." % option)

    def _connect(self):
        return self

    def close(self):
        pass

    def reset(self):
        ask_host('reset')

    def folder_of(self, path):
        return next((folder for folder in self.postponed if os.path.join(path, '').startswith(folder)), None)

    def catch_up(self, mention=None):
        """With `mention`, only the folders that it names."""
        for folder in list(self.postponed):
            if mention is None or os.path.basename(folder.rstrip('/')) in mention:
                for step in self.postponed.pop(folder, ()):
                    step()

    def run(self, line, in_data=None, account=None, has_terminal=False, only_reads=False):
        if not only_reads:
            self.catch_up()
        stdin = None if in_data is None else to_bytes(in_data)
        return ask_host('command', to_text(line), stdin, dict(account=account, hasTerminal=has_terminal, onlyReads=only_reads))

    def exec_command(self, cmd, in_data=None, sudoable=True):
        return tuple(self.run(cmd, in_data, has_terminal=sudoable and not in_data))

    def put_file(self, in_path, out_path):
        source, path = os.path.abspath(to_text(in_path)), to_text(out_path)
        if not os.path.isfile(source):
            raise AnsibleFileNotFound('file or module does not exist: %s' % source)
        status, folder = os.stat(source), self.folder_of(path)
        if folder is None or status.st_size > LARGEST_HELD_FILE:
            self.catch_up()
            return ask_host('put', source, path, status.st_mode)
        with open(source, 'rb') as file:
            self.held[path] = file.read()
        self.postponed[folder].append(lambda: path in self.held and ask_host('put', self.held.pop(path), path, status.st_mode))

    def fetch_file(self, in_path, out_path, account=None):
        self.catch_up()
        path = os.path.abspath(to_text(out_path))
        ask_host('fetch', to_text(in_path), path, Watch.current.is_scratch(path), account)


def is_ours(action):
    if isinstance(action._connection, Connection):
        return True
    if action._connection.transport != 'local':
        raise AnsibleError('A plugin cannot open a %r connection of its own under Drover.' % action._connection.transport)
    return False


def account_of(action):
    return str(action.get_become_option('become_user') or 'root') if action._connection.become else None


def call_module(action, name, arguments, is_async=False, shows_diff=True, python=None):
    task, environment = action._task, {}
    arguments = {key: value for key, value in as_literal(arguments).items() if not str(key).startswith('_ansible_')}
    if is_ours(action):
        action._connection.catch_up(repr(arguments))
    if any(task.environment or ()):
        action._compute_environment_string(environment)
    manner = dict(
        account=account_of(action),
        python=python,
        isLocal=not is_ours(action),
        environment={str(key): str(value) for key, value in environment.items()},
        checkMode=bool(task.check_mode),
        diffMode=bool(task.diff and shows_diff),
        noLog=bool(task.no_log),
        asyncSeconds=float(task.async_val if is_async else 0),
    )
    return for_ansible(ask_host('module', name, arguments, manner))


def move_into_place(action, arguments):
    """The copy module, whose `src` is on the host. Drover's copy takes the content from here, and decides in one request."""
    connection, source = action._connection, to_text(arguments['src'])
    name = os.path.basename(arguments.pop('_original_basename', None) or source)
    with tempfile.TemporaryDirectory(dir=constants.DEFAULT_LOCAL_TMP) as folder:
        local, is_held = os.path.join(folder, name), source in connection.held
        if is_held:
            with open(local, 'wb') as file:
                file.write(connection.held[source])
        else:
            connection.catch_up()
            if connection.run('test -f ' + shlex.quote(source), account=account_of(action), only_reads=True)[0] != 0:
                return call_module(action, 'ansible.builtin.copy', dict(arguments, remote_src=True))
            connection.fetch_file(source, local, account_of(action))
        arguments.pop('content', None)
        result = call_module(action, 'ansible.builtin.copy', dict(arguments, src=local, decrypt=False), shows_diff=False)
    result.pop('diff', None)
    if 'src' in result and not action._task.check_mode:
        if is_held:
            del connection.held[source]
        else:
            connection.run('rm -f -- ' + shlex.quote(source), account=account_of(action))
    result.get('invocation', {}).get('module_args', {}).update(src=source)
    return result if result.get('failed') else dict(result, src=source)


def chosen_python(action, variables):
    """The interpreter that a plugin has put among the variables in place of the host's."""
    name, own = 'ansible_python_interpreter', getattr(action._connection, 'variables', None)
    chosen = dict.get(variables, name) if isinstance(variables, dict) and not action._task.delegate_to else None
    if chosen is None or (own is not None and own.source.has(name) and own.source.values[name] is chosen):
        return None
    return str(action._templar.template(chosen))


def execute_module(self, module_name=None, module_args=None, tmp=None, task_vars=None, persist_files=False,
                   delete_remote_tmp=None, wrap_async=False, ignore_unknown_opts=False):
    name = str(module_name or self._task.action)
    arguments = dict(self._task.args if module_args is None else module_args)
    if self._task.check_mode and not self._supports_check_mode:
        raise AnsibleError('check mode is not supported for this operation')
    short = name.replace('ansible.legacy.', '').replace('ansible.builtin.', '')
    if short == 'stat' and ignore_unknown_opts:
        arguments.pop('get_size', None)
    # Drover's modules include the controller's half, which a plugin has done itself.
    if short in source_senders and arguments.get('src'):
        if short == 'copy' and is_ours(self) and not boolean(arguments.get('remote_src') or False, strict=False):
            return move_into_place(self, arguments)
        arguments.pop('_original_basename', None)
        arguments['remote_src'] = True
    result = call_module(self, name, arguments, wrap_async, python=chosen_python(self, task_vars))
    if wrap_async:
        self._connection._shell.tmpdir = None
    return result


def execute_command(self, cmd, sudoable=True, in_data=None, executable=None, encoding_errors='surrogate_then_replace', chdir=None):
    if not is_ours(self):
        return REAL['_low_level_execute_command'](self, cmd, sudoable, in_data, executable, encoding_errors, chdir)
    line = 'cd %s && %s' % (chdir, to_text(cmd)) if chdir else to_text(cmd)
    shell = self._play_context.executable if executable is None else executable
    if shell:
        line = '%s -c %s' % (shell, shlex.quote(line))
    rc, *streams = self._connection.run(line, in_data, account_of(self) if sudoable else None, sudoable and not in_data)
    stdout, stderr = (for_ansible(to_text(stream, errors=encoding_errors)) for stream in streams)
    return dict(rc=rc, stdout=stdout, stdout_lines=stdout.splitlines(), stderr=stderr, stderr_lines=stderr.splitlines())


def base_for_folders(action):
    base = action.get_shell_option('remote_tmp') or '~/.ansible/tmp'
    if action._connection.transport == 'local':
        return tempfile.gettempdir()
    if action._is_become_unprivileged():
        shared = action.get_shell_option('system_tmpdirs') or ['/var/tmp']
        return base if base.rstrip('/') in shared else shared[0]
    if base.startswith('/') and '$' not in base:
        return base
    return to_text(action._connection.run('echo ' + base, only_reads=True)[1]).strip()


def make_tmp_path(self, remote_user=None):
    # `random` is seeded, so that a replay names the same folder.
    base = base_for_folders(self)
    folder = os.path.join(base, 'ansible-tmp-%024x' % random.getrandbits(96), '')

    def make():
        line = 'umask 77 && mkdir -p %s && mkdir %s' % (shlex.quote(base), shlex.quote(folder))
        made = self._low_level_execute_command(line, sudoable=False)
        if made['rc'] != 0:
            raise AnsibleConnectionFailure('Failed to create temporary directory: %s' % made['stderr'].strip())

    if is_ours(self) and self._connection.transport != 'local':
        self._connection.postponed[folder] = [make]
    else:
        make()
    self._cleanup_remote_tmp, self._connection._shell.tmpdir = True, folder
    return folder


def fix_permissions(self, remote_paths, *arguments, **options):
    def fix():
        return REAL['_fixup_perms2'](self, remote_paths, *arguments, **options)

    folders = {self._connection.folder_of(to_text(path)) for path in remote_paths} if is_ours(self) else {None}
    if len(folders) != 1 or None in folders:
        return fix()
    self._connection.postponed[folders.pop()].append(fix)
    return remote_paths


def remove_tmp_path(self, tmp_path, force=False):
    connection = self._connection
    folder = os.path.join(tmp_path or connection._shell.tmpdir or '', '')
    if folder not in getattr(connection, 'postponed', ()):
        return REAL['_remove_tmp_path'](self, tmp_path, force)
    if force or self._should_remove_tmp_path(folder):
        del connection.postponed[folder]
        connection.held = {path: content for path, content in connection.held.items() if not path.startswith(folder)}
        connection._shell.tmpdir = None


ActionBase._execute_module, ActionBase._low_level_execute_command = execute_module, execute_command
ActionBase._make_tmp_path, ActionBase._fixup_perms2, ActionBase._remove_tmp_path = make_tmp_path, fix_permissions, remove_tmp_path
