const words = (text: string) => text.trim().split(/\s+/);

/** The modules of ansible.builtin that run on a host, so that their names are known without an installation. */
export const builtinNames: ReadonlySet<string> = new Set(
  words(`apt apt_key apt_repository assemble async_status blockinfile command copy cron deb822_repository debconf dnf
    dnf5 dpkg_selections expect fetch file find gather_facts get_url getent git group hostname iptables known_hosts
    lineinfile mount_facts package package_facts ping pip raw reboot replace rpm_key script service service_facts setup
    shell slurp stat subversion systemd systemd_service sysvinit tempfile template unarchive uri user wait_for
    wait_for_connection yum_repository`),
);

const formerlyBuiltin = {
  'ansible.posix': 'acl at authorized_key firewalld mount patch seboolean selinux synchronize sysctl',
  'community.general': `alternatives apache2_module apk archive capabilities composer cpanm cronvar crypttab filesystem
    flatpak gem git_config homebrew homebrew_cask htpasswd ini_file java_cert locale_gen lvg lvol mail make modprobe
    nmcli npm openbsd_pkg pacman pam_limits pamd parted pids pkgng portage redhat_subscription rhsm_repository sefcontext
    selinux_permissive seport slack snap supervisorctl timezone ufw xml yarn zfs zypper zypper_repository`,
  'community.crypto': 'openssh_keypair openssl_csr openssl_dhparam openssl_privatekey openssl_publickey',
  'community.docker': 'docker_container docker_image docker_login docker_network docker_volume',
  'community.mysql': 'mysql_db mysql_info mysql_query mysql_replication mysql_user mysql_variables',
  'community.postgresql': 'postgresql_db postgresql_ext postgresql_privs postgresql_query postgresql_user',
  'community.rabbitmq': 'rabbitmq_plugin rabbitmq_policy rabbitmq_user rabbitmq_vhost',
};

/** The commonest short names that lead elsewhere. An installation's routing table knows the rest. */
export const commonRedirects: ReadonlyMap<string, string> = new Map([
  ['yum', 'ansible.builtin.dnf'],
  ...Object.entries(formerlyBuiltin).flatMap(([collection, names]) =>
    words(names).map((name): [string, string] => [name, `${collection}.${name}`]),
  ),
]);
