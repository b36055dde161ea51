#!/bin/sh
# Puppet needs the concat module, which needs stdlib. Both contenders get Debian's.
set -e
for name in concat stdlib; do
  apt-get -qq -o APT::Sandbox::User=root download "puppet-module-puppetlabs-$name"
  dpkg-deb -x "puppet-module-puppetlabs-$name"_*.deb unpacked
  mv "unpacked/usr/share/puppet/modules.available/puppetlabs-$name" "modules/$name"
done
rm -r unpacked ./*.deb
