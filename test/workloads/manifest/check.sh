#!/bin/sh
find /etc/nginx -printf '%p %M %u:%g %l\n' | sort
find /etc/nginx -type f | sort | xargs cat | sha256sum
systemctl is-active nginx
